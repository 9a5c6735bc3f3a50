/* Where files come from: the disk, or a list in memory that stands in for it. Every file that is read is also noted
 * under the path that led to it, so that a bundle can give a later run the same answers. */
#include "front/preprocess/preprocessor.h"

#include "base/file.h"
#include "base/path.h"

#include <stdlib.h>
#include <sys/stat.h>

/* ---- In memory ---- */

static const char *listed_name(const pp_state *pp, const char *path) {
  return pp->input->is_replay ? path : pnt_path_normal(pp->ctx, path);
}

static const pnt_file *find_listed(pp_state *pp, const char *path) {
  bool is_indexed = pp->listed.count > 0;
  for (const pnt_file *file = pp->input->files; !is_indexed && file->path; ++file) {
    const char *name = listed_name(pp, file->path);
    if (!pnt_map_get_name(&pp->listed, name, strlen(name)))
      pnt_map_set_name(pp->ctx, &pp->listed, name, strlen(name), (void *)file);
  }
  const char *name = listed_name(pp, path);
  return pnt_map_get_name(&pp->listed, name, strlen(name));
}

/* ---- Either ---- */

bool pnt_pp_is_file(pp_state *pp, const char *path) {
  struct stat info;
  return pp->input->files ? find_listed(pp, path) != NULL : stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

static _Noreturn void fail_to_read(pp_state *pp, pnt_status status, pnt_loc from) {
  if (status == PNT_ERROR_FILE && from.source) pp_fatal(pp, from, "%s", pnt_last_error());
  pnt_ctx_escape(pp->ctx, status);
}

static void check_size(pp_state *pp, const char *path, size_t size, pnt_loc from) {
  if (size > PP_MAX_BYTES)
    fail_to_read(pp, pnt_fail(PNT_ERROR_FILE, "cannot read %s: it has more than %d MiB", path, PP_MAX_BYTES >> 20),
                 from);
}

typedef struct file_copy {
  pnt_blob blob;
  pp_contents *contents;
} file_copy;

static void copy_into_context(pnt_ctx *ctx, void *data) {
  file_copy *copy = data;
  *copy->contents = (pp_contents){pnt_strndup(ctx, copy->blob.bytes, copy->blob.size), copy->blob.size, false};
}

static void read_disk(pp_state *pp, const char *path, pnt_loc from, pp_contents *contents) {
  file_copy copy = {.contents = contents};
  pnt_status status = pnt_file_read(path, &copy.blob);
  if (status != PNT_OK) fail_to_read(pp, status, from);
  if (copy.blob.size > PP_MAX_BYTES) free(copy.blob.bytes); /* a pipe, whose size was not known */
  check_size(pp, path, copy.blob.size, from);
  /* A run of its own, so that the block is freed even if the copy runs out of memory. */
  status = pnt_ctx_run(pp->ctx, copy_into_context, &copy);
  free(copy.blob.bytes);
  if (status == PNT_ERROR_MEMORY) pnt_ctx_escape(pp->ctx, status);
}

/* A file is known by its device and inode, or by its address, so that it is read once and `#pragma once` holds under
 * any spelling of its path. */
static pp_contents *read_once(pp_state *pp, const char *path, pnt_loc from) {
  const pnt_file *listed = pp->input->files ? find_listed(pp, path) : NULL;
  if (pp->input->files && !listed)
    fail_to_read(pp, pnt_fail(PNT_ERROR_FILE, "cannot read %s: it is not among the files in memory", path), from);
  struct stat info = {0};
  const char *identity = path;
  if (listed) identity = pnt_format(pp->ctx, "%p+%zu", listed->bytes, listed->size);
  else if (stat(path, &info) == 0)
    identity = pnt_format(pp->ctx, "%jx:%jx", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
  pp_contents *contents = pnt_map_get_name(&pp->contents, identity, strlen(identity));
  if (contents) return contents;
  check_size(pp, path, listed ? listed->size : (size_t)info.st_size, from);

  contents = pnt_new(pp->ctx, pp_contents);
  if (listed) *contents = (pp_contents){pnt_strndup(pp->ctx, listed->bytes, listed->size), listed->size, false};
  else read_disk(pp, path, from, contents);
  pnt_map_set_name(pp->ctx, &pp->contents, identity, strlen(identity), contents);
  return contents;
}

static pp_contents *note_read(pp_state *pp, const char *path, pp_contents *contents) {
  size_t length = strlen(path);
  if (!pp->input->read || pnt_map_get_name(&pp->noted, path, length)) return contents;
  path = pnt_strndup(pp->ctx, path, length);
  pnt_map_set_name(pp->ctx, &pp->noted, path, length, contents);
  pnt_push(pp->ctx, pp->input->read, (pnt_file){path, contents->text, contents->length});
  return contents;
}

pp_contents *pnt_pp_read(pp_state *pp, const char *path, pnt_loc from) {
  return note_read(pp, path, read_once(pp, path, from));
}

pp_contents *pnt_pp_read_main(pp_state *pp) {
  const pnt_front_input *input = pp->input;
  if (input->read) input->read->count = 0;
  if (!input->text) return pnt_pp_read(pp, input->path, (pnt_loc){0});
  pp_contents *contents = pnt_new(pp->ctx, pp_contents);
  contents->length = strlen(input->text);
  check_size(pp, input->path ? input->path : "the source", contents->length, (pnt_loc){0});
  contents->text = pnt_strndup(pp->ctx, input->text, contents->length);
  return note_read(pp, "", contents);
}
