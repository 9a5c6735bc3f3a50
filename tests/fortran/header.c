/* What pantile.h says of the things that the Fortran module spells out again. */
#include <pantile.h>

/* The module keeps this type to itself. A change here is a change there. */
_Static_assert(offsetof(pnt_build_options, files) == 64 && sizeof(pnt_build_options) == 136, "build_options");

void header_facts(size_t facts[5]);

void header_facts(size_t facts[5]) {
  facts[0] = sizeof(pnt_arg);
  facts[1] = sizeof(pnt_launch_options);
  facts[2] = offsetof(pnt_launch_options, block);
  facts[3] = PNT_ERROR_FINDINGS;
  facts[4] = PNT_F64;
}
