/* Quantities for people. */
#include "units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

cli_short_text cli_bytes(uint64_t bytes) {
  static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  cli_short_text result;
  if (bytes < 1024) {
    snprintf(result.text, sizeof result.text, "%" PRIu64 " B", bytes);
    return result;
  }
  size_t unit = 0;
  double value = (double)bytes / 1024;
  for (; value >= 1024; unit++) value /= 1024;
  snprintf(result.text, sizeof result.text, "%.*f %s", value == floor(value) ? 0 : 1, value, units[unit]);
  return result;
}
