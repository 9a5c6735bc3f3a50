/* Makes, names and stores recipes. The build of Pantile is known by the id that the linker puts in the program or
 * shared library that holds it: a hash of all its code. */
#include "runtime/recipe.h"

#include "base/checked.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

/* ---- The build's id ---- */

static pnt_cache_part build_id;

static const char *segment_start(const struct dl_phdr_info *object, const ElfW(Phdr) * segment) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
  return (const char *)(object->dlpi_addr + segment->p_vaddr);
}

static bool holds_pantile(const struct dl_phdr_info *object) {
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD &&
        (uintptr_t)&build_id - (uintptr_t)segment_start(object, segment) < segment->p_memsz)
      return true;
  }
  return false;
}

static void search_notes(const char *notes, int64_t size, int64_t align) {
  for (int64_t at = 0; at + (int64_t)sizeof(ElfW(Nhdr)) <= size;) {
    ElfW(Nhdr) note;
    memcpy(&note, notes + at, sizeof note);
    const char *owner = notes + at + sizeof note;
    int64_t contents = pnt_round_up(at + (int64_t)sizeof note + note.n_namesz, align);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU && strcmp(owner, ELF_NOTE_GNU) == 0)
      build_id = (pnt_cache_part){notes + contents, note.n_descsz};
    at = pnt_round_up(contents + note.n_descsz, align);
  }
}

static int search_object(struct dl_phdr_info *object, size_t size, void *data) {
  (void)size, (void)data;
  if (!holds_pantile(object)) return 0;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_NOTE)
      search_notes(segment_start(object, segment), (int64_t)segment->p_memsz, segment->p_align == 8 ? 8 : 4);
  }
  return 1;
}

static void find_build_id(void) { dl_iterate_phdr(search_object, NULL); }

/* ---- Recipes ---- */

bool pnt_recipe_name(const pnt_kernel *kernel, int region, const int64_t *key, const char *identity,
                     pnt_cache_key *name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_build_id);
  const pnt_program *program = kernel->program;
  const pnt_pass_options *options = &program->options;
  if (build_id.size == 0 || options->verify || options->dump_after || options->is_checked) return false;
  const int numbers[] = {
      region, kernel->native_text != NULL, options->warp, options->has_warps, options->fast_math, options->no_fma};
  const pnt_cache_part parts[] = {
      build_id,
      {program->digest, sizeof program->digest},
      pnt_cache_text(kernel->summary->name),
      {numbers, sizeof numbers},
      pnt_cache_text(options->disabled),
      {key, pnt_key_bytes(kernel, region)},
      {&kernel->device->hardware.target, sizeof(pnt_target)},
      pnt_cache_text(identity),
  };
  *name = pnt_cache_key_of(parts, PNT_COUNT(parts));
  return true;
}

static size_t recipe_bytes(int binding_count, const char *entry) {
  return offsetof(pnt_recipe, bindings) + (size_t)binding_count * sizeof(pnt_binding) + strlen(entry) + 1;
}

pnt_recipe *pnt_recipe_of(const ir_module *module, const pnt_cache_key *binary) {
  int count = module->params.count;
  pnt_recipe *recipe = calloc(1, recipe_bytes(count, module->entry));
  if (!recipe) return NULL;
  recipe->binary = *binary;
  recipe->has_dynamic = module->dynamic_shared != NULL;
  recipe->binding_count = count;
  for (int i = 0; i < count; ++i) {
    const ir_module_param *param = &module->params.items[i];
    const ir_type *type = param->var->type;
    recipe->bindings[i] = (pnt_binding){.kind = param->binding,
                                        .align = pnt_type_align(type),
                                        .index = param->index,
                                        .size = param->binding == IR_BIND_STAGED ? param->bytes : pnt_type_bytes(type)};
  }
  memcpy(&recipe->bindings[count], module->entry, strlen(module->entry) + 1);
  return recipe;
}

/* The checksum vouches for the contents, and the name for their layout. */
pnt_recipe *pnt_recipe_load(const pnt_cache_key *name) {
  pnt_blob contents = {0};
  return pnt_cache_load(PNT_CACHE_RECIPE, name, &contents) ? (pnt_recipe *)contents.bytes : NULL;
}

void pnt_recipe_store(const pnt_cache_key *name, const pnt_recipe *recipe) {
  pnt_cache_store(PNT_CACHE_RECIPE, name, recipe, recipe_bytes(recipe->binding_count, pnt_recipe_entry(recipe)));
}
