#include "model/bos.h"

#include "model/internal.h"

void engram_model_begin(const engram_model *model, engram_buffer *tokens)
{
    engram_token token = llama_vocab_bos(model->vocab);
    if (llama_vocab_get_add_bos(model->vocab)) engram_buffer_put(tokens, &token, sizeof token);
}
