#include "recall/shelf.h"

static engram_status shelve(int64_t passage, const engram_digest *digest, const void *keys,
                            size_t size, void *user, engram_error *err)
{
    engram_shelf *shelf = user;
    engram_status st =
        keys ? engram_key_index_add(&shelf->index, digest, keys, size, err) : ENGRAM_OK;
    if (st == ENGRAM_ERR_CORRUPT)
        engram_buffer_put(&shelf->damaged, digest, sizeof *digest);
    else if (st != ENGRAM_OK)
        return st;
    engram_shelved entry = {passage, keys && st == ENGRAM_OK};
    engram_buffer_put(&shelf->passages, &entry, sizeof entry);
    return engram_buffer_status(&shelf->passages, err);
}

engram_status engram_shelf_stock(engram_shelf *shelf, engram_store *store,
                                 const engram_scope *scope, int64_t reader,
                                 const engram_profile *profile, bool *loaded, engram_error *err)
{
    engram_digest contents;
    engram_status st = engram_name_contents(store, scope, &profile->name, &contents, err);
    *loaded = !engram_digest_equal(&contents, &shelf->contents);
    if (st != ENGRAM_OK || !*loaded) return st;

    engram_shelf_free(shelf);
    engram_key_index_init(&shelf->index, profile);
    st = engram_store_each_keys(store, scope, reader, shelve, shelf, err);
    if (st == ENGRAM_OK)
        shelf->contents = contents;
    else
        engram_shelf_free(shelf);
    return st;
}

void engram_shelf_free(engram_shelf *shelf)
{
    engram_buffer_free(&shelf->passages);
    engram_buffer_free(&shelf->damaged);
    engram_key_index_free(&shelf->index);
    *shelf = (engram_shelf){0};
}
