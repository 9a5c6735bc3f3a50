/* Reads a kernel file as the sequential C that defines its meaning. */
#ifndef LANGUAGE_SEQUENTIAL_H
#define LANGUAGE_SEQUENTIAL_H

/* Returns `source` without its attributes, followed by `void seq_call_NAME(void **args)` for each kernel. The text is
 * meant to follow sequential_prelude.h, and keeps its line numbers. */
char *sequential_translate(const char *source);

#endif
