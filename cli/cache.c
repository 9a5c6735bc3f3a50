/* `pantile cache`: shows or empties the disk cache of built variants. */
#include "commands.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int run_cache(const cli_options *options) {
  const char *action = options->words.count == 1 ? options->words.items[0] : "";
  bool clear = !strcmp(action, "clear");
  if (!clear && strcmp(action, "info") != 0) cli_fail_usage("cache takes one word: info or clear");
  char *folder;
  uint64_t entries, bytes;
  cli_check(pnt_cache_info(&folder, &entries, &bytes));
  if (clear) cli_check(pnt_cache_clear());
  if (options->json)
    cli_json_print(json_pack("{s:o, s:I, s:I}", "folder", cli_json_string(folder), "entries", (json_int_t)entries,
                             "bytes", (json_int_t)bytes));
  else
    printf("%s: %s%" PRIu64 " %s, %s\n", folder, clear ? "removed " : "", entries, entries == 1 ? "entry" : "entries",
           cli_bytes(bytes).text);
  pnt_text_free(folder);
  return CLI_DONE;
}

const cli_command cli_cache = {
    .name = "cache",
    .operands = "info|clear",
    .summary = "show or empty the cache of built code",
    .description = "Built variants are kept in PANTILE_CACHE_DIR, or else in the XDG cache folder. info says where\n"
                   "that is and how much it holds; clear removes the entries.\n",
    .examples = "  pantile cache info\n"
                "  pantile cache clear\n",
    .groups = CLI_WORDS | CLI_JSON,
    .run = run_cache,
};
