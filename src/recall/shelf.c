#include "recall/shelf.h"

static void empty_rack(engram_rack *rack)
{
    engram_token_index_free(&rack->index);
    engram_buffer_free(&rack->ids);
    engram_buffer_free(&rack->damaged);
}

/* How many of the first passages of a new list need no fetching: none, if any that is on the racks
 * has changed, or was there only in part. */
static size_t count_racked(const engram_shelf *shelf, const engram_buffer *list, bool has_lens)
{
    const engram_listed_passage *then = shelf->passages.data, *now = list->data;
    size_t n = shelf->n_racked, n_read = 0;
    while (n > 0 && !then[n - 1].read) n--;
    if (n > list->size / sizeof *now) return 0;
    for (size_t i = 0; i < n; i++) {
        if (now[i].id != then[i].id || now[i].mark != then[i].mark || now[i].read != then[i].read)
            return 0;
        n_read += now[i].read;
    }
    bool complete = shelf->keys.index.n_passages == n_read &&
                    (!has_lens || shelf->values.index.n_passages == n_read);
    return complete ? n : 0;
}

engram_status engram_shelf_stock(engram_shelf *shelf, engram_store *store,
                                 const engram_scope *scope, const engram_sketcher *sketcher,
                                 bool *loaded, engram_error *err)
{
    engram_digest maker = sketcher->profile->name, contents;
    if (sketcher->lens_reader)
        maker = engram_digest_chain(&maker, &sketcher->lens->name, sizeof maker);
    engram_status st = engram_name_contents(store, scope, &maker, &contents, err);
    *loaded = !engram_digest_equal(&contents, &shelf->contents);
    if (st != ENGRAM_OK || !*loaded) return st;

    engram_shelf next = {.maker = maker, .contents = contents};
    size_t mean = 0;
    st = engram_store_list_passages(store, scope, sketcher->reader, &next.passages, err);
    if (st == ENGRAM_OK) st = engram_store_mean_tokens(store, sketcher->reader, &mean, err);
    if (st != ENGRAM_OK) {
        engram_shelf_free(&next);
        return st;
    }
    const engram_listed_passage *passages = next.passages.data;
    for (size_t i = 0; i < engram_shelf_count(&next); i++) next.n_read += passages[i].read;
    next.n_tokens = next.n_read * mean;
    if (engram_digest_equal(&maker, &shelf->maker))
        next.n_racked = count_racked(shelf, &next.passages, sketcher->lens_reader != 0);
    if (next.n_racked > 0) {
        next.keys = shelf->keys;
        next.values = shelf->values;
        shelf->keys = shelf->values = (engram_rack){0};
    }
    engram_shelf_free(shelf);
    *shelf = next;
    return ENGRAM_OK;
}

static engram_status put_on_rack(int64_t passage, const engram_digest *digest, const void *codes,
                                 size_t size, void *user, engram_error *err)
{
    engram_rack *rack = user;
    engram_status st = engram_token_index_add(&rack->index, digest, codes, size, err);
    if (st == ENGRAM_ERR_CORRUPT)
        engram_buffer_put(&rack->damaged, digest, sizeof *digest);
    else if (st == ENGRAM_OK)
        engram_buffer_put(&rack->ids, &passage, sizeof passage);
    else
        return st;
    return rack->ids.failed || rack->damaged.failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

engram_status engram_shelf_fetch(engram_shelf *shelf, engram_store *store,
                                 const engram_sketcher *sketcher, const bool *wanted,
                                 engram_error *err)
{
    size_t first = wanted ? 0 : shelf->n_racked;
    if (first == engram_shelf_count(shelf)) return ENGRAM_OK;
    if (first == 0) {
        empty_rack(&shelf->keys);
        empty_rack(&shelf->values);
        shelf->keys.index = engram_keys_index(sketcher->profile);
        if (sketcher->lens_reader) shelf->values.index = engram_values_index(sketcher->lens);
    }

    const engram_listed_passage *passages = shelf->passages.data;
    engram_buffer ids = {0};
    for (size_t i = first; i < engram_shelf_count(shelf); i++)
        if (passages[i].read && (!wanted || wanted[i]))
            engram_buffer_put(&ids, &passages[i].id, sizeof passages[i].id);
    size_t n = ids.size / sizeof(int64_t);
    engram_status st = engram_buffer_status(&ids, err);
    if (st == ENGRAM_OK)
        st = engram_store_get_keys_of(store, ids.data, n, sketcher->reader, put_on_rack,
                                      &shelf->keys, err);
    if (st == ENGRAM_OK && sketcher->lens_reader)
        st = engram_store_get_keys_of(store, ids.data, n, sketcher->lens_reader, put_on_rack,
                                      &shelf->values, err);
    engram_buffer_free(&ids);
    shelf->n_racked = st == ENGRAM_OK && !wanted ? engram_shelf_count(shelf) : 0;
    return st;
}

void engram_shelf_free(engram_shelf *shelf)
{
    engram_buffer_free(&shelf->passages);
    empty_rack(&shelf->keys);
    empty_rack(&shelf->values);
    *shelf = (engram_shelf){0};
}
