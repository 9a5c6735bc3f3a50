/* Files in memory, which stand in for the disk. */
#include "support.h"

#define TEXT_FILE(path, text)                                                                                          \
  { path, text, sizeof(text) - 1 }

static const pnt_file files[] = {
    TEXT_FILE("./kernels/main.okl", "#include \"../common/once.h\"\n#include <once.h>\n#include \"a/..//./size.h\"\n"
                                    "@kernel void k(int *out) {\n"
                                    "  for (int b = 0; b < 1; ++b; @outer) {\n"
                                    "    @shared int cells[SIZE + MORE];\n"
                                    "    out[0] = twice(sizeof cells);\n"
                                    "  }\n"
                                    "}\n"),
    TEXT_FILE("common/once.h", "#pragma once\nint twice(int x) { return 2 * x; }\n"),
    TEXT_FILE("kernels/size.h", "#define SIZE 3"),
    TEXT_FILE("../../outside.h", "#define MORE 2\n"),
    TEXT_FILE("/wrong.okl", "\n#include \"absent.h\"\n"),
    {0}};

TEST(paths_are_sought_in_the_list) {
  const pnt_build_options options = {.files = files,
                                     .include_dirs = (const char *[]){"common/", NULL},
                                     .includes = (const char *[]){"../x/../../outside.h", NULL}};
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  pnt_buffer *out = new_ints(device, 1, 0);
  OK(pnt_program_from_file(device, "kernels/main.okl", &options, &program));
  OK(pnt_program_kernel(kept_program(program), NULL, &kernel));
  OK(PNT_LAUNCH(kernel, NULL, out));
  assert_int_equal(int_at(out, 0), 40);

  char *bytes = NULL;
  size_t size = 0;
  OK(pnt_program_bundle(program, &bytes, &size));
  const pnt_build_options bundled = {.files = (pnt_file[]){{"saved", bytes, size}, {0}}, .never_compile = true};
  pnt_status status = pnt_program_from_file(device, "./saved", &bundled, &program);
  pnt_text_free(bytes);
  OK(status);
  OK(pnt_program_kernel(kept_program(program), NULL, &kernel));
  OK(pnt_kernel_prepare(kernel, NULL, NULL, 0));
}

TEST(the_disk_is_not_looked_at) {
  const pnt_build_options options = {.files = files};
  pnt_program *program = NULL;
  const char *on_disk = write_temporary("real.okl", "");
  FAILS(pnt_program_from_file(device, on_disk, &options, &program), PNT_ERROR_FILE, "real.okl", "files in memory");
  FAILS(pnt_program_from_file(device, "wrong.okl", &options, &program), PNT_ERROR_FILE, "files in memory");
  FAILS(pnt_program_from_file(device, "/wrong.okl", &options, &program), PNT_ERROR_SOURCE, "/wrong.okl:2:", "absent.h");
  char source[512];
  snprintf(source, sizeof source, "#include \"%s\"\n", on_disk);
  FAILS(pnt_program_from_string(device, source, &options, &program), PNT_ERROR_SOURCE, "cannot find");
  const pnt_build_options empty = {.files = (pnt_file[]){{"x", NULL, 1}, {0}}};
  FAILS(pnt_program_from_file(device, "x", &empty, &program), PNT_ERROR_ARGUMENT, "NULL");
}

GROUP(files, CASE(paths_are_sought_in_the_list), CASE(the_disk_is_not_looked_at))
