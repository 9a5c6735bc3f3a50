/* test_api [GROUP [PATTERN]]: runs the tests of the public API on the device in PANTILE_DEVICE, else on cpu. */
#include "support.h"

enum { SKIPPED = 77 };

int main(int argc, char **argv) {
  const char *chosen = getenv("PANTILE_DEVICE");
  static char name[128];
  snprintf(name, sizeof name, "%s", chosen && *chosen ? chosen : "cpu");
  device_name = name;
  if (argc > 1 && strcmp(argv[1], "--child") == 0) return child_main();
  if (argc > 1 && strcmp(argv[1], "--openmp-host") == 0) return openmp_host_main();

  /* Held to the end, so that the driver does not start afresh for each test. */
  pnt_device *held = NULL;
  pnt_status status = pnt_device_open(device_name, &held);
  if (status != PNT_OK) {
    printf("%s: %s\n", status == PNT_ERROR_UNAVAILABLE ? "skipped" : "failed", pnt_last_error());
    return status == PNT_ERROR_UNAVAILABLE ? SKIPPED : EXIT_FAILURE;
  }
  if (argc > 2) cmocka_set_test_filter(argv[2]);
  int groups = 0;
  int failures = 0;
#define RUN_GROUP(group)                                                                                               \
  if (argc < 2 || strcmp(argv[1], #group) == 0) {                                                                      \
    ++groups;                                                                                                          \
    failures += run_##group();                                                                                         \
  }
  FOR_EACH_GROUP(RUN_GROUP)
  pnt_device_free(held);
  if (groups == 0) printf("there is no group '%s'\n", argv[1]);
  return groups && !failures ? EXIT_SUCCESS : EXIT_FAILURE;
}
