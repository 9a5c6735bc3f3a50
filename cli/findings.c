/* Findings as text and as JSON. */
#include "findings.h"

#include <stdio.h>

void cli_findings_print(const cli_job *job) {
  fprintf(stderr, "%s\n", pnt_last_error());
  if (pnt_stream_wait(pnt_device_stream(job->device)) != PNT_OK) cli_note("%s", pnt_last_error());
}

static json_t *point_json(const int64_t *at, size_t depth) {
  json_t *point = depth ? json_array() : json_null();
  for (size_t axis = 0; axis < depth; axis++) json_array_append_new(point, json_integer(at[axis]));
  return point;
}

static json_t *access_json(const pnt_access_info *access) {
  if (!access) return json_null();
  return json_pack("{s:s, s:o, s:i, s:o, s:o, s:o}", "action", access->action, "file", cli_json_string(access->file),
                   "line", access->line, "team", point_json(access->team, access->team_depth), "thread",
                   point_json(access->thread, access->thread_depth), "lane",
                   access->lane < 0 ? json_null() : json_integer(access->lane));
}

json_t *cli_findings_json(void) {
  json_t *list = json_array();
  for (size_t i = 0; pnt_last_finding(i); i++) {
    const pnt_finding_info *finding = pnt_last_finding(i);
    json_array_append_new(list, json_pack("{s:s, s:i, s:o, s:o, s:I, s:b, s:o, s:o, s:s, s:o}", "kind", finding->kind,
                                          "line", finding->access->line, "array", cli_json_string(finding->array),
                                          "element", cli_json_string(finding->element), "count",
                                          (json_int_t)finding->count, "same_value", finding->same_value, "access",
                                          access_json(finding->access), "earlier", access_json(finding->earlier),
                                          "cure", finding->cure, "text", cli_json_string(finding->text)));
  }
  return list;
}
