#include "ir/builtin.h"

const ir_builtin_info *pnt_builtin_info(ir_builtin builtin) {
#define INFO(id, name, arity, signature, effects) [id] = {name, arity, signature, effects},
  static const ir_builtin_info table[] = {IR_BUILTINS(INFO)};
#undef INFO
  return &table[builtin];
}
