/* A vault in S3. */
#include "store/cold_vault.h"

#include "net/s3.h"

#include <stdlib.h>

typedef struct {
    engram_vault vault;
    engram_s3 *client;
} bucket;

static engram_s3 *client_of(engram_vault *vault)
{
    engram_s3 *client = ((bucket *)vault)->client;
    engram_s3_hurry(client, vault->pace == ENGRAM_HURRIED);
    return client;
}

static engram_status put(engram_vault *vault, const char *name, const void *bytes, size_t n,
                         engram_error *err)
{
    return engram_s3_put(client_of(vault), name, bytes, n, err);
}

static engram_status get(engram_vault *vault, const char *name, size_t expected, engram_buffer *out,
                         engram_error *err)
{
    return engram_s3_get(client_of(vault), name, expected, out, err);
}

static engram_status discard(engram_vault *vault, const char *name, engram_error *err)
{
    return engram_s3_remove(client_of(vault), name, err);
}

static engram_status list(engram_vault *vault, const char *folder, engram_object_fn *visit,
                          void *user, engram_error *err)
{
    return engram_s3_list(client_of(vault), folder, visit, user, err);
}

static void release(engram_vault *vault)
{
    engram_s3_close(((bucket *)vault)->client);
    free(vault);
}

engram_status engram_vault_open_s3(const char *name, const engram_observer *observer,
                                   engram_vault **out, engram_error *err)
{
    static const engram_vault_ops ops = {
        .put = put, .get = get, .remove = discard, .list = list, .close = release};
    *out = NULL;
    bucket *b = calloc(1, sizeof *b);
    if (!b) return engram_fail_nomem(err);
    b->vault.ops = &ops;
    engram_status st = engram_s3_open(name, observer, &b->client, err);
    if (st == ENGRAM_OK)
        *out = &b->vault;
    else
        free(b);
    return st;
}
