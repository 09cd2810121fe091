/* Making a slot file of what was found. */
#include "memory/depot_internal.h"

#include "base/number.h"
#include "base/parallel.h"
#include "kv/slice.h"
#include "store/kv.h"

#include <stdlib.h>

typedef struct {
    engram_mapping stored;
    engram_reader file; /* if it is a whole one */
    engram_error error;
} fetched;

typedef struct {
    const engram_form *form;
    const engram_share *parts; /* those of one bank lie together */
    size_t n;
    fetched *items;
    engram_bank *banks;
} haul;

static engram_status open_slice(const haul *h, size_t i, engram_error *err)
{
    const engram_share *part = &h->parts[i];
    const engram_mapping *stored = &h->items[i].stored;
    engram_bank *bank = &h->banks[i];
    engram_status st = engram_slice_open(&part->key, stored->bytes, stored->size, bank, err);
    if (st != ENGRAM_OK) return st;
    bool fits = part->bank == ENGRAM_FULL
                    ? bank->first_position == part->first && engram_bank_end(bank) >= part->end
                    : engram_bank_end(bank) == part->end;
    if (!fits || !engram_bank_shape_equal(&bank->shape, &h->form->shapes[part->bank]))
        return engram_fail(err, ENGRAM_ERR_CORRUPT, "stored KV: malformed");
    bank->n_tokens = part->end - bank->first_position; /* the rest is another prompt's */
    return ENGRAM_OK;
}

static bool open_part(void *user, size_t i)
{
    const haul *h = user;
    fetched *item = &h->items[i];
    if (item->error.code != ENGRAM_OK) return true;
    item->error.code =
        h->parts[i].bank == ENGRAM_WHOLE_FILE
            ? engram_seal_open(item->stored.bytes, item->stored.size, &engram_whole_file_kind,
                               &h->parts[i].key, &item->file, &item->error)
            : open_slice(h, i, &item->error);
    return true;
}

static engram_status gather(engram_depot *depot, haul *h, engram_found *found, engram_error *err)
{
    pthread_mutex_lock(&depot->lock);
    for (size_t i = 0; i < h->n; i++)
        h->items[i].error.code = engram_store_get_kv(
            depot->reader, &h->parts[i].key, &h->items[i].stored, &(double){0}, &h->items[i].error);
    pthread_mutex_unlock(&depot->lock);
    engram_parallel(depot->n_threads, h->n, open_part, h);

    engram_status st = ENGRAM_OK;
    pthread_mutex_lock(&depot->lock);
    for (size_t i = 0; i < h->n; i++) {
        const engram_error *error = &h->items[i].error;
        if (error->code == ENGRAM_OK) continue;
        if (error->code == ENGRAM_ERR_CORRUPT)
            engram_buffer_put(&depot->damaged, &h->parts[i], sizeof *h->parts);
        found->n_tokens = engram_min(found->n_tokens, h->parts[i].first);
        st = engram_fail(err, error->code, "%s", error->message);
    }
    if (st == ENGRAM_OK) engram_buffer_put(&depot->used, h->parts, h->n * sizeof *h->parts);
    pthread_mutex_unlock(&depot->lock);
    return st;
}

static engram_status write_file(const haul *h, const engram_token *tokens, int fd, const char *name,
                                engram_error *err)
{
    const engram_reader *whole = &h->items->file;
    if (!h->form->is_known) return engram_fd_write(fd, name, whole->next, whole->left, err);
    engram_slices slices = {0};
    for (size_t i = 0; i < h->n; i++)
        if (slices.n[h->parts[i].bank]++ == 0) slices.slices[h->parts[i].bank] = &h->banks[i];
    return engram_slot_write(fd, name, &h->form->style, tokens, &slices, err);
}

engram_status engram_depot_fetch(engram_depot *depot, const engram_form *form,
                                 const engram_token *tokens, engram_found *found, int fd,
                                 const char *name, engram_error *err)
{
    size_t n = engram_n_shares(&found->parts);
    haul h = {form, found->parts.data, n, calloc(n, sizeof *h.items), calloc(n, sizeof *h.banks)};
    engram_status st = h.items && h.banks ? gather(depot, &h, found, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = write_file(&h, tokens, fd, name, err);
    for (size_t i = 0; h.items && i < n; i++) engram_file_unmap(&h.items[i].stored);
    free(h.items);
    free(h.banks);
    return st;
}
