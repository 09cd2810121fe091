#include "memory/inquiry.h"

#include "base/number.h"
#include "memory/opening.h"
#include "memory/reader.h"
#include "memory/wording.h"
#include "text/terms.h"

#include <stdlib.h>

static bool is_telling(engram_word *word)
{
    for (char *c = word->text; *c != '\0'; c++)
        if (*c >= 'A' && *c <= 'Z') *c += 'a' - 'A';
    return *word->text != '\0' && !engram_is_stop_word(word->text);
}

static engram_status mark_telling(const engram_model *model, engram_run tokens, bool *telling,
                                  engram_error *err)
{
    engram_buffer list = {0};
    engram_status st = engram_words_of(model, tokens, &list, err);
    engram_word *words = list.data;
    bool any = false;
    for (size_t i = 0; i < list.size / sizeof *words; i++) {
        if (!is_telling(&words[i])) continue;
        for (size_t token = words[i].first; token < words[i].end; token++)
            any = telling[token] = true;
    }
    for (size_t token = 0; !any && token < tokens.n_tokens; token++) telling[token] = true;
    engram_buffer_free(&list);
    return st;
}

/* One pass, as deep as the deepest of them, serves the retrieval heads, the lens and the
 * fingerprint. */
static engram_status run_model(engram_engine *engine, engram_run tokens, engram_clues *clues,
                               engram_error *err)
{
    engram_queries *queries = &clues->queries;
    queries->n_tokens = tokens.n_tokens;
    clues->sketcher = (engram_sketcher){&engine->geometry, &engine->profile, &engine->lens,
                                        engine->reader, engine->lens_reader};
    if (!engram_profile_want(&engine->profile, &engine->geometry, queries) ||
        (engine->lens_reader && !engram_lens_want(&engine->lens, &engine->geometry, queries)))
        return engram_fail_nomem(err);

    engram_context *context = NULL;
    engram_status st = engram_prints_want(engine, queries, err);
    if (st == ENGRAM_OK)
        st = engram_open_context(engine, ENGRAM_FOR_ANSWERING, tokens.n_tokens, &context, err);
    if (st == ENGRAM_OK) st = engram_context_queries(context, tokens.tokens, queries, err);
    if (st == ENGRAM_OK) st = engram_prints_of_queries(engine, queries, &clues->fingerprint, err);
    return st == ENGRAM_OK ? mark_telling(engine->model, tokens, clues->telling, err) : st;
}

static engram_status read_query(engram_engine *engine, engram_clues *clues, engram_error *err)
{
    engram_context *context = NULL;
    engram_status st = engram_need_context(engine, ENGRAM_FOR_ANSWERING, 1, &context, err);
    if (st == ENGRAM_OK) st = engram_find_reader(engine, err);
    if (st != ENGRAM_OK) return st;
    if (!engine->reader || !engram_profile_searches(&engine->profile))
        return engram_fail(
            err, ENGRAM_ERR_UNSUPPORTED, "%s has %s", (const char *)engine->name.data,
            engine->reader || !engine->has_geometry ? "no attention that Engram can search by"
                                                    : "not read this store");

    engram_buffer tokens = {0};
    engram_model_tokenise(engine->model, clues->text, strlen(clues->text), ENGRAM_MAX_QUERY_TOKENS,
                          &tokens);
    if (engram_n_tokens(&tokens) > ENGRAM_MAX_QUERY_TOKENS)
        engram_warn(&engine->memory->observer,
                    "attention takes in only the query's first %d tokens", ENGRAM_MAX_QUERY_TOKENS);
    engram_run run = {tokens.data, engram_min(engram_n_tokens(&tokens), ENGRAM_MAX_QUERY_TOKENS)};
    st = engram_buffer_status(&tokens, err);
    if (st == ENGRAM_OK && run.n_tokens > 0) st = run_model(engine, run, clues, err);
    engram_buffer_free(&tokens);
    return st;
}

/* Whether a search can go on without a signal that failed. */
static bool can_do_without(engram_status st, bool insisted_on)
{
    return !insisted_on && st != ENGRAM_ERR_CANCELLED && st != ENGRAM_ERR_NOMEM;
}

static engram_status inquire_of_model(engram *memory, bool required, engram_clues *clues,
                                      engram_error *err)
{
    bool any = false;
    engram_engine *engine = NULL;
    engram_status st = engram_store_has_keys(memory->store, &any, err);
    if (st == ENGRAM_OK) st = engram_find_searcher(memory, &engine, err);
    if (st != ENGRAM_OK || (!any && !required)) return st;
    if (!any)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                           "no model has read this store yet, so it can only be searched by words");

    engram_error cause;
    st = read_query(engine, clues, &cause);
    if (st == ENGRAM_OK) return st;
    engram_queries_free(&clues->queries);
    engram_choice choice =
        engine == &memory->scout ? ENGRAM_CHOICE_SEARCH_MODEL : ENGRAM_CHOICE_MODEL;
    if (!can_do_without(st, required || (memory->chosen[choice] && !engine->model)))
        return engram_fail(err, st, "%s", cause.message);
    engram_warn(&memory->observer, "%s; searching %s", cause.message,
                clues->embedding.vector ? "without attention" : "by words alone");
    return ENGRAM_OK;
}

static engram_status inquire_of_any_embedder(engram *memory, engram_clues *clues, engram_error *err)
{
    engram_buffer name = {0};
    engram_status st = engram_get_choice(memory, ENGRAM_CHOICE_EMBEDDER, &name, err);
    bool any = name.size > 0;
    engram_buffer_free(&name);
    if (st != ENGRAM_OK || !any) return st;

    engram_error cause;
    st = engram_embed_query(memory, clues->text, &clues->embedding, &cause);
    if (st == ENGRAM_OK) return st;
    free(clues->embedding.vector);
    clues->embedding.vector = NULL;
    if (!can_do_without(st, memory->chosen[ENGRAM_CHOICE_EMBEDDER] && !memory->embedding.model))
        return engram_fail(err, st, "%s", cause.message);
    engram_warn(&memory->observer, "%s; searching without the embedder", cause.message);
    return ENGRAM_OK;
}

engram_status engram_inquire(engram *memory, engram_signal by, engram_clues *clues,
                             engram_error *err)
{
    switch (by) {
    case ENGRAM_BY_WORDS: return ENGRAM_OK;
    case ENGRAM_BY_ATTENTION: return inquire_of_model(memory, true, clues, err);
    case ENGRAM_BY_FINGERPRINT:
        return engram_prints_of_text(memory, clues->text, &clues->fingerprint, err);
    case ENGRAM_BY_EMBEDDING:
        return engram_embed_query(memory, clues->text, &clues->embedding, err);
    case ENGRAM_BY_AUTO: break;
    }
    if (memory->forgoes_models) return ENGRAM_OK;
    engram_status st = inquire_of_any_embedder(memory, clues, err);
    return st == ENGRAM_OK ? inquire_of_model(memory, false, clues, err) : st;
}

void engram_clues_free(engram_clues *clues)
{
    engram_queries_free(&clues->queries);
    free(clues->fingerprint.vector);
    free(clues->embedding.vector);
    clues->fingerprint.vector = clues->embedding.vector = NULL;
}
