/* The processor that this process runs on. */
#ifndef PNT_BASE_PROCESSOR_H
#define PNT_BASE_PROCESSOR_H

typedef struct pnt_processor {
  char name[64];
  char identity[192]; /* its model and instruction sets: all that a compiler's "native" looks at */
  int vector_bytes;
} pnt_processor;

const pnt_processor *pnt_processor_get(void);

#endif
