/* Writes spans in the Trace Event format, which Perfetto and chrome://tracing open.
 *
 * Each span is written at once, over the brackets that closed the file and with new ones after it. So the file is whole
 * at any time, also if the process crashes or leaves by _exit, as the workers of a process pool do. */
#include "runtime/profile/parts.h"

#include "base/context.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_TRACK_ID = 1 << 23 }; /* above any thread's */

static const char closing[] = "\n]}\n";

static struct {
  bool was_opened;
  int fd;    /* -1 after a failure */
  off_t end; /* where `closing` starts */
} file;

/* ---- The file ---- */

/* Puts the numbers that are not negative before the extension: trace.json becomes trace.3.json. */
static void name_file(const char *path, int rank, int id, char name[PATH_MAX]) {
  const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path, *dot = strrchr(base, '.');
  if (!dot || dot == base) dot = base + strlen(base);
  char numbers[32] = "";
  int length = rank >= 0 ? snprintf(numbers, sizeof numbers, ".%d", rank) : 0;
  if (id >= 0) snprintf(numbers + length, sizeof numbers - (size_t)length, ".pid%d", id);
  snprintf(name, PATH_MAX, "%.*s%s%s", (int)(dot - path), path, numbers, dot);
}

/* Gives -1, with EWOULDBLOCK if a living process writes the file. Some parallel file systems have no locks. */
static int claim(const char *name) {
  int fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  if (fd < 0) return -1;
  bool is_taken = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!is_taken && ftruncate(fd, 0) == 0) return fd;
  int cause = errno;
  close(fd);
  errno = cause;
  return -1;
}

static void open_file(const char *path, const pnt_process *process) {
  char name[PATH_MAX];
  name_file(path, process->rank, process->is_forked ? process->id : -1, name);
  file.fd = claim(name);
  if (file.fd < 0 && errno == EWOULDBLOCK) {
    name_file(path, process->rank, process->id, name);
    file.fd = claim(name);
  }
  if (file.fd < 0) pnt_log(PNT_LOG_WARNING, "PANTILE_TRACE: cannot write %s: %s", name, strerror(errno));
  file.was_opened = true;
}

static bool write_at_end(const char *text, size_t size) {
  return lseek(file.fd, file.end, SEEK_SET) >= 0 && pnt_write_all(file.fd, text, size);
}

/* `text` ends in `closing`. */
static void append(const char *text, size_t size) {
  if (write_at_end(text, size)) {
    file.end += (off_t)(size - strlen(closing));
    return;
  }
  pnt_log(PNT_LOG_WARNING, "PANTILE_TRACE: the trace ends here: %s", strerror(errno));
  if (ftruncate(file.fd, file.end) == 0 && file.end > 0) write_at_end(closing, strlen(closing));
  close(file.fd);
  file.fd = -1;
}

void pnt_trace_forget(void) {
  if (file.was_opened && file.fd >= 0) close(file.fd);
  file.was_opened = false;
  file.end = 0;
}

/* ---- JSON ---- */

/* The length of the well-formed UTF-8 sequence at `at`, or 0. */
static int sequence_length(const unsigned char *at) {
  if (at[0] < 0x80) return 1;
  if (at[0] < 0xC2 || at[0] > 0xF4) return 0;
  int length = at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : 2;
  int lowest = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
  int highest = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
  for (int i = 1; i < length; ++i, lowest = 0x80, highest = 0xBF)
    if (at[i] < lowest || at[i] > highest) return 0;
  return length;
}

static void put_escaped(FILE *out, const char *text) {
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    int length = sequence_length(at);
    if (length == 0) fputs("\\ufffd", out);
    else if (*at < ' ' || *at == '"' || *at == '\\') fprintf(out, "\\u%04x", *at);
    else fwrite(at, 1, (size_t)length, out);
    at += length ? length : 1;
  }
}

/* Not by %f, whose decimal point follows the host program's locale. */
static void put_microseconds(FILE *out, const char *key, int64_t nanoseconds) {
  fprintf(out, ",\"%s\":%lld.%03d", key, (long long)(nanoseconds / 1000), (int)(nanoseconds % 1000));
}

/* Leaves the name open. */
static void begin_naming(FILE *out, const char *what, const pnt_process *process, long thread) {
  fprintf(out, "\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%ld,\"args\":{\"name\":\"", what, process->id,
          thread);
}

static void put_opening(FILE *out, const pnt_process *process) {
  fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
  begin_naming(out, "process", process, process->id);
  put_escaped(out, program_invocation_short_name);
  if (process->rank >= 0) fprintf(out, ", rank %d", process->rank);
  fputs("\"}}", out);
}

static void put_span(FILE *out, const pnt_process *process, long thread, const pnt_span *span, const char *device) {
  static const char *const kinds[] = {[PNT_SPAN_PARSE] = "parse",
                                      [PNT_SPAN_BUILD] = "build",
                                      [PNT_SPAN_COMPILE] = "compile",
                                      [PNT_SPAN_COPY] = "copy",
                                      [PNT_SPAN_LAUNCH] = "launch"};
  fprintf(out, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"", kinds[span->kind]);
  if (span->kind < PNT_SPAN_COPY) fprintf(out, "%s ", kinds[span->kind]);
  put_escaped(out, span->name);
  fprintf(out, "\",\"pid\":%d,\"tid\":%ld", process->id, thread);
  put_microseconds(out, "ts", span->start);
  put_microseconds(out, "dur", span->duration);
  fputs(",\"args\":{\"device\":\"", out);
  put_escaped(out, device);
  fputs("\"", out);
  for (int level = 0; level < 2 && span->kind == PNT_SPAN_LAUNCH; ++level)
    fprintf(out, ",\"level%d_bytes\":%lld", level, (long long)span->level_bytes[level]);
  for (int i = 0; i < PNT_SPAN_FIGURES && span->figures[i].key; ++i)
    fprintf(out, ",\"%s\":%lld", span->figures[i].key, (long long)span->figures[i].value);
  fputs("}}", out);
}

void pnt_trace_add(const char *path, const pnt_process *process, const pnt_span *span, const char *device,
                   pnt_track track) {
  if (!file.was_opened) open_file(path, process);
  char *text = NULL;
  size_t size = 0;
  FILE *out = file.fd >= 0 ? open_memstream(&text, &size) : NULL;
  if (!out) return;
  long thread = track.number ? FIRST_TRACK_ID + track.number : syscall(SYS_gettid);
  if (file.end == 0) put_opening(out, process);
  if (track.is_new) {
    fputs(",", out);
    begin_naming(out, "thread", process, thread);
    put_escaped(out, device);
    fprintf(out, " stream %d\"}}", track.number);
  }
  put_span(out, process, thread, span, device);
  fputs(closing, out);
  bool is_whole = !ferror(out);
  if (fclose(out) == 0 && is_whole) append(text, size);
  free(text);
}
