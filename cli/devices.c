/* `pantile devices`: each device with its limits, and each back end that has none with the reason. */
#include "commands.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>

static void print_device(const pnt_device_info *info, void *user) {
  (void)user;
  if (info->absent) {
    printf("%-9s absent: %s\n", info->name, info->absent);
    return;
  }
  printf("%-9s %s", info->name, info->description);
  if (*info->arch) printf(" (%s)", info->arch);
  printf("\n%-9s %" PRIu32 " unit%s, %s of memory", "", info->units, info->units == 1 ? "" : "s",
         cli_bytes(info->memory_bytes).text);
  if (info->shared_bytes) printf(", %s of level-0 scratch a team", cli_bytes(info->shared_bytes).text);
  else printf(", no limit on level-0 scratch");
  if (info->max_block) printf(", %" PRIu32 " threads a block", info->max_block);
  if (info->warp > 1) printf(", warps of %" PRIu32, info->warp);
  printf("%s\n", info->has_double ? "" : ", no double");
}

static void add_device(const pnt_device_info *info, void *result) {
  json_t *name = cli_json_string(info->name);
  if (info->absent) {
    json_array_append_new(json_object_get(result, "absent"),
                          json_pack("{s:o, s:o}", "name", name, "reason", cli_json_string(info->absent)));
    return;
  }
  json_array_append_new(json_object_get(result, "devices"),
                        json_pack("{s:o, s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:b}", "name", name, "description",
                                  cli_json_string(info->description), "arch", cli_json_string(info->arch),
                                  "memory_bytes", (json_int_t)info->memory_bytes, "shared_bytes",
                                  (json_int_t)info->shared_bytes, "max_block", (json_int_t)info->max_block, "units",
                                  (json_int_t)info->units, "warp", (json_int_t)info->warp, "has_double",
                                  info->has_double));
}

static int list_devices(const cli_options *options) {
  if (!options->json) {
    cli_check(pnt_device_list(print_device, NULL));
    return CLI_DONE;
  }
  json_t *result = json_pack("{s:[], s:[]}", "devices", "absent");
  cli_check(pnt_device_list(add_device, result));
  cli_json_print(result);
  return CLI_DONE;
}

const cli_command cli_devices = {
    .name = "devices",
    .operands = "[--json]",
    .summary = "list the devices and their limits",
    .description = "Lists each device by the name that -d takes, and says why a back end has none.\n",
    .examples = "  pantile devices\n"
                "  pantile devices --json\n",
    .groups = CLI_JSON,
    .run = list_devices,
};
