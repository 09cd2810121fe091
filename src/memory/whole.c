#include "memory/whole.h"

#include "base/number.h"
#include "memory/lookup.h"
#include "memory/prompt.h"
#include "store/transcripts.h"

enum { MAX_BYTES_PER_TOKEN = 128 }; /* for refusing a huge document without loading it */

/* Leaves `out` empty unless the document has one that is sound, and in the model's vocabulary. */
static engram_status get_transcript(engram_engine *engine, int64_t document, engram_buffer *out,
                                    engram_error *err)
{
    engram_digest theirs = {0};
    engram_status st =
        engram_store_get_transcript(engine->memory->store, document, &theirs, out, err);
    if (st != ENGRAM_OK || out->size == 0) return st;
    engram_digest ours = engram_model_vocabulary(engine->model);
    if (!engram_digest_equal(&ours, &theirs) ||
        engram_model_first_unknown(engine->model, out->data, engram_n_tokens(out)))
        engram_buffer_truncate(out, 0);
    return ENGRAM_OK;
}

engram_status engram_whole_tokens(engram_engine *engine, const engram_stored_document *document,
                                  size_t limit, engram_buffer *tokens, engram_buffer *text,
                                  uint64_t *last_line, engram_error *err)
{
    engram_buffer transcript = {0};
    bool fits = document->n_bytes / MAX_BYTES_PER_TOKEN <= limit;
    engram_status st = ENGRAM_OK;
    if (fits) st = engram_document_text(engine->memory->store, document->id, text, last_line, err);
    if (fits && st == ENGRAM_OK) st = get_transcript(engine, document->id, &transcript, err);
    if (transcript.size > 0) {
        engram_buffer_free(tokens);
        *tokens = transcript;
    } else {
        engram_buffer_free(&transcript);
        if (st == ENGRAM_OK)
            st = engram_prompt_tokens(engine->model, document->title, engram_buffer_text(text),
                                      limit, tokens, err);
    }
    if (st != ENGRAM_OK || (fits && engram_n_tokens(tokens) <= limit)) return st;
    return engram_fail(err, ENGRAM_ERR_LIMIT, "%s is too long for a context of %zu tokens",
                       document->name, engine->max_tokens);
}

engram_status engram_whole_context(engram_engine *engine, size_t n_tokens, engram_context **out,
                                   engram_error *err)
{
    size_t n_cells = engine->memory->n_context ? engine->max_tokens : n_tokens;
    return engram_need_context(engine, ENGRAM_FOR_PREFILL, engram_max(n_cells, n_tokens), out, err);
}

static engram_status obtain(engram_engine *engine, int64_t document, const engram_buffer *tokens,
                            engram_context **context, engram_prefix *out, engram_error *err)
{
    engram_status st = engram_whole_context(engine, engram_n_tokens(tokens), context, err);
    if (st == ENGRAM_OK)
        st = engram_prefix_obtain(engine, *context, engram_run_of(tokens), document, out, err);
    if (st != ENGRAM_OK) return st;
    engine->memory->tally.n_tokens_read += out->tokens.n_tokens - out->n_restored;
    engram_prefix_settle(engine, out);
    return ENGRAM_OK;
}

typedef struct {
    engram_engine *engine;
    engram_buffer *tokens;
    int64_t document;
} wanted;

static engram_status take_tokens(const engram_stored_document *document, void *user,
                                 engram_error *err)
{
    wanted *w = user;
    engram_buffer text = {0};
    w->document = document->id;
    engram_buffer_put(w->tokens, w->engine->opening.data, w->engine->opening.size);
    engram_status st = engram_whole_tokens(w->engine, document, w->engine->max_tokens, w->tokens,
                                           &text, NULL, err);
    engram_buffer_free(&text);
    return st;
}

engram_status engram_whole_obtain(engram_engine *engine, const char *name, const char *space,
                                  engram_buffer *tokens, engram_context **context,
                                  engram_prefix *out, engram_error *err)
{
    engram *memory = engine->memory;
    wanted w = {engine, tokens};
    engram_status st = engram_need_model(engine, err);
    if (st == ENGRAM_OK) st = engram_store_begin(memory->store, ENGRAM_TO_READ, err);
    if (st != ENGRAM_OK) return st;
    st = engram_look_up(memory, name, space, false, take_tokens, &w, err);
    st = engram_store_end(memory->store, st, err);
    return st == ENGRAM_OK ? obtain(engine, w.document, tokens, context, out, err) : st;
}

static engram_status catch_up(engram_engine *engine, int64_t document, engram_error *err)
{
    engram_buffer tokens = {0};
    engram_context *context = NULL;
    engram_prefix prefix = {0};
    engram_status st = get_transcript(engine, document, &tokens, err);
    if (st == ENGRAM_OK && tokens.size > 0)
        st = obtain(engine, document, &tokens, &context, &prefix, err);
    engram_prefix_free(&prefix);
    engram_buffer_free(&tokens);
    engram_drop_context(engine, ENGRAM_FOR_PREFILL);
    return st;
}

engram_status engram_whole_catch_up(engram *memory, engram_error *err)
{
    engram_buffer *waiting = &memory->unread_prefixes;
    engram_status st = ENGRAM_OK;
    while (st == ENGRAM_OK && waiting->size > 0) {
        int64_t document = ((const int64_t *)waiting->data)[waiting->size / sizeof document - 1];
        engram_buffer_truncate(waiting, waiting->size - sizeof document);
        st = catch_up(&memory->engine, document, err);
    }
    return st;
}
