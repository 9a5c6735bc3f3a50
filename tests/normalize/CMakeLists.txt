pantile_unit_test(normalize test_normalize.c)
