/* A kernel's variants: one for each region and key, built once and kept until the program is freed. */
#ifndef PNT_RUNTIME_VARIANT_H
#define PNT_RUNTIME_VARIANT_H

#include "runtime/recipe.h"

typedef struct pnt_variant {
  struct pnt_variant *next;
  uint64_t hash;
  pnt_lock build_lock;
  atomic_bool is_ready; /* the members below are set */

  void *function; /* NULL for absent hardware */
  int max_block;  /* 0: no limit */
  pnt_recipe *recipe;
  pnt_blob binary; /* kept for a bundle; empty if it came from the program's */
  int64_t staged_bytes;
  const struct pnt_check_map *check_map; /* of checked code; it lies in `lowered` */
  pnt_ctx lowered;

  atomic_bool spill_was_logged;
  int64_t key[];
} pnt_variant;

/* The variant if it has been built, else NULL. It takes no lock. */
pnt_variant *pnt_variant_find(pnt_kernel *kernel, int region, const int64_t *key);

/* Builds it if need be. Only those who want the same variant wait for a build. */
pnt_status pnt_variant_get(pnt_kernel *kernel, int region, const int64_t *key, pnt_variant **variant);

/* Its generated text, which the caller frees. */
pnt_status pnt_variant_text(const pnt_kernel *kernel, int region, const int64_t *key, pnt_text_kind kind,
                            pnt_blob *text);

void pnt_variants_free(pnt_kernel *kernel);

#endif
