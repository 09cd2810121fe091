#include "memory/handle.h"

#include "base/number.h"
#include "memory/hosting.h"
#include "model/fetch/locate.h"
#include "store/address.h"
#include "text/terms.h"

#include <stdlib.h>

enum { DEFAULT_MAX_QUERY = 64 << 10 };

ENGRAM_ENDS_WITH(engram_options, max_query_bytes);
ENGRAM_ENDS_WITH(engram_add_options, expires);
ENGRAM_ENDS_WITH(engram_search_options, without);
ENGRAM_ENDS_WITH(engram_ask_options, seed);

/* The sizes of these are compiled into callers. */
ENGRAM_ENDS_WITH(engram_error, message);
ENGRAM_ENDS_WITH(engram_part, value);

const char *engram_version(void)
{
    return ENGRAM_VERSION;
}

static engram_status take_settings(const engram_options *o, engram_model_settings *out,
                                   engram_error *err)
{
    static const char *const types[] = {"f16", "bf16", "q8_0", "q4_0"};
    *out = (engram_model_settings){.n_gpu_layers = o->n_gpu_layers};
    for (size_t i = 0; o->cache_type && i < ENGRAM_COUNT(types); i++)
        if (strcmp(o->cache_type, types[i]) == 0) out->cache_type = engram_type_named(types[i]);
    if (!o->cache_type || out->cache_type) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "\"%.100s\" is no type of cache: expected f16, bf16, q8_0 or q4_0",
                       o->cache_type);
}

static engram_status configure(engram *memory, const engram_options *o, engram_error *err)
{
    engram_status st = engram_take_threads(o->n_threads, &memory->n_threads, err);
    if (st == ENGRAM_OK) st = engram_take_choices(memory, o, err);
    if (st == ENGRAM_OK) st = take_settings(o, &memory->settings, err);
    if (st != ENGRAM_OK) return st;
    if (o->store && !*o->store)
        return engram_fail(err, ENGRAM_ERR_INVALID, "the name of the store is empty");
    memory->engine.memory = memory->scout.memory = memory;
    memory->observer.on_event = o->on_event;
    memory->observer.user = o->user;
    memory->n_context = o->n_context;
    memory->kv_budget = o->kv_budget;
    memory->max_document_bytes =
        o->max_document_bytes ? o->max_document_bytes : ENGRAM_DEFAULT_MAX_DOCUMENT;
    memory->max_query_bytes = o->max_query_bytes ? o->max_query_bytes : DEFAULT_MAX_QUERY;
    memory->keeps_no_kv = o->keep_no_kv;

    const char *folder = o->store ? o->store : getenv("ENGRAM_STORE");
    if (!folder || !*folder) return engram_data_path(&memory->folder, err);
    if (!engram_address_is_url(folder))
        return engram_path_resolve(folder, true, &memory->folder, err);
    memory->url = strdup(folder);
    return memory->url ? engram_address_name(folder, &memory->folder, err) : engram_fail_nomem(err);
}

engram_status engram_open(const engram_options *options, engram **out, engram_error *err)
{
    *out = NULL;
    engram *memory = calloc(1, sizeof *memory);
    if (!memory) return engram_fail_nomem(err);
    engram_options o;
    engram_status st = engram_take_options(&o, sizeof o, options, err);
    if (st == ENGRAM_OK) st = configure(memory, &o, err);
    if (st == ENGRAM_OK) st = engram_take_tiers(memory, &o, err);
    if (st == ENGRAM_OK) st = engram_upstream_init(&memory->upstream, &o, err);
    if (st == ENGRAM_OK)
        *out = memory;
    else
        engram_close(memory);
    return st;
}

void engram_close(engram *memory)
{
    if (!memory) return;
    engram_release_models(memory);
    engram_upstream_free(&memory->upstream);
    engram_store_close(memory->store);
    engram_sites_free(memory->sites);
    engram_tier_settings_free(&memory->tiers);
    engram_buffer_free(&memory->unread_prefixes);
    engram_buffer_free(&memory->lent);
    free(memory->folder);
    free(memory->url);
    for (size_t i = 0; i < ENGRAM_N_CHOICES; i++) free(memory->chosen[i]);
    free(memory);
}

void engram_cancel(engram *memory)
{
    memory->observer.cancelled = true;
}

engram_status engram_enter(engram *memory, engram_error *err)
{
    memory->tally = (engram_tally){0};
    memory->load_ms = 0;
    memory->warned_of_unstored = memory->only_files_failed = memory->store_would_not_open = false;
    return engram_poll(&memory->observer, err);
}

engram_status engram_leave(engram *memory, engram_status outcome, engram_tally *tally)
{
    if (outcome == ENGRAM_ERR_CANCELLED) memory->observer.cancelled = false;
    if (tally) engram_tally_add(tally, engram_min(tally->size, sizeof *tally), &memory->tally);
    return outcome;
}

engram_status engram_tally_check(const engram_tally *tally, engram_error *err)
{
    if (!tally || tally->size >= sizeof tally->size) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "the tally's size field is not set");
}

void engram_tally_add(engram_tally *total, size_t size, const engram_tally *more)
{
    for (size_t at = offsetof(engram_tally, n_added); at + sizeof(uint64_t) <= size;
         at += sizeof(uint64_t))
        *(uint64_t *)((char *)total + at) += *(const uint64_t *)((const char *)more + at);
}

engram_status engram_fail_empty(const engram *memory, engram_error *err)
{
    return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "the store in %s is empty: add something first",
                       memory->folder);
}

engram_status engram_connect(const engram *memory, bool create, const engram_observer *observer,
                             engram_store **out, engram_error *err)
{
    engram_lexicon lexicon = {engram_terms_version(), engram_terms_of_text, engram_vector_unseal};
    const char *place = memory->url ? memory->url : memory->folder;
    engram_status st = engram_store_open(place, create, lexicon, observer, out, err);
    if (st == ENGRAM_OK) engram_store_set_budget(*out, memory->kv_budget);
    return st;
}

engram_status engram_need_store(engram *memory, bool create, engram_error *err)
{
    if (memory->store) return engram_store_refresh(memory->store, err);
    engram_status st = engram_connect(memory, create, &memory->observer, &memory->store, err);
    memory->store_would_not_open = st == ENGRAM_ERR_CORRUPT;
    return st == ENGRAM_ERR_NOT_FOUND && !create ? engram_fail_empty(memory, err) : st;
}

engram_status engram_pull(engram *memory, const char *model, const char **path, engram_error *err)
{
    char *located = NULL;
    engram_buffer name = {0};
    engram_status st = engram_enter(memory, err);
    if (st == ENGRAM_OK && !model) st = engram_model_name(memory, &name, err);
    if (st == ENGRAM_OK)
        st = engram_model_locate(model ? model : name.data, &memory->observer, &located, err);

    engram_buffer_free(&memory->lent);
    if (st == ENGRAM_OK) {
        engram_buffer_puts(&memory->lent, located);
        st = engram_buffer_status(&memory->lent, err);
    }
    if (path) *path = st == ENGRAM_OK ? memory->lent.data : NULL;
    engram_buffer_free(&name);
    free(located);
    return engram_leave(memory, st, NULL);
}
