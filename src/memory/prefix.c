/* Cutting an image into a prefix's parts, and joining them again. */
#include "memory/prefix.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/parallel.h"
#include "kv/slice.h"
#include "memory/handle.h"

#include <stdlib.h>

size_t engram_prefix_end(const engram_prefix *prefix, size_t chunk)
{
    return engram_min((chunk + 1) * ENGRAM_CHUNK_TOKENS, prefix->tokens.n_tokens);
}

size_t engram_prefix_first(const engram_prefix *prefix, const engram_context *context, size_t chunk,
                           engram_bank_kind kind)
{
    size_t end = engram_prefix_end(prefix, chunk);
    if (kind == ENGRAM_FULL) return chunk * ENGRAM_CHUNK_TOKENS;
    return kind == ENGRAM_WINDOW ? engram_context_window_start(context, end) : end - 1;
}

engram_digest engram_snapshot_key(const engram_digest *chunk, engram_bank_kind kind)
{
    const char *label = kind == ENGRAM_WINDOW ? "window" : "state";
    return engram_digest_chain(chunk, label, strlen(label));
}

/* A part is no use without the chunks before it, so it is dated a little earlier than they are, and
 * is evicted first. */
static void name_parts(engram_prefix *prefix, engram_kv_entry entry)
{
    int64_t now = engram_epoch_us(), n = (int64_t)prefix->n_chunks;
    for (size_t i = 0; i < prefix->n_chunks; i++) {
        size_t first = i * ENGRAM_CHUNK_TOKENS, end = engram_prefix_end(prefix, i);
        entry.key = engram_digest_chain(&entry.key, prefix->tokens.tokens + first,
                                        (end - first) * sizeof(engram_token));
        entry.time = now - (int64_t)i;
        prefix->held.items[engram_prefix_part(i, ENGRAM_FULL)].entry = entry;
        for (engram_bank_kind kind = ENGRAM_WINDOW; kind < ENGRAM_N_BANKS; kind++) {
            engram_kv_entry *snapshot = &prefix->held.items[engram_prefix_part(i, kind)].entry;
            *snapshot = entry;
            snapshot->key = engram_snapshot_key(&entry.key, kind);
            snapshot->time = now - 2 * n + (int64_t)i;
        }
    }
}

engram_status engram_prefix_start(engram_prefix *prefix, const engram_context *context,
                                  engram_run tokens, int64_t document, engram_error *err)
{
    *prefix = (engram_prefix){tokens, engram_groups(tokens.n_tokens, ENGRAM_CHUNK_TOKENS)};
    engram_status st = engram_held_list_init(&prefix->held, prefix->n_chunks * ENGRAM_N_BANKS, err);
    if (st != ENGRAM_OK) return st;
    prefix->banks = calloc(prefix->held.n + 1, sizeof *prefix->banks);
    if (!prefix->banks) return engram_fail_nomem(err);
    engram_digest maker = engram_context_image_maker(context);
    name_parts(prefix, (engram_kv_entry){.key = maker, .maker = maker, .document = document});
    return ENGRAM_OK;
}

void engram_prefix_free(engram_prefix *prefix)
{
    engram_held_list_free(&prefix->held);
    free(prefix->banks);
    *prefix = (engram_prefix){0};
}

engram_status engram_prefix_cut(engram_prefix *prefix, const engram_context *context,
                                const engram_image *image, size_t chunk, engram_bank_kind kind,
                                engram_error *err)
{
    if (!engram_image_has(image, kind)) return ENGRAM_OK;
    const engram_bank *bank = &image->banks[kind];
    size_t first = engram_prefix_first(prefix, context, chunk, kind);
    size_t end = engram_prefix_end(prefix, chunk), part = engram_prefix_part(chunk, kind);
    if (bank->first_position > first || engram_bank_end(bank) < end)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "the KV is of positions %zu to %zu, where %zu to %zu are needed",
                           bank->first_position, engram_bank_end(bank) - 1, first, end - 1);

    engram_held *held = &prefix->held.items[part];
    engram_status st = engram_slice_encode(bank, first, end, &held->entry.key, &held->made, err);
    if (st != ENGRAM_OK) return st;
    return engram_slice_open(&held->entry.key, held->made.data, held->made.size,
                             &prefix->banks[part], err);
}

engram_status engram_prefix_cut_all(engram_prefix *prefix, const engram_context *context,
                                    const engram_image *image, engram_error *err)
{
    engram_status st = ENGRAM_OK;
    for (size_t i = 0; st == ENGRAM_OK && i < prefix->n_chunks; i++)
        st = engram_prefix_cut(prefix, context, image, i, ENGRAM_FULL, err);
    for (engram_bank_kind kind = ENGRAM_WINDOW; st == ENGRAM_OK && kind < ENGRAM_N_BANKS; kind++)
        st = engram_prefix_cut(prefix, context, image, prefix->n_chunks - 1, kind, err);
    return st;
}

typedef struct {
    const engram_bank *parts;
    size_t n_chunks;
    const engram_image *image;
} joining;

static bool join_layer(void *user, size_t layer)
{
    const joining *j = user;
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        const engram_bank *bank = &j->image->banks[kind];
        if (layer >= bank->shape.n_layers) continue;
        for (size_t i = kind == ENGRAM_FULL ? 0 : j->n_chunks - 1; i < j->n_chunks; i++)
            engram_bank_copy(bank, &j->parts[engram_prefix_part(i, kind)], layer);
    }
    return true;
}

engram_status engram_prefix_join(const engram_prefix *prefix, size_t n, engram_dialect dialect,
                                 size_t n_blank, uint32_t n_threads, engram_image *out,
                                 engram_error *err)
{
    size_t n_layers = 0;
    *out = (engram_image){dialect};
    for (engram_bank_kind kind = 0; kind < ENGRAM_N_BANKS; kind++) {
        const engram_bank *last = &prefix->banks[engram_prefix_part(n - 1, kind)];
        engram_bank *bank = &out->banks[kind];
        bank->shape = last->shape;
        bank->first_position = kind == ENGRAM_FULL ? 0 : last->first_position;
        if (kind == ENGRAM_WINDOW)
            bank->first_position -= engram_min(n_blank, last->first_position);
        bank->n_tokens = engram_bank_end(last) - bank->first_position;
        n_layers = engram_max(n_layers, bank->shape.n_layers);
    }
    engram_status st = engram_image_lay_out(out, prefix->tokens.tokens, err);
    if (st != ENGRAM_OK) return st;
    if (n_blank > 0) engram_bank_zero(&out->banks[ENGRAM_WINDOW]);
    engram_parallel(n_threads, n_layers, join_layer, &(joining){prefix->banks, n, out});
    return ENGRAM_OK;
}

engram_status engram_prefix_restore(engram_engine *engine, const engram_prefix *prefix, size_t n,
                                    engram_context *context, engram_error *err)
{
    engram_context_clear(context, 0);
    if (n == 0) return ENGRAM_OK;
    engram_image image;
    engram_status st = engram_prefix_join(prefix, n, engram_context_pattern(context)->dialect, 0,
                                          engine->memory->n_threads, &image, err);
    if (st == ENGRAM_OK) st = engram_context_put(context, &image, err);
    engram_image_free(&image);
    return st;
}
