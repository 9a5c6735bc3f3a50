#include "front/token.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

void pnt_tokens_digest(const pnt_tokens *tokens, uint64_t digest[2]) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  for (int i = 0; i < tokens->count; ++i) {
    const pnt_token *token = &tokens->items[i];
    const uint32_t head[] = {token->kind, token->loc.line, token->text ? (uint32_t)strlen(token->text) : 0};
    XXH3_128bits_update(&state, head, sizeof head);
    XXH3_128bits_update(&state, token->text, head[2]);
  }
  XXH128_hash_t hash = XXH3_128bits_digest(&state);
  digest[0] = hash.low64;
  digest[1] = hash.high64;
}
