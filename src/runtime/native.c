#include "runtime/native.h"

void pnt_native_start(pnt_program *program, pnt_front_input *input) {
  const pnt_device *device = program->device;
  const pnt_target *target = pnt_device_code_target(device);
  if (target->dialect != PNT_DIALECT_CUDA && target->dialect != PNT_DIALECT_HIP)
    pnt_ctx_fail(&program->ctx, PNT_ERROR_UNAVAILABLE,
                 "a native build needs NVRTC or hiprtc, and so a cuda or hip device or their architectures, not %s",
                 device->name);
  if (program->bundle.options.warp && (int)program->bundle.options.warp != target->warp)
    pnt_ctx_fail(&program->ctx, PNT_ERROR_UNAVAILABLE,
                 "a native build has the device's warps, which on %s have %d threads", device->name, target->warp);
  input->native_arch = target->arch;
  input->warp = target->warp;
}

const ir_summary *pnt_native_summarize(pnt_program *program, const char *name, const char **text) {
  pnt_native_kernel kernel = pnt_cuda_native_kernel(&program->ctx, program->cuda, name);
  *text = kernel.text;
  const ir_summary *summary = pnt_summarize(&program->ctx, kernel.head, &program->options);
  for (int i = 0; i < summary->params.count; ++i) {
    const ir_type *type = summary->params.items[i]->type;
    summary->param_written[i] = type->kind == IR_POINTER && !pnt_type_element(type->base)->is_const;
  }
  summary->regions.items[0].arenas[0][0].used = summary->regions.items[0].has_extern = true;
  return summary;
}

const ir_module *pnt_native_module(pnt_ctx *ctx, const ir_summary *summary) {
  ir_module *module = pnt_new(ctx, ir_module);
  module->kernel = summary->name;
  module->entry = PNT_NATIVE_ENTRY;
  for (int i = 0; i < summary->params.count; ++i) {
    ir_var *var = summary->params.items[i];
    ir_binding binding = var->type->kind == IR_POINTER ? IR_BIND_BUFFER : IR_BIND_VALUE;
    pnt_push(ctx, &module->params, (ir_module_param){.var = var, .binding = binding, .index = var->frame});
  }
  return module;
}
