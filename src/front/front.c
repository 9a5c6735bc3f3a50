/* Preprocesses the source, and hands it to the part that knows its language. */
#include "front/token.h"

pnt_front_result pnt_front_read(pnt_ctx *ctx, const pnt_front_input *input) {
  pnt_preprocessed source = pnt_preprocess_source(ctx, input);
  /* After a missing include or a broken macro, most of what the parser would say is noise. */
  pnt_stop_on_errors(ctx);
  pnt_front_result result = {0};
  pnt_tokens_digest(&source.tokens, result.digest);
  if (source.is_cuda) result.cuda = pnt_cuda_open(ctx, &source, input);
  else result.unit = pnt_parse_unit(ctx, &source.tokens);
  return result;
}
