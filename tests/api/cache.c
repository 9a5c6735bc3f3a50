/* The disk cache. Most of it does not depend on the device, and is tested on the CPU, whose builds can be counted. */
#include "spies.h"
#include "support.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* clang-format off */
static const char source[] = "#ifndef VALUE\n#define VALUE 42\n#endif\n" SOURCE(
  @kernel void store(int *out) {
    for (int b = 0; b < 1; ++b; @outer)
      for (int t = 0; t < 1; ++t; @inner) out[0] = VALUE;
  });
/* clang-format on */

/* Builds a new program, checks what it stores, and gives the number of processes that this started. */
static long run(const pnt_build_options *options, int expected) {
  long processes = spies.processes;
  pnt_buffer *out = new_ints(device, 1, 0);
  OK(PNT_LAUNCH(kernel_from(device, source, options), NULL, out));
  assert_int_equal(int_at(out, 0), expected);
  return spies.processes - processes;
}

int child_main(void) {
  set_up(NULL);
  run(NULL, 42);
  bool is_quiet = !logged()[0];
  return tear_down(NULL) == 0 && is_quiet ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const char *use_own_cache(void) {
  const char *folder = temporary("deep/down/cache");
  set_env("PANTILE_CACHE_DIR", folder);
  set_env("PANTILE_VERIFY", NULL); /* it turns recipes off */
  return folder;
}

static uint64_t entries(void) {
  uint64_t count = 0;
  OK(pnt_cache_info(NULL, &count, NULL));
  return count;
}

/* Gives how many files of the cache match, and the first of them. */
static size_t find_files(const char *pattern, char first[PATH_MAX]) {
  char *folder = NULL;
  glob_t found = {0};
  OK(pnt_cache_info(&folder, NULL, NULL));
  snprintf(first, PATH_MAX, "%s/%s", folder, pattern);
  pnt_text_free(folder);
  size_t count = glob(first, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
  if (count) snprintf(first, PATH_MAX, "%s", found.gl_pathv[0]);
  globfree(&found);
  return count;
}

static void assert_folder(const char *prefix) {
  char *folder = NULL;
  OK(pnt_cache_info(&folder, NULL, NULL));
  bool matches = strncmp(folder, prefix, strlen(prefix)) == 0;
  pnt_text_free(folder);
  assert_true(matches);
}

TEST(a_hit_builds_nothing) {
  const char *folder = use_own_cache();
  char path[PATH_MAX];
  struct stat before;
  struct stat after;
  assert_int_equal(entries(), 0);
  long processes = run(NULL, 42);
  if (on_cpu()) assert_int_equal(processes, 1);
  assert_int_equal(find_files("*.bin", path), 1);
  assert_int_equal(stat(path, &before), 0);
  assert_int_equal(run(NULL, 42), 0);
  assert_int_equal(stat(path, &after), 0);
  assert_int_equal(after.st_ino, before.st_ino);

  uint64_t bytes = 0;
  OK(pnt_cache_info(NULL, NULL, &bytes));
  assert_in_range(bytes, before.st_size, before.st_size + 1000);
  assert_folder(folder);
  const char *foreign = write_temporary("deep/down/cache/notes.bin", "mine");
  OK(pnt_cache_clear());
  assert_int_equal(entries(), 0);
  assert_int_equal(access(foreign, F_OK), 0);
}

TEST(a_recipe_is_used_unless_it_is_damaged) {
  use_own_cache();
  char path[PATH_MAX];
  struct stat before;
  struct stat after;
  run(NULL, 42);
  assert_int_equal(find_files("*.recipe", path), 1);
  assert_int_equal(stat(path, &before), 0);
  run(NULL, 42);
  assert_int_equal(stat(path, &after), 0);
  assert_int_equal(after.st_ino, before.st_ino);

  assert_int_equal(truncate(path, before.st_size - 1), 0);
  assert_int_equal(run(NULL, 42), 0);
  assert_int_equal(stat(path, &after), 0);
  assert_int_equal(after.st_size, before.st_size);
  OK(pnt_cache_clear());
  assert_int_equal(find_files("*", path), 0);
}

TEST(recipes_tell_kernels_regions_shapes_and_limits_apart) {
  if (!on_cpu()) skip();
  use_own_cache();
  for (int round = 0; round < 2; ++round) {
    long processes = spies.processes;
    for (int limited = 0; limited < 2; ++limited) {
      pnt_device *owner = limited ? open_device(",shared=16") : device;
      pnt_buffer *out = new_ints(owner, 2, 0);
      OK(PNT_LAUNCH(load_with(owner, "two_steps", PNT_SPECIALIZE_NEVER), NULL, 3, out));
      assert_true(int_at(out, 0) == 1 && int_at(out, 1) == 5);
      for (int size = 5; size <= 6; ++size) {
        OK(PNT_LAUNCH(load_with(owner, "mirror", PNT_SPECIALIZE_AUTO), NULL, 2, size, out));
        assert_int_equal(int_at(out, 1), mirror_result(1, size));
      }
    }
    assert_int_equal(spies.processes > processes, round == 0);
  }
}

TEST(all_that_shapes_the_code_is_in_the_key) {
  if (!on_cpu()) skip();
  use_own_cache();
  assert_int_equal(run(NULL, 42), 1);
  assert_int_equal(run(&(pnt_build_options){.defines = (const char *[]){"UNUSED=1", NULL}}, 42), 0);
  assert_int_equal(run(&(pnt_build_options){.fast_math = true}, 42), 1);
  assert_int_equal(run(&(pnt_build_options){.no_fma = true}, 42), 1);
  pnt_build_options options = {.includes = (const char *[]){write_temporary("v.h", "#define VALUE 1\n"), NULL}};
  assert_int_equal(run(&options, 1), 1);
  write_temporary("v.h", "#define VALUE 2\n");
  assert_int_equal(run(&options, 2), 1);

  const char *compiler = write_temporary("my cc", "#!/bin/sh\nexec cc \"$@\"\n");
  assert_int_equal(chmod(compiler, 0700), 0);
  set_env("PANTILE_CC", compiler);
  assert_int_equal(run(NULL, 42), 1);
  assert_int_equal(run(NULL, 42), 0);
  write_temporary("my cc", "#!/bin/sh\n# upgraded\nexec cc \"$@\"\n");
  assert_int_equal(run(NULL, 42), 1);
  set_env("PANTILE_CC", "cc -g");
  assert_int_equal(run(NULL, 42), 1);
}

TEST(damaged_entries_are_built_again) {
  if (!on_cpu()) skip();
  use_own_cache();
  char path[PATH_MAX];
  char other[PATH_MAX];
  run(&(pnt_build_options){.defines = (const char *[]){"VALUE=7", NULL}}, 7);
  find_files("*.bin", other);
  assert_int_equal(rename(other, temporary("other")), 0);
  run(NULL, 42);
  assert_int_equal(find_files("*.bin", path), 1);
  for (int damage = 0; damage < 5; ++damage) {
    int fd = open(path, O_WRONLY);
    switch (damage) {
    case 0: assert_int_equal(ftruncate(fd, 0), 0); break;
    case 1: assert_int_equal(ftruncate(fd, 1000), 0); break;
    case 2: assert_int_equal(pwrite(fd, "junk", 4, 1000), 4); break;
    case 3: assert_int_equal(fchmod(fd, 0666), 0); break;
    default: assert_int_equal(rename(temporary("other"), path), 0); break;
    }
    close(fd);
    assert_int_equal(run(NULL, 42), 1);
    assert_int_equal(run(NULL, 42), 0);
  }
}

TEST(many_processes_fill_one_cache) {
  enum { PROCESSES = 32 };
  if (!on_cpu()) skip();
  use_own_cache();
  pid_t children[PROCESSES];
  for (int i = 0; i < PROCESSES; ++i) children[i] = start_self("--child");
  for (int i = 0; i < PROCESSES; ++i) assert_int_equal(ending_of(children[i]), 0);
  char path[PATH_MAX];
  assert_int_equal(find_files("*.bin", path), 1);
  assert_int_equal(find_files("*.draft", path), 0);
  assert_int_equal(run(NULL, 42), 0);
}

TEST(a_build_that_cannot_be_stored_is_used_all_the_same) {
  if (!on_cpu()) skip();
  use_own_cache();
  char path[PATH_MAX];
  run(NULL, 42);
  find_files("*.bin", path);
  assert_true(unlink(path) == 0 && mkdir(path, 0700) == 0); /* no file can be renamed onto a folder */
  assert_int_equal(run(NULL, 42), 1);
  assert_non_null(strstr(logged(), "cannot write to the cache"));
  assert_int_equal(find_files("*.draft", path), 0);

  set_env("PANTILE_CACHE_DIR", write_temporary("a file", ""));
  assert_int_equal(run(NULL, 42), 1);
  FAILS(pnt_cache_info(NULL, NULL, NULL), PNT_ERROR_FILE, "a file");
}

TEST(the_folder_follows_the_environment) {
  if (!on_cpu()) skip();
  set_env("PANTILE_CACHE_DIR", NULL);
  set_env("TMPDIR", temporary(""));
  set_env("XDG_CACHE_HOME", temporary("xdg"));
  set_env("HOME", temporary("home"));
  assert_folder(temporary("xdg/pantile"));
  set_env("XDG_CACHE_HOME", "relative");
  assert_folder(temporary("home/.cache/pantile"));
  set_env("HOME", write_temporary("no folder", ""));
  assert_folder(temporary("/pantile-"));
  set_env("HOME", NULL);
  assert_int_equal(run(NULL, 42), 1);
  assert_int_equal(run(NULL, 42), 0);
}

TEST(code_is_not_loaded_from_a_folder_that_others_can_write) {
  if (!on_cpu()) skip();
  const char *folder = use_own_cache();
  run(NULL, 42);
  assert_int_equal(chmod(folder, 0777), 0);
  assert_int_equal(run(NULL, 42), 1);
  assert_int_equal(run(NULL, 42), 0);
  char *own = NULL;
  OK(pnt_cache_info(&own, NULL, NULL));
  assert_int_equal(chmod(own, 0770), 0);
  pnt_text_free(own);
  assert_int_equal(run(NULL, 42), 1);
  assert_non_null(strstr(logged(), "others can write"));
}

/* Any user but root. */
enum { STRANGER = 65534 };

TEST(other_users_are_kept_out) {
  if (!on_cpu()) skip();
  const char *folder = use_own_cache();
  char path[PATH_MAX];
  struct stat info;
  mode_t mask = umask(0);
  run(NULL, 42);
  umask(mask);
  assert_true(stat(folder, &info) == 0 && (info.st_mode & 0777) == 0700);
  assert_int_equal(run(NULL, 42), 0);

  /* In a common folder, anyone could have made a link under the name of this user's own. */
  snprintf(path, sizeof path, "%s/pantile-%u", folder, (unsigned)geteuid());
  assert_true(chmod(folder, 01777) == 0 && symlink(temporary(""), path) == 0);
  assert_int_equal(run(NULL, 42), 1);
  assert_int_equal(count_files(temporary("*.bin")), 0);
  assert_int_equal(chmod(folder, 0700), 0);

  if (geteuid() != 0) return;
  find_files("*.bin", path);
  assert_int_equal(chown(path, STRANGER, STRANGER), 0);
  assert_int_equal(run(NULL, 42), 1);
  assert_int_equal(chown(folder, STRANGER, STRANGER), 0);
  assert_int_equal(run(NULL, 42), 1);

  /* Under sudo, root may have another's home, and must leave nothing there that its owner cannot enter. */
  set_env("PANTILE_CACHE_DIR", NULL);
  set_env("XDG_CACHE_HOME", NULL);
  set_env("TMPDIR", temporary(""));
  set_env("HOME", folder);
  assert_folder(temporary("/pantile-"));
}

static void use_a_read_only_cache(void) {
  const pnt_build_options other = {.defines = (const char *[]){"VALUE=7", NULL}};
  if (geteuid() == 0) assert_int_equal(setuid(STRANGER), 0);
  assert_int_equal(run(NULL, 42), 0);
  assert_int_equal(run(&other, 7), 1);
  assert_int_equal(run(&other, 7), 0);
  set_env("PANTILE_CACHE_DIR", temporary("pantile"));
  assert_int_equal(run(NULL, 42), 0);
  assert_int_equal(run(&other, 7), 1);
  assert_non_null(strstr(logged(), "cannot write to the cache"));
}

/* As in a container's image. */
TEST(a_read_only_cache_is_still_read) {
  if (!on_cpu()) skip();
  set_env("PANTILE_CACHE_DIR", NULL);
  set_env("XDG_CACHE_HOME", temporary(""));
  set_env("HOME", NULL);
  set_env("TMPDIR", temporary("tmp"));
  assert_true(chmod(temporary(""), 0755) == 0 && mkdir(temporary("tmp"), 0) == 0 &&
              chmod(temporary("tmp"), 01777) == 0);
  mode_t mask = umask(022);
  run(NULL, 42);
  umask(mask);
  assert_int_equal(chmod(temporary("pantile"), 0555), 0);
  int ending = ending_of_child(use_a_read_only_cache);
  assert_int_equal(chmod(temporary("pantile"), 0700), 0);
  assert_int_equal(ending, 0);
}

TEST(each_kind_of_processor_has_its_own_code) {
  if (!on_cpu()) skip();
  use_own_cache();
  for (int run_number = 0; run_number < 4; ++run_number) {
    spies.processor = run_number % 2 ? "a later model" : NULL;
    assert_int_equal(run(NULL, 42), run_number < 2);
  }
  assert_int_equal(entries(), 2);
}

/* A file with no blocks, last used `age` seconds after the epoch. */
static const char *plant(const char *name, off_t bytes, time_t age) {
  const char *path = write_temporary(name, "");
  assert_int_equal(truncate(path, bytes), 0);
  assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{age, 0}, {age, 0}}, 0), 0);
  return path;
}

