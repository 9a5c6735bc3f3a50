/* Finds a library: the file that its override names, else in the toolkit that the environment names, else wherever the
 * dynamic loader looks, else in the toolkit's usual folder. */
#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPEN_FLAGS = RTLD_NOW | RTLD_LOCAL, CAUSE_SIZE = 300 };

static const char *setting(const char *variable) {
  const char *value = variable ? secure_getenv(variable) : NULL;
  return value && *value ? value : NULL;
}

/* The loader's message starts with the file that it could not open. If that is just the one asked for, it is absent;
 * anything else, such as a missing dependency, is worth telling. */
static void *try_path(const char *path, char cause[CAUSE_SIZE]) {
  void *library = dlopen(path, OPEN_FLAGS);
  if (library) return library;
  const char *message = dlerror();
  bool is_absent = !message || (strncmp(message, path, strlen(path)) == 0 && strstr(message, "cannot open shared"));
  if (!is_absent && !*cause) snprintf(cause, CAUSE_SIZE, "%s", message);
  return NULL;
}

static void *try_toolkit(const pnt_library_search *search, const char *root, char cause[CAUSE_SIZE]) {
  static const char *const folders[] = {"lib64", "lib"};
  for (const char *const *file = search->files; root && *file; file++)
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
      char path[PATH_MAX];
      if (snprintf(path, sizeof path, "%s/%s/%s", root, folders[i], *file) >= (int)sizeof path) continue;
      void *library = try_path(path, cause);
      if (library) return library;
    }
  return NULL;
}

pnt_status pnt_library_open(const pnt_library_search *search, void **library) {
  const char *named = setting(search->override);
  if (named) {
    *library = dlopen(named, OPEN_FLAGS);
    if (*library) return PNT_OK;
    return pnt_fail(PNT_ERROR_UNAVAILABLE, "cannot load %s that %s names: %s", search->title, search->override,
                    dlerror());
  }

  char cause[CAUSE_SIZE] = "";
  *library = NULL;
  for (const char *const *variable = search->root_variables; *variable && !*library; variable++)
    *library = try_toolkit(search, setting(*variable), cause);
  for (const char *const *file = search->files; *file && !*library; file++) *library = try_path(*file, cause);
  if (!*library) *library = try_toolkit(search, search->default_root, cause);
  if (*library) return PNT_OK;

  if (*cause) return pnt_fail(PNT_ERROR_UNAVAILABLE, "cannot load %s: %s", search->title, cause);
  pnt_error_set("cannot find %s (%s%s)", search->title, search->files[0], search->files[1] ? " or older" : "");
  if (search->override) pnt_error_set("%s; if it is installed, set %s to its path", pnt_last_error(), search->override);
  return PNT_ERROR_UNAVAILABLE;
}

bool pnt_library_find(void *library, const char *name, void *slot) {
  void *address = dlsym(library, name);
  memcpy(slot, &address, sizeof address);
  return address != NULL;
}

pnt_status pnt_library_bind(void *library, const char *title, const pnt_library_symbol *symbols, size_t count,
                            void *table) {
  for (size_t i = 0; i < count; i++)
    if (!pnt_library_find(library, symbols[i].name, (char *)table + symbols[i].offset))
      return pnt_fail(PNT_ERROR_UNAVAILABLE, "%s is too old: it lacks %s", title, symbols[i].name);
  return PNT_OK;
}

const char *pnt_library_path(void *library, const char *symbol) {
  Dl_info info;
  void *address = dlsym(library, symbol);
  return address && dladdr(address, &info) && info.dli_fname ? info.dli_fname : "";
}

void *pnt_library_open_beside(const char *path, const char *file) {
  const char *slash = strrchr(path, '/');
  char beside[PATH_MAX];
  if (!slash || snprintf(beside, sizeof beside, "%.*s/%s", (int)(slash - path), path, file) >= (int)sizeof beside)
    return NULL;
  return dlopen(beside, OPEN_FLAGS);
}

void pnt_library_outcome_keep(pnt_library_outcome *outcome, pnt_status status) {
  outcome->status = status;
  if (status != PNT_OK) snprintf(outcome->reason, sizeof outcome->reason, "%s", pnt_last_error());
}

pnt_status pnt_library_outcome_get(const pnt_library_outcome *outcome) {
  return outcome->status == PNT_OK ? PNT_OK : pnt_fail(outcome->status, "%s", outcome->reason);
}
