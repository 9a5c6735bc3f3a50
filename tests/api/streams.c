/* Streams, events, and freeing handles in any order. */
#include "support.h"

enum { N = 1 << 12 };

TEST(a_stream_keeps_its_order) {
  static int host[N];
  pnt_launch_options options = {.stream = new_stream(device)};
  pnt_buffer *a = new_buffer(device, PNT_I32, N);
  pnt_buffer *b = new_buffer(device, PNT_I32, N);
  for (int i = 0; i < N; ++i) host[i] = i;
  OK(pnt_buffer_write(a, 0, N, host, options.stream));
  OK(pnt_buffer_fill(a, 0, 1, &(int){-7}, options.stream));
  OK(PNT_LAUNCH(load("add"), &options, N, 2, a));
  OK(pnt_buffer_copy(b, 0, a, 0, N, options.stream));
  OK(pnt_buffer_read(b, 0, N, host, options.stream));
  OK(pnt_stream_wait(options.stream));
  for (int i = 0; i < N; ++i) assert_int_equal(host[i], i ? i + 2 : -5);
}

TEST(an_event_orders_two_streams) {
  pnt_kernel *add = load("add");
  pnt_buffer *data = new_ints(device, N, 0);
  pnt_launch_options first = {.stream = new_stream(device), .event = new_event(device)};
  pnt_launch_options second = {.stream = new_stream(device), .event = new_event(device)};
  for (int round = 0; round < 5; ++round) {
    OK(pnt_stream_wait_event(first.stream, second.event));
    OK(PNT_LAUNCH(add, &first, N, 1, data));
    OK(pnt_stream_wait_event(second.stream, first.event));
    OK(PNT_LAUNCH(add, &second, N, 10, data));
  }
  OK(pnt_stream_wait_event(pnt_device_stream(open_device("cpu")), second.event));
  bool done = false;
  OK(pnt_event_query(second.event, &done));
  assert_true(done);
  assert_int_equal(int_at(data, N - 1), 55);
}

TEST(events_tell_time) {
  pnt_event *start = new_event(device);
  pnt_event *end = new_event(device);
  bool done = false;
  double milliseconds = -1;
  OK(pnt_event_query(end, &done));
  assert_true(done);
  OK(pnt_event_wait(end));
  OK(pnt_event_record(start, NULL));
  FAILS(pnt_event_elapsed(start, end, &milliseconds), PNT_ERROR_ARGUMENT, "end event has not been recorded");
  OK(PNT_LAUNCH(load("add"), NULL, N, 1, new_ints(device, N, 0)));
  OK(pnt_event_record(end, pnt_device_stream(device)));
  OK(pnt_event_elapsed(start, end, &milliseconds));
  assert_true(milliseconds > 0);
  OK(pnt_event_elapsed(end, end, &milliseconds));
  assert_true(milliseconds == 0);

  pnt_device *other = open_device("cpu");
  FAILS(pnt_event_record(end, pnt_device_stream(other)), PNT_ERROR_ARGUMENT, "another device");
  FAILS(pnt_event_elapsed(start, new_event(other), &milliseconds), PNT_ERROR_ARGUMENT, "different devices");
}

TEST(a_wrapped_stream_stays_its_owners) {
  pnt_kernel *add = load("add");
  pnt_buffer *data = new_ints(device, N, 0);
  pnt_stream *owner = new_stream(device);
  pnt_stream *wrapper = NULL;
  OK(pnt_stream_wrap(device, pnt_stream_native(owner), &wrapper));
  assert_ptr_equal(pnt_stream_native(wrapper), pnt_stream_native(owner));
  OK(PNT_LAUNCH(add, &(pnt_launch_options){.stream = wrapper}, N, 1, data));
  pnt_stream_free(wrapper);
  pnt_stream_free(pnt_device_stream(device));
  OK(PNT_LAUNCH(add, &(pnt_launch_options){.stream = owner}, N, 2, data));
  OK(pnt_stream_wait(owner));
  assert_int_equal(int_at(data, 0), 3);
}

TEST(handles_are_freed_in_any_order_under_queued_work) {
  enum { HANDLES = 5, TEAMS = 50, SIZE = 100 };
  for (int first = 0; first < 2 * HANDLES; ++first) {
    pnt_device *own = NULL;
    pnt_program *program = NULL;
    pnt_kernel *kernel = NULL;
    pnt_buffer *out = NULL;
    pnt_launch_options options = {0};
    OK(pnt_device_open(device_name, &own));
    OK(pnt_program_from_string(own, shared_kernels, &(pnt_build_options){.specialize = PNT_SPECIALIZE_NEVER},
                               &program));
    OK(pnt_program_kernel(program, "mirror_pooled", &kernel));
    OK(pnt_buffer_create(own, PNT_I32, TEAMS, &out));
    OK(pnt_stream_create(own, &options.stream));
    OK(pnt_event_create(own, &options.event));
    int results[TEAMS] = {0};
    OK(PNT_LAUNCH(kernel, &options, TEAMS, SIZE, out));
    OK(pnt_buffer_read(out, 0, TEAMS, results, options.stream));
    for (int i = 0; i < HANDLES; ++i) {
      switch ((first < HANDLES ? first + i : first - i) % HANDLES) {
      case 0: pnt_device_free(own); break;
      case 1: pnt_program_free(program); break;
      case 2: pnt_buffer_free(out); break;
      case 3: pnt_event_free(options.event); break;
      default: pnt_stream_free(options.stream); break;
      }
    }
    for (int team = 0; team < TEAMS; ++team) assert_int_equal(results[team], mirror_result(team, SIZE));
  }
}

GROUP(streams, CASE(a_stream_keeps_its_order), CASE(an_event_orders_two_streams), CASE(events_tell_time),
      CASE(a_wrapped_stream_stays_its_owners), CASE(handles_are_freed_in_any_order_under_queued_work))
