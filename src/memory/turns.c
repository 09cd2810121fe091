#include "memory/turns.h"

#include "base/utf8.h"
#include "memory/cut.h"
#include "memory/ingest.h"
#include "memory/lookup.h"
#include "text/decode.h"
#include "text/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_NAME = 200 };

static const char *const roles[ENGRAM_N_ROLES] = {"user", "assistant"};

static bool is_name(const char *name)
{
    if (!name || *name == '\0' || strlen(name) > MAX_NAME || !engram_utf8_valid(name)) return false;
    while ((unsigned char)*name >= ' ') name++;
    return *name == '\0';
}

engram_status engram_thread_set_system(engram_thread *thread, const char *system, engram_error *err)
{
    engram_buffer_truncate(&thread->system, 0);
    engram_status st = engram_text_normalise(system, strlen(system), &thread->system, err);
    thread->stored.system = engram_buffer_text(&thread->system);
    if (st != ENGRAM_OK) engram_error_prefix(err, "the system prompt");
    return st;
}

static engram_status adopt(const engram_stored_conversation *stored, void *user, engram_error *err)
{
    engram_thread *thread = user;
    thread->stored = *stored;
    thread->stored.name = thread->name.data;
    return engram_thread_set_system(thread, stored->system, err);
}

engram_status engram_thread_find(engram *memory, const char *name, engram_thread *out,
                                 engram_error *err)
{
    *out = (engram_thread){.stored.system = ""};
    if (!is_name(name))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "a conversation's name must be one line of UTF-8, of 1 to %d bytes",
                           MAX_NAME);
    engram_status st = engram_text_normalise(name, strlen(name), &out->name, err);
    out->stored.name = engram_buffer_text(&out->name);
    engram_buffer_printf(&out->space, ENGRAM_CONVERSATION_SPACE "%s", out->stored.name);
    if (st == ENGRAM_OK) st = engram_buffer_status(&out->space, err);
    if (st != ENGRAM_OK) return st;
    return engram_store_each_conversation(memory->store, out->stored.name, adopt, out, err);
}

void engram_thread_free(engram_thread *thread)
{
    engram_buffer_free(&thread->name);
    engram_buffer_free(&thread->space);
    engram_buffer_free(&thread->system);
}

void engram_spoken_free(engram_spoken *spoken)
{
    for (size_t role = 0; role < ENGRAM_N_ROLES; role++) engram_buffer_free(&spoken->texts[role]);
}

engram_status engram_spoken_load(engram_store *store, engram_spoken *spoken, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t role = 0; st == ENGRAM_OK && role < ENGRAM_N_ROLES; role++)
        if (spoken->stored.documents[role])
            st = engram_document_text(store, spoken->stored.documents[role], &spoken->texts[role],
                                      NULL, err);
    return st;
}

typedef struct {
    char title[64];
    engram_buffer name, metadata;
} labels;

/* The date is the local one, in English whatever the locale: a model is to read it. */
static engram_status label(const engram_thread *thread, const engram_stored_turn *turn, size_t role,
                           labels *out, engram_error *err)
{
    static const char *const months[] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};
    struct tm day;
    char date[32];
    if (!localtime_r(&(time_t){turn->time}, &day) || !strftime(date, sizeof date, "%F", &day))
        return engram_fail(err, ENGRAM_ERR_INVALID, "turn %llu has an impossible time",
                           (unsigned long long)turn->number);
    snprintf(out->title, sizeof out->title, "%d %s %d, %s", day.tm_mday, months[day.tm_mon],
             day.tm_year + 1900, roles[role]);
    engram_buffer_printf(&out->name, "%s#%llu%s", thread->stored.name,
                         (unsigned long long)turn->number, role == ENGRAM_REPLY ? "-reply" : "");
    json_t *fields = json_pack("{ss ss ss}", "conversation", thread->stored.name, "date", date,
                               "role", roles[role]);
    if (!fields) return engram_fail_nomem(err);
    engram_json_put(&out->metadata, fields);
    json_decref(fields);
    return out->name.failed || out->metadata.failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

static engram_status refuse(const engram_stored_document *document, void *user, engram_error *err)
{
    (void)user;
    return engram_fail(err, ENGRAM_ERR_CONFLICT,
                       "the space %s already has a document \"%s\"; choose another name for the "
                       "conversation",
                       document->space, document->name);
}

static engram_status put_message(engram *memory, const char *space, const labels *l, int64_t time,
                                 const engram_buffer *text, int64_t *id, engram_error *err)
{
    engram_store *store = memory->store;
    engram_source_document source = {NULL, l->title, l->metadata.data, text->data, text->size};
    engram_stored_document document = {.name = l->name.data,
                                       .space = space,
                                       .title = source.title,
                                       .metadata = source.metadata,
                                       .digest = engram_digest_of_document(&source),
                                       .n_bytes = text->size,
                                       .modified = time};
    engram_status st = engram_store_each_named(store, document.name, space, refuse, NULL, err);
    if (st == ENGRAM_OK) st = engram_store_put_document(store, &document, err);
    if (st == ENGRAM_OK)
        st = engram_store_put_origin(store, document.id, &(engram_origin){""}, false, err);
    if (st == ENGRAM_OK) st = engram_put_passages(memory, document.id, &source, NULL, err);
    *id = document.id;
    return st;
}

engram_status engram_spoken_store(engram *memory, const engram_thread *thread,
                                  engram_spoken *spoken, engram_error *err)
{
    engram_stored_turn *turn = &spoken->stored, fresh = {turn->number, turn->time};
    engram_status st = ENGRAM_OK;
    for (size_t role = 0; st == ENGRAM_OK && role < ENGRAM_N_ROLES; role++) {
        if (turn->documents[role] || spoken->texts[role].size == 0) continue;
        labels l = {0};
        st = label(thread, turn, role, &l, err);
        if (st == ENGRAM_OK)
            st = put_message(memory, thread->space.data, &l, turn->time, &spoken->texts[role],
                             &fresh.documents[role], err);
        turn->documents[role] = fresh.documents[role];
        engram_buffer_free(&l.name);
        engram_buffer_free(&l.metadata);
    }
    return st == ENGRAM_OK ? engram_store_put_turn(memory->store, thread->stored.id, &fresh, err)
                           : st;
}

engram_status engram_each_turn(engram *memory, int64_t conversation, uint64_t last,
                               engram_spoken_fn *visit, void *user, engram_error *err)
{
    engram_buffer turns = {0};
    engram_status st = engram_store_list_turns(memory->store, conversation, 1, last, &turns, err);
    for (size_t i = 0; st == ENGRAM_OK && i < turns.size / sizeof(engram_stored_turn); i++) {
        engram_spoken spoken = {((const engram_stored_turn *)turns.data)[i]};
        st = engram_poll(&memory->observer, err);
        if (st == ENGRAM_OK) st = engram_spoken_load(memory->store, &spoken, err);
        if (st == ENGRAM_OK) st = visit(&spoken, user, err);
        engram_spoken_free(&spoken);
    }
    engram_buffer_free(&turns);
    return st;
}
