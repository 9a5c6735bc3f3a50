pantile_unit_test(preprocessor test_preprocessor.c)
target_compile_definitions(test_preprocessor PRIVATE C_COMPILER="${CMAKE_C_COMPILER}")
