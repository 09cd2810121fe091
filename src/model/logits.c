#include "model/logits.h"

#include "base/number.h"
#include "model/context_internal.h"

engram_status engram_context_predict(engram_context *context, engram_run run,
                                     engram_logits_fn *visit, void *user, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t done = 0; st == ENGRAM_OK && done < run.n_tokens; done += ENGRAM_MAX_OUTPUTS) {
        size_t n = engram_min(ENGRAM_MAX_OUTPUTS, run.n_tokens - done);
        for (size_t i = 0; st == ENGRAM_OK && i < n; i++)
            st = engram_batch_add(context, run.tokens[done + i], context->position++,
                                  ENGRAM_MAIN_SEQUENCE, true, err);
        if (st == ENGRAM_OK) st = engram_batch_flush(context, err);
        for (size_t i = 0; st == ENGRAM_OK && i < n; i++)
            visit(done + i, llama_get_logits_ith(context->llama, (int32_t)i), user);
    }
    return st;
}
