/* Names in the output. A user's name is kept unless the dialect may give it a meaning, or it is already in scope.
 * Vendors predefine thousands of names and add more with each release, so whole families are avoided by their shape. */
#include "emit/printer.h"

#include <string.h>

static const char keywords[] =
    " alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern false"
    " float for goto if inline int long nullptr register restrict return short signed sizeof static static_assert"
    " struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while"
    " defined main linux unix i386 mips powerpc sparc ";

static const char vector_bases[] = " bool char uchar short ushort int uint long ulong longlong ulonglong half float"
                                   " double quad ";

static bool is_listed(const char *list, const char *word, size_t length) {
  if (length == 0) return false;
  for (const char *at = list; *at && (at = strchr(at + 1, *word));)
    if (at[-1] == ' ' && strncmp(at, word, length) == 0 && at[length] == ' ') return true;
  return false;
}

static bool starts_with(const char *name, const char *prefix) { return strncmp(name, prefix, strlen(prefix)) == 0; }

static bool is_library_function(const char *name, size_t length) {
  for (int builtin = 0; builtin < IR_TEAM_ALLOC; ++builtin) {
    const char *function = pnt_builtin_info(builtin)->name;
    size_t stem = *function == *name ? strlen(function) : 0;
    if (stem && starts_with(name, function) && (length == stem || (length == stem + 1 && name[stem] == 'f')))
      return true;
  }
  return false;
}

static bool is_predefined_on_gpus(const char *name, size_t length) {
  static const char *const families[] = {"cl_", "CL", "M_", "cuda", "hip", "atomic_", "memory_", "as_", "convert_"};
  for (int i = 0; i < PNT_COUNT(families); ++i)
    if (starts_with(name, families[i])) return true;
  bool looks_like_macro = length > 2 && strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == length;
  bool looks_like_type = length > 2 && strcmp(name + length - 2, "_t") == 0;
  return looks_like_macro || looks_like_type || is_listed(vector_bases, name, strcspn(name, "0123456789")) ||
         is_library_function(name, length);
}

/* A name that means nothing to the dialect. */
static const char *harmless(printer *p, const char *wish) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  char *name = pnt_format(p->ctx, "%s", wish ? wish : "");
  for (char *at = name; *(at += strspn(at, allowed));) *at = '_';
  size_t length = strlen(name);
  if (!*name || *name == '_' || (*name >= '0' && *name <= '9')) return pnt_format(p->ctx, "u%s", name);
  if (starts_with(name, "pnt_") || starts_with(name, "PNT_")) return pnt_format(p->ctx, "u_%s", name);
  bool is_reserved = is_listed(keywords, name, length) || is_listed(p->dialect->reserved, name, length) ||
                     (p->target->dialect != PNT_DIALECT_C && is_predefined_on_gpus(name, length));
  return is_reserved ? pnt_format(p->ctx, "%s_", name) : name;
}

struct numbered {
  const char *name;
  int number;
};

static const char *claim(printer *p, const char *wish, const pnt_map *avoid, pnt_map *taken) {
  const char *stem = harmless(p, wish), *name = stem;
  const char *joint = stem[strlen(stem) - 1] == '_' ? "" : "_";
  if (pnt_map_get_name(avoid, stem, strlen(stem))) {
    /* Unrolled code declares one name many times, so the search goes on from where the last one ended. */
    struct numbered *last = pnt_map_get_name(&p->numbered, stem, strlen(stem));
    if (!last) pnt_map_set_name(p->ctx, &p->numbered, stem, strlen(stem), last = pnt_new(p->ctx, struct numbered));
    if (!last->name || !pnt_map_get_name(avoid, last->name, strlen(last->name))) last->number = 1;
    do name = pnt_format(p->ctx, "%s%s%d", stem, joint, ++last->number);
    while (pnt_map_get_name(avoid, name, strlen(name)));
    last->name = name;
  }
  pnt_map_set_name(p->ctx, taken, name, strlen(name), p);
  pnt_map_set_name(p->ctx, &p->seen, name, strlen(name), p);
  return name;
}

const char *pnt_emit_local_name(printer *p, const char *wish) {
  const char *name = claim(p, wish, &p->taken, &p->taken);
  pnt_push(p->ctx, &p->scope, name);
  return name;
}

const char *pnt_emit_global_name(printer *p, const char *wish) { return claim(p, wish, &p->seen, &p->taken); }

const char *pnt_emit_declare(printer *p, const ir_var *var) {
  const char *name = pnt_emit_local_name(p, var->name);
  pnt_map_set(p->ctx, &p->names, var, (void *)name);
  return name;
}

void pnt_emit_leave(printer *p, int scope_start) {
  while (p->scope.count > scope_start) {
    const char *name = p->scope.items[--p->scope.count];
    pnt_map_set_name(p->ctx, &p->taken, name, strlen(name), NULL);
  }
}

const char *pnt_emit_field_name(printer *p, const ir_record *record, const ir_field *field) {
  if (!pnt_map_get(&p->names, field)) {
    pnt_map siblings = {0};
    for (int i = 0; i < record->fields.count; ++i) {
      const ir_field *each = &record->fields.items[i];
      pnt_map_set(p->ctx, &p->names, each, (void *)claim(p, each->name, &siblings, &siblings));
    }
  }
  const char *name = pnt_map_get(&p->names, field);
  if (!name) pnt_ctx_bug(p->ctx, "member %s is not of its struct", field->name);
  return name;
}
