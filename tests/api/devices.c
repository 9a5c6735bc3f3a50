/* Device strings, listing, and devices that stand for absent hardware. */
#include "support.h"

TEST(names_and_version) {
  assert_string_equal(pnt_version(), PNT_VERSION);
  const pnt_device_info *info = pnt_device_get_info(device);
  assert_null(info->absent);
  assert_true(info->description[0] && info->units > 0 && info->warp > 0 && info->memory_bytes > 0);
  assert_string_equal(pnt_device_get_info(open_device(info->name))->name, info->name);
  assert_string_equal(pnt_device_get_info(open_device("cpu:0"))->name, "cpu");
}

TEST(options_lower_limits_and_never_raise_them) {
  const pnt_device_info *info = pnt_device_get_info(open_device(",shared=2K,block=8"));
  assert_int_equal(info->shared_bytes, 2048);
  assert_int_equal(info->max_block, 8);
  info = pnt_device_get_info(open_device("arch:sm_90,shared=1G,block=4k"));
  assert_int_equal(info->shared_bytes, 227 * 1024);
  assert_int_equal(info->max_block, 1024);
  info = pnt_device_get_info(open_device("cpu,workers=3,shared=3M"));
  assert_int_equal(info->units, 3);
  assert_int_equal(info->shared_bytes, 3 << 20);
  assert_int_equal(pnt_device_get_info(open_device("cpu"))->shared_bytes, 0);
}

TEST(wrong_names_are_explained) {
  static const struct {
    const char *name, *word;
  } wrong[] = {
      {"", "unknown device"},
      {"gpu", "'gpu'"},
      {"cuda:x", "'cuda:x'"},
      {"cuda:", "'cuda:'"},
      {"cpu:-1", "'cpu:-1'"},
      {"cpu,", "option"},
      {"cpu,speed=9", "'speed'"},
      {"cpu,shared", "number"},
      {"cpu,shared=,block=4", "number"},
      {"cpu,shared=4KB", "'shared=4KB'"},
      {"cpu,workers=0", "above zero"},
      {"cpu,shared=99999999999999999999", "number"},
      {"cpu,workers=1M", "at most"},
      {"arch:sm_90,workers=2", "for cpu"},
  };
  pnt_device *opened = device;
  for (size_t i = 0; i < COUNT(wrong); ++i) {
    FAILS(pnt_device_open(wrong[i].name, &opened), PNT_ERROR_ARGUMENT, wrong[i].word);
    assert_null(opened);
  }
  FAILS(pnt_device_open("cpu:1", &opened), PNT_ERROR_UNAVAILABLE, "cpu:1");
  assert_int_not_equal(pnt_device_open("arch:z80", &opened), PNT_OK);
  assert_non_null(strstr(pnt_last_error(), "sm_90"));
  FAILS(pnt_device_open("cpu", NULL), PNT_ERROR_ARGUMENT, "'device' is NULL");
}

TEST(auto_follows_the_environment) {
  set_env("PANTILE_DEVICE", "cpu,workers=5,block=9");
  const pnt_device_info *info = pnt_device_get_info(open_device("auto,block=7"));
  assert_string_equal(info->name, "cpu");
  assert_int_equal(info->units, 5);
  assert_int_equal(info->max_block, 7);

  pnt_device *opened = NULL;
  set_env("PANTILE_DEVICE", "abacus");
  FAILS(pnt_device_open(NULL, &opened), PNT_ERROR_ARGUMENT, "PANTILE_DEVICE=abacus");
  assert_string_equal(pnt_device_get_info(open_device("cpu"))->name, "cpu");
  set_env("PANTILE_DEVICE", "auto");
  assert_null(pnt_device_get_info(open_device("auto"))->absent);
  set_env("PANTILE_DEVICE", NULL);
  assert_null(strstr(pnt_device_get_info(open_device("auto"))->description, "pthread-")); /* PoCL's CPU device */
}

