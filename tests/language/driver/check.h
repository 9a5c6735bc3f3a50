/* Runs one case of one program and judges the outcome. */
#ifndef LANGUAGE_CHECK_H
#define LANGUAGE_CHECK_H

#include "reference.h"

/* Launches the case and holds its status, plan and buffers to what the file and the reference say. */
bool check_launch(pnt_device *device, pnt_program *program, reference *expected, const test_case *test);
/* Only plans and builds, for a device that runs nothing. */
bool check_build(pnt_program *program, const test_case *test);

#endif
