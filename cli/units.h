/* Quantities for people. */
#ifndef CLI_UNITS_H
#define CLI_UNITS_H

#include <stdint.h>

/* "512 B", "1.5 KiB". */
typedef struct cli_short_text {
  char text[40];
} cli_short_text;
cli_short_text cli_bytes(uint64_t bytes);

#endif