/* Each launcher overrules those before it. */
TEST(ranks_share_the_cores_of_a_node) {
  static const char *const launchers[][2] = {{"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"},
                                             {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
                                             {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                                             {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
                                             {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"}};
  if (getenv("OMP_NUM_THREADS")) skip();
  uint32_t alone = pnt_device_get_info(open_device("cpu"))->units;
  for (size_t i = 0; i < COUNT(launchers); ++i) {
    set_env(launchers[i][0], "0");
    set_env(launchers[i][1], "1");
    assert_int_equal(pnt_device_get_info(open_device("cpu"))->units, alone);
    set_env(launchers[i][1], "100000(x2),7");
    assert_int_equal(pnt_device_get_info(open_device("cpu"))->units, 1);
    assert_int_equal(pnt_device_get_info(open_device("cpu,workers=3"))->units, 3);
  }
  set_env("OMP_NUM_THREADS", "any");
  assert_int_equal(pnt_device_get_info(open_device("cpu"))->units, alone);
}

static void list_device(const pnt_device_info *info, void *user) {
  char *names = user;
  assert_true(info->absent ? info->absent[0] : info->description[0]);
  snprintf(names + strlen(names), 1024 - strlen(names), "%s ", info->name);
}

TEST(listing_covers_every_back_end) {
  char names[1024] = "";
  OK(pnt_device_list(list_device, names));
  assert_ptr_equal(strstr(names, "cpu cuda"), names);
  assert_true(strstr(names, " hip") && strstr(names, " opencl") && strstr(names, pnt_device_get_info(device)->name));
  FAILS(pnt_device_list(NULL, NULL), PNT_ERROR_ARGUMENT, "visit");
}

TEST(absent_hardware_runs_nothing) {
  pnt_device *absent = open_device("arch:gfx90a");
  const pnt_device_info *info = pnt_device_get_info(absent);
  assert_string_equal(info->name, "arch:gfx90a");
  assert_string_equal(info->arch, "gfx90a");
  assert_int_equal(info->warp, 64);
  assert_non_null(info->absent);
  assert_null(pnt_device_stream(absent));
  pnt_buffer *buffer = NULL;
  pnt_stream *stream = NULL;
  pnt_event *event = NULL;
  FAILS(pnt_buffer_create(absent, PNT_I32, 1, &buffer), PNT_ERROR_UNAVAILABLE, "absent");
  FAILS(pnt_stream_create(absent, &stream), PNT_ERROR_UNAVAILABLE, "absent");
  FAILS(pnt_event_create(absent, &event), PNT_ERROR_UNAVAILABLE, "absent");
  FAILS(PNT_LAUNCH(load_with(absent, "add", PNT_SPECIALIZE_AUTO), NULL, 1, 1, NULL), PNT_ERROR_UNAVAILABLE, "absent");
  FAILS(pnt_kernel_prepare(load_with(open_device("arch:opencl"), "add", PNT_SPECIALIZE_AUTO), NULL, NULL, 0),
        PNT_ERROR_UNAVAILABLE, "only gives text");
}

TEST(null_handles_are_harmless) {
  pnt_device_free(NULL);
  pnt_stream_free(NULL);
  pnt_event_free(NULL);
  pnt_buffer_free(NULL);
  pnt_program_free(NULL);
  pnt_plan_free(NULL);
  pnt_text_free(NULL);
  assert_null(pnt_device_get_info(NULL));
  assert_null(pnt_kernel_param(NULL, 0));
  assert_null(pnt_plan_array(NULL, 0, 0));
  assert_int_equal(pnt_buffer_count(NULL), 0);
  FAILS(pnt_stream_wait(NULL), PNT_ERROR_ARGUMENT, "pnt_stream_wait", "'stream' is NULL");
  FAILS(pnt_event_wait(NULL), PNT_ERROR_ARGUMENT, "'event' is NULL");
  FAILS(PNT_LAUNCH(NULL, NULL), PNT_ERROR_ARGUMENT, "'kernel' is NULL");
  FAILS(pnt_buffer_read(NULL, 0, 0, NULL, NULL), PNT_ERROR_ARGUMENT, "'from' is NULL");
}

GROUP(devices, CASE(names_and_version), CASE(options_lower_limits_and_never_raise_them),
      CASE(wrong_names_are_explained), CASE(auto_follows_the_environment), CASE(ranks_share_the_cores_of_a_node),
      CASE(listing_covers_every_back_end), CASE(absent_hardware_runs_nothing), CASE(null_handles_are_harmless))
