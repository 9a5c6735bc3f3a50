#include "listing.h"

#include <regex.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *disassemble(const pnt_blob *object) {
  char input[] = "code-object-XXXXXX", output[] = "listing-XXXXXX";
  int input_file = mkstemp(input), output_file = mkstemp(output), status = -1;
  assert_ok(pnt_file_write(input, object->bytes, object->size));
  char *argv[] = {OBJDUMP, "--disassemble", input, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output_file, STDOUT_FILENO);
  pid_t child = 0;
  if (posix_spawn(&child, argv[0], &actions, NULL, argv, environ) == 0) waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);

  pnt_blob listing;
  assert_ok(pnt_file_read(output, &listing));
  close(input_file), close(output_file);
  unlink(input), unlink(output);
  assert_int_equal(status, 0);
  return listing.bytes;
}

char *listing_of(pnt_compile_job job) {
  pnt_blob binary;
  job.want_ptx = backend == &pnt_backend_cuda;
  assert_ok(toolchain->compile(&job, &binary));
  if (job.want_ptx) return binary.bytes;
  char *listing = disassemble(&binary);
  free(binary.bytes);
  return listing;
}

void expect_line(const char *listing, const char *pattern, bool wanted) {
  regex_t regex;
  regmatch_t match;
  assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);
  bool found = regexec(&regex, listing, 1, &match, 0) == 0;
  regfree(&regex);
  if (found && !wanted) fail_msg("found %.*s", (int)strcspn(listing + match.rm_so, "\n"), listing + match.rm_so);
  if (!found && wanted) fail_msg("nothing matches %s", pattern);
}