TEST(the_oldest_entries_go_when_it_is_full) {
  if (!on_cpu()) skip();
  set_env("PANTILE_CACHE_DIR", temporary(""));
  const char *newer = plant("00000000000000000000000000000001.bin", 600 << 20, 2000);
  const char *older = plant("00000000000000000000000000000002.bin", 600 << 20, 1000);
  const char *abandoned = plant("00000000000000000000000000000003.1.1.draft", 1, 3000);
  run(NULL, 42);
  assert_int_equal(access(newer, F_OK), 0);
  assert_int_equal(access(older, F_OK), -1);
  assert_int_equal(access(abandoned, F_OK), -1);
  assert_int_equal(entries(), 2);
}

/* Many file systems keep no time of access. */
TEST(a_hit_counts_as_a_use) {
  if (!on_cpu()) skip();
  use_own_cache();
  char path[PATH_MAX];
  struct stat info;
  run(NULL, 42);
  find_files("*.bin", path);
  assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{1000, 0}, {1000, 0}}, 0), 0);
  assert_int_equal(run(NULL, 42), 0);
  assert_true(stat(path, &info) == 0 && info.st_mtime > 1000);
}

GROUP(cache, CASE(a_hit_builds_nothing), CASE(a_recipe_is_used_unless_it_is_damaged),
      CASE(recipes_tell_kernels_regions_shapes_and_limits_apart), CASE(all_that_shapes_the_code_is_in_the_key),
      CASE(damaged_entries_are_built_again), CASE(many_processes_fill_one_cache),
      CASE(a_build_that_cannot_be_stored_is_used_all_the_same), CASE(the_folder_follows_the_environment),
      CASE(code_is_not_loaded_from_a_folder_that_others_can_write), CASE(other_users_are_kept_out),
      CASE(a_read_only_cache_is_still_read), CASE(each_kind_of_processor_has_its_own_code),
      CASE(the_oldest_entries_go_when_it_is_full), CASE(a_hit_counts_as_a_use))
