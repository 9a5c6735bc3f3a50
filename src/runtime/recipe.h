/* What lowering and printing a variant came to, cached so that a later process can skip both.
 *
 * A binary is named by its generated text, which stays right whatever changes in Pantile. A recipe is named by the
 * inputs of the lowering instead, and so also by the very build of Pantile that lowered them. */
#ifndef PNT_RUNTIME_RECIPE_H
#define PNT_RUNTIME_RECIPE_H

#include "runtime/cache.h"
#include "runtime/program.h"

/* What is kept of an ir_module_param. */
typedef struct pnt_binding {
  ir_binding kind;
  int align;
  int64_t index, size;
} pnt_binding;

/* One malloc'ed block with no pointers in it: after the bindings comes the name of the entry point. */
typedef struct pnt_recipe {
  pnt_cache_key binary;
  pnt_cache_key code; /* what a bundle calls it: the same, but for the compiler */
  bool has_dynamic;
  int binding_count;
  pnt_binding bindings[];
} pnt_recipe;

static inline const char *pnt_recipe_entry(const pnt_recipe *recipe) {
  return (const char *)&recipe->bindings[recipe->binding_count];
}

/* NULL if memory is exhausted. */
pnt_recipe *pnt_recipe_of(const ir_module *module, const pnt_cache_key *binary);

/* `identity` is the compiler's. Gives false if no recipe may be used: the passes have been asked to run, the checker
 * needs their map, or the linker gave this build no id. */
bool pnt_recipe_name(const pnt_kernel *kernel, int region, const int64_t *key, const char *identity,
                     pnt_cache_key *name);

/* NULL if there is none. */
pnt_recipe *pnt_recipe_load(const pnt_cache_key *name);
void pnt_recipe_store(const pnt_cache_key *name, const pnt_recipe *recipe);

#endif
