#include "base/error.h"

#include "base/lock.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A short message needs no allocation, so that running out of memory can be reported. */
enum { SHORT_MESSAGE = 512 };
static _Thread_local char short_message[SHORT_MESSAGE];
static _Thread_local char *long_message;

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t cleanup_key;
static bool have_cleanup_key;

static void free_long_message(void *message) {
  free(message);
  long_message = NULL;
}

static void make_cleanup_key(void) { have_cleanup_key = pthread_key_create(&cleanup_key, free_long_message) == 0; }

void pnt_error_set(const char *format, ...) {
  char head[SHORT_MESSAGE];
  char *whole = NULL;
  va_list args;
  va_start(args, format);
  int length = vsnprintf(head, sizeof head, format, args);
  va_end(args);
  if (length >= SHORT_MESSAGE) {
    va_start(args, format);
    if (vasprintf(&whole, format, args) < 0) whole = NULL;
    va_end(args);
  }
  memcpy(short_message, head, sizeof head);
  if (!whole && !long_message) return;
  free(long_message);
  long_message = whole;
  pthread_once(&key_once, make_cleanup_key);
  if (have_cleanup_key) pthread_setspecific(cleanup_key, whole);
}

const char *pnt_last_error(void) { return long_message ? long_message : short_message; }

static pnt_log_fn *log_sink;
static void *log_user;

void pnt_log_set(pnt_log_fn *log, void *user) {
  pnt_brief_lock(&log_sink);
  log_sink = log;
  log_user = user;
  pnt_brief_unlock(&log_sink);
}

void pnt_log(pnt_log_level level, const char *format, ...) {
  pnt_brief_lock(&log_sink);
  pnt_log_fn *sink = log_sink;
  void *user = log_user;
  pnt_brief_unlock(&log_sink);
  if (!sink) return;

  char *message = NULL;
  va_list args;
  va_start(args, format);
  int length = vasprintf(&message, format, args);
  va_end(args);
  if (length < 0) return;
  sink(level, message, user);
  free(message);
}
