pantile_unit_test(passes_barriers barriers.c)
