/* A benchmark's command line, and its results: one JSON object, which the comparisons are also computed from. */
#include "harness.h"

#include <fnmatch.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 11 };

static _Noreturn void usage(const char *about, int status) {
  fprintf(status ? stderr : stdout,
          "%s\nOptions:\n"
          "  -w WORKLOADS             only these: shell patterns between commas, as in 'sum,transpose*'\n"
          "  -p PEERS                 only these, likewise: 'pantile,c'\n"
          "  -r ROUNDS                timings of each entry (%d)\n"
          "  -d DEVICE                the device that Pantile runs on\n"
          "  --small                  tiny sizes that no tile divides, to check the results only\n"
          "  --disable-passes PASSES  leave out these of Pantile's optimisations\n"
          "  --folder DIR             where kernels/ and peers/ are\n"
          "  --json FILE              write the results there too\n",
          about, DEFAULT_ROUNDS);
  exit(status);
}

bench_suite bench_suite_start(int argc, char **argv, const char *about, const char *device) {
  static const struct option names[] = {
      {"small", no_argument, NULL, 's'},        {"disable-passes", required_argument, NULL, 'x'},
      {"folder", required_argument, NULL, 'f'}, {"json", required_argument, NULL, 'j'},
      {"help", no_argument, NULL, 'h'},         {0}};
  bench_suite suite = {.device = device, .folder = BENCH_FOLDER, .rounds = DEFAULT_ROUNDS};
  for (int code; (code = getopt_long(argc, argv, "w:p:r:d:h", names, NULL)) != -1;) {
    switch (code) {
    case 'w': suite.workloads = optarg; break;
    case 'p': suite.peers = optarg; break;
    case 'r': suite.rounds = (int)strtol(optarg, NULL, 10); break;
    case 'd': suite.device = optarg; break;
    case 's': suite.small = true; break;
    case 'x': suite.disable_passes = optarg; break;
    case 'f': suite.folder = optarg; break;
    case 'j': suite.json_path = optarg; break;
    default: usage(about, code == 'h' ? 0 : 2);
    }
  }
  if (optind < argc || suite.rounds < 1) usage(about, 2);
  setvbuf(stdout, NULL, _IOLBF, 0);
  suite.results = json_pack("{s:i}", "rounds", suite.rounds);
  return suite;
}

static bool matches(const char *patterns, const char *name) {
  if (!patterns) return true;
  char *list = bench_format("%s", patterns), *rest = list;
  bool found = false;
  while (rest && !found) found = !fnmatch(strsep(&rest, ","), name, 0);
  free(list);
  return found;
}

bool bench_suite_wants(const bench_suite *suite, const char *workload) { return matches(suite->workloads, workload); }
bool bench_suite_wants_peer(const bench_suite *suite, const char *peer) { return matches(suite->peers, peer); }

void bench_suite_record(bench_suite *suite, const char *list, json_t *object) {
  if (!json_object_get(suite->results, list)) json_object_set_new(suite->results, list, json_array());
  json_array_append_new(json_object_get(suite->results, list), object);
}

static const char *string_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

static double best_ms(const json_t *race, const char *peers) {
  if (!strcmp(peers, "roofline")) return json_number_value(json_object_get(race, "roofline_ms"));
  double best = 0;
  size_t index;
  const json_t *entry;
  json_array_foreach(json_object_get(race, "entries"), index, entry) {
    double time = json_number_value(json_object_get(entry, "median_ms"));
    if (time > 0 && (best == 0 || time < best) && matches(peers, string_at(entry, "peer"))) best = time;
  }
  return best;
}

double bench_suite_best_ms(const bench_suite *suite, const char *workload, const char *peers) {
  size_t index;
  const json_t *race;
  json_array_foreach(json_object_get(suite->results, "races"), index, race) {
    if (!strcmp(string_at(race, "name"), workload)) return best_ms(race, peers);
  }
  return 0;
}

void bench_suite_compare(bench_suite *suite, const char *series, const char *subject, const char *peers,
                         const char *label) {
  double log_sum = 0, worst = INFINITY;
  const char *worst_name = "";
  int count = 0;
  size_t index;
  const json_t *race;
  json_array_foreach(json_object_get(suite->results, "races"), index, race) {
    double ours = best_ms(race, subject), theirs = best_ms(race, peers);
    bool belongs = matches(series, string_at(race, strchr(series, ',') ? "name" : "series"));
    if (!belongs || ours == 0 || theirs == 0) continue;
    count++;
    log_sum += log(theirs / ours);
    if (theirs / ours >= worst) continue;
    worst = theirs / ours;
    worst_name = string_at(race, "name");
  }
  if (!count) return;
  double mean = exp(log_sum / count);
  if (!json_object_get(suite->results, "comparisons"))
    printf("\n%-62s %9s %8s  %s\n", "Times as fast", "workloads", "geomean", "worst");
  printf("  %-60s %9d %8.2f  %.2f (%s)\n", label, count, mean, worst, worst_name);
  bench_suite_record(suite, "comparisons",
                     json_pack("{s:s, s:i, s:f, s:f, s:s}", "name", label, "workloads", count, "geometric_mean", mean,
                               "worst", worst, "worst_workload", worst_name));
}

int bench_suite_finish(bench_suite *suite) {
  if (suite->json_path && json_dump_file(suite->results, suite->json_path, JSON_INDENT(1) | JSON_REAL_PRECISION(6)))
    bench_fail("cannot write %s", suite->json_path);
  json_decref(suite->results);
  if (suite->failed) puts("\nSome entries FAILED.");
  return suite->failed;
}
