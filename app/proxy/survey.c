/* Getting to know a server. */
#include "proxy/desk.h"

#include "proxy/fields.h"

#include <stdlib.h>

/* Part of the name of everything stored, so it never changes. */
static const char probe_text[] = "A lamp, 27 maps and one brass key lay by the door (unused) when "
                                 "Ines asked: why now?";

enum { MAX_SLOTS = 4096, BUSY_PATIENCE_MS = 10000, PAUSE_MS = 50 };

#define FIRST_MS_PER_BYTE 1e-6

engram_status engram_ask_adapters(const engram_proxy_upstream *up, engram_digest *out,
                                  json_t **list, engram_error *err)
{
    json_t *json = NULL;
    engram_status st = engram_upstream_get(up, "/lora-adapters", &json, err);
    *out = (engram_digest){0};
    for (size_t i = 0; i < json_array_size(json); i++) {
        const char *path = engram_json_text(json_array_get(json, i), "path");
        double scale = json_number_value(json_object_get(json_array_get(json, i), "scale"));
        *out = engram_digest_chain(out, path, strlen(path) + 1);
        *out = engram_digest_chain(out, &scale, sizeof scale);
    }
    if (list) *list = json_incref(json);
    json_decref(json);
    return st;
}

static engram_status add_file(const engram_desk_turn *t, engram_digest *weights, const char *path,
                              engram_error *err)
{
    engram_error cause;
    engram_status st = engram_form_add_file(weights, path, &t->office->observer, &cause);
    if (st == ENGRAM_ERR_NOT_FOUND)
        engram_ledger_warn(&t->office->ledger, ENGRAM_ON_FILES,
                           "%s, so it is known by its path and by the KV of a probe",
                           cause.message);
    else if (st != ENGRAM_OK)
        return engram_fail(err, st, "%s", cause.message);
    return ENGRAM_OK;
}

static engram_status name_weights(const engram_desk_turn *t, const json_t *props,
                                  engram_digest *out, engram_error *err)
{
    json_t *adapters = NULL;
    *out = (engram_digest){0};
    engram_status st = add_file(t, out, engram_json_text(props, "model_path"), err);
    if (st == ENGRAM_OK) st = engram_ask_adapters(&t->up, &t->desk->adapters, &adapters, err);
    t->desk->has_adapters = json_array_size(adapters) > 0;
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(adapters); i++) {
        const json_t *adapter = json_array_get(adapters, i);
        double scale = json_number_value(json_object_get(adapter, "scale"));
        if (scale == 0) continue;
        st = add_file(t, out, engram_json_text(adapter, "path"), err);
        *out = engram_digest_chain(out, &scale, sizeof scale);
    }
    json_decref(adapters);
    return st;
}

static engram_status make_views(engram_desk *desk, const json_t *props, engram_error *err)
{
    json_int_t n = json_integer_value(json_object_get(props, "total_slots"));
    if (n < 1 || n > MAX_SLOTS)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "the server has %lld slots", (long long)n);
    desk->slots = calloc((size_t)n, sizeof *desk->slots);
    if (!desk->slots) return engram_fail_nomem(err);
    while (desk->n_slots < (size_t)n) desk->slots[desk->n_slots++].task = -1;
    desk->n_context = (size_t)json_integer_value(
        json_object_get(json_object_get(props, "default_generation_settings"), "n_ctx"));
    desk->rewinds = true;
    desk->empties_idle_slots = false;
    desk->evaluating_ms = desk->n_evaluated = desk->saving_ms_per_token = 0;
    desk->restoring_ms_per_byte = FIRST_MS_PER_BYTE;
    return ENGRAM_OK;
}

/* An action that does not exist is refused after the check for the flag, and changes nothing. */
static engram_status check_flag(const engram_desk_turn *t, engram_error *err)
{
    engram_error cause;
    engram_status st = engram_upstream_act(&t->up, 0, "check", NULL, &(size_t){0}, &cause);
    if (st == ENGRAM_OK || st == ENGRAM_ERR_MODEL) return ENGRAM_OK;
    if (!strstr(cause.message, "--slot-save-path"))
        return engram_fail(err, st, "%s", cause.message);
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "the server cannot save its slots: start it with --slot-save-path %s",
                       t->office->spool.path);
}

/* The probe's bits would change if it shared a batch. */
static engram_status await_quiet(const engram_desk_turn *t, engram_error *err)
{
    engram_desk *desk = t->desk;
    for (;;) {
        engram_status st = engram_slots_look(t, SIZE_MAX, err);
        bool is_busy = false;
        for (size_t i = 0; i < desk->n_slots; i++) is_busy |= desk->slots[i].is_busy;
        if (st == ENGRAM_OK && !is_busy) desk->busy_since_ms = 0;
        if (st != ENGRAM_OK || !is_busy) return st;
        if (desk->busy_since_ms == 0) desk->busy_since_ms = engram_now_ms();
        if (engram_now_ms() > desk->busy_since_ms + BUSY_PATIENCE_MS)
            return engram_fail(err, ENGRAM_ERR_CONFLICT,
                               "the server has yet to be idle for a probe");
        st = engram_turn_pause(t, PAUSE_MS, err);
        if (st != ENGRAM_OK) return st;
    }
}

