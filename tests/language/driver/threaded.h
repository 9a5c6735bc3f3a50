/* The reference of a CUDA file: the same text, for the host's C++ compiler. */
#ifndef LANGUAGE_THREADED_H
#define LANGUAGE_THREADED_H

#include "cases.h"

bool is_cuda_file(const char *path);

/* The file as C++ to follow threads_prelude.hpp, with a `seq_launch` for the kernels that its cases name. */
char *threaded_translate(const test_file *file);

#endif
