#include "recall/shelf.h"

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

    engram_shelf_free(shelf);
    st = engram_store_list_passages(store, scope, sketcher->reader, &shelf->passages, err);
    size_t mean = 0;
    if (st == ENGRAM_OK) st = engram_store_mean_tokens(store, sketcher->reader, &mean, err);
    if (st != ENGRAM_OK) return st;
    const engram_listed_passage *passages = shelf->passages.data;
    for (size_t i = 0; i < engram_shelf_count(shelf); i++) shelf->n_read += passages[i].read;
    shelf->n_tokens = shelf->n_read * mean;
    shelf->contents = contents;
    return ENGRAM_OK;
}

static void empty_rack(engram_rack *rack)
{
    engram_token_index_free(&rack->index);
    engram_buffer_free(&rack->ids);
    engram_buffer_free(&rack->damaged);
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
    if (shelf->whole && !wanted) return ENGRAM_OK;
    empty_rack(&shelf->keys);
    empty_rack(&shelf->values);
    shelf->keys.index = engram_keys_index(sketcher->profile);
    if (sketcher->lens_reader) shelf->values.index = engram_values_index(sketcher->lens);

    const engram_listed_passage *passages = shelf->passages.data;
    engram_buffer ids = {0};
    for (size_t i = 0; i < engram_shelf_count(shelf); i++)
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
    shelf->whole = st == ENGRAM_OK && !wanted;
    return st;
}

void engram_shelf_free(engram_shelf *shelf)
{
    engram_buffer_free(&shelf->passages);
    empty_rack(&shelf->keys);
    empty_rack(&shelf->values);
    *shelf = (engram_shelf){0};
}