static engram_status read_probe(const engram_desk_turn *t, const engram_digest *weights,
                                engram_error *err)
{
    engram_office *office = t->office;
    engram_spool_name name;
    engram_mapping file = {0};
    engram_status st = engram_save_to_file(t, 0, &name, &(size_t){0}, err);
    if (st != ENGRAM_OK) return st;
    st = engram_spool_map(&office->spool, &name, &file, err);
    if (st == ENGRAM_ERR_NOT_FOUND)
        st = engram_fail(
            err, ENGRAM_ERR_INVALID,
            "the server saved %s, but not in %s: give its --slot-save-path as --slot-dir",
            name.text, office->spool.path);
    if (st == ENGRAM_OK) st = engram_form_learn(&t->desk->form, weights, file, err);
    if (st == ENGRAM_OK && !t->desk->form.is_known)
        engram_ledger_warn(&office->ledger, ENGRAM_ON_DIALECT,
                           "the server's slot files have a layout unknown to Engram, so each is "
                           "stored whole");
    engram_file_unmap(&file);
    engram_spool_remove(&office->spool, &name);
    return st;
}

static engram_status probe(const engram_desk_turn *t, const engram_digest *weights,
                           engram_error *err)
{
    engram_desk *desk = t->desk;
    engram_buffer tokens = {0};
    engram_counts counts;
    size_t n_left = 1;
    json_t *text = json_string(probe_text);
    engram_status st = engram_upstream_tokenise(&t->up, text, &tokens, err);
    json_decref(text);
    if (st == ENGRAM_OK)
        st = engram_upstream_prefill(&t->up, 0, engram_run_of(&tokens), true, &counts, err);
    if (st == ENGRAM_OK) engram_learn_speed(desk, &counts);
    if (st == ENGRAM_OK) st = read_probe(t, weights, err);

    /* Does a task in one slot empty another? */
    if (st == ENGRAM_OK && desk->n_slots > 1) {
        st = engram_upstream_prefill(&t->up, 1, (engram_run){tokens.data, 1}, true, &counts, err);
        if (st == ENGRAM_OK) st = engram_slot_erase(t, 1, err);
    }
    if (st == ENGRAM_OK) st = engram_upstream_act(&t->up, 0, "erase", NULL, &n_left, err);
    desk->empties_idle_slots = n_left == 0;
    engram_buffer_free(&tokens);
    return st;
}

typedef struct {
    engram_spool_name name;
    size_t n_tokens;
} keepsake;

/* The server may have been at work before the proxy came. With adapters, there is no telling whose
 * KV that left. */
static engram_status probe_in_empty_slots(const engram_desk_turn *t, const engram_digest *weights,
                                          engram_error *err)
{
    engram_desk *desk = t->desk;
    size_t n = desk->n_slots;
    keepsake *kept = calloc(n + 1, sizeof *kept);
    engram_status st = kept ? ENGRAM_OK : engram_fail_nomem(err);
    for (size_t i = 0; st == ENGRAM_OK && i < n; i++) {
        if (desk->slots[i].task >= 0 && !desk->has_adapters)
            st = engram_save_to_file(t, i, &kept[i].name, &kept[i].n_tokens, err);
        if (st == ENGRAM_OK) st = engram_slot_erase(t, i, err);
    }
    if (st == ENGRAM_OK) st = probe(t, weights, err);
    if (st == ENGRAM_OK) st = engram_desk_verify(t, err);

    for (size_t i = 0; kept && i < n; i++) {
        if (kept[i].n_tokens == 0) continue;
        if (st != ENGRAM_OK || !desk->form.is_known) {
            engram_spool_remove(&t->office->spool, &kept[i].name);
            continue;
        }
        /* One that cannot be read, as with an image in it, was of no use. */
        engram_save_file(t, i, &kept[i].name, kept[i].n_tokens, ENGRAM_TURN, NULL, NULL);
        engram_slot_forget(&desk->slots[i]);
    }
    free(kept);
    return st;
}

engram_status engram_survey(const engram_desk_turn *t, engram_error *err)
{
    engram_desk *desk = t->desk;
    engram_signature signature;
    engram_digest weights;
    json_t *props = NULL;
    engram_desk_reset(desk);
    engram_status st = engram_sign(&t->up, &signature, &props, err);
    if (st == ENGRAM_OK && !engram_digest_equal(&signature.name, &desk->name))
        st = engram_fail(err, ENGRAM_ERR_CONFLICT, "the server's model changed meanwhile");
    if (st == ENGRAM_OK) desk->instance = signature.instance;
    if (st == ENGRAM_OK) st = check_flag(t, err);
    if (st == ENGRAM_OK) st = make_views(desk, props, err);
    if (st == ENGRAM_OK) st = name_weights(t, props, &weights, err);
    if (st == ENGRAM_OK) st = await_quiet(t, err);
    if (st == ENGRAM_OK) st = probe_in_empty_slots(t, &weights, err);
    if (st == ENGRAM_OK) st = engram_slots_look(t, SIZE_MAX, err);
    desk->is_surveyed = st == ENGRAM_OK;
    json_decref(props);
    return st;
}
