#include "model/fetch/pull.h"

#include "model/fetch/cache.h"
#include "model/fetch/checkpoint.h"
#include "model/fetch/choose.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    engram_hub *hub;
    const engram_observer *observer;
    engram_model_name name;  /* with the quantisation filled in */
    engram_gguf_choice gguf; /* `first` is NULL if the model must be converted */
    bool is_default;         /* the bare name leads to the same choice */
    engram_cache_slot slot;
} pull;

static engram_status choose_conversion(pull *p, const char *asked, engram_error *err)
{
    const char *usual = NULL;
    engram_status st = engram_checkpoint_default_quant(p->hub, &usual, err);
    if (st != ENGRAM_OK) return st;
    snprintf(p->name.quant, sizeof p->name.quant, "%s", *asked ? asked : usual);
    p->is_default = strcmp(usual, p->name.quant) == 0;
    return ENGRAM_OK;
}

static engram_status choose(pull *p, const char *asked, engram_error *err)
{
    const engram_listing *listing = engram_hub_listing(p->hub);
    engram_status st = engram_gguf_choose(listing, asked, &p->gguf, err);
    if (st != ENGRAM_OK) return st;
    if (!p->gguf.first) return choose_conversion(p, asked, err);
    snprintf(p->name.quant, sizeof p->name.quant, "%s", p->gguf.quant);

    engram_gguf_choice usual;
    p->is_default = engram_gguf_choose(listing, "", &usual, NULL) == ENGRAM_OK &&
                    strcmp(usual.quant, p->name.quant) == 0;
    return ENGRAM_OK;
}

static engram_status download_parts(const pull *p, char **paths, engram_error *err)
{
    const engram_listing *listing = engram_hub_listing(p->hub);
    const engram_hub_file *file = NULL;
    unsigned n_parts = p->gguf.name.n_parts;
    engram_status st = ENGRAM_OK;
    /* A missing part should come to light before the others have been downloaded. */
    for (unsigned i = 0; st == ENGRAM_OK && i < n_parts; i++)
        st = engram_gguf_part(listing, &p->gguf, i + 1, &file, err);

    for (unsigned i = 0; st == ENGRAM_OK && i < n_parts; i++) {
        st = engram_gguf_part(listing, &p->gguf, i + 1, &file, err);
        if (st == ENGRAM_OK)
            st = engram_hub_download(p->hub, file, p->slot.partial, &paths[i], err);
        if (st != ENGRAM_OK) break;
        st = engram_gguf_check(paths[i], file->path, err);
        if (st == ENGRAM_ERR_INVALID) unlink(paths[i]);
    }
    return st;
}

static engram_status fetch_gguf(const pull *p, engram_error *err)
{
    unsigned n_parts = p->gguf.name.n_parts;
    char **paths = calloc(n_parts, sizeof *paths);
    if (!paths) return engram_fail_nomem(err);
    engram_status st = download_parts(p, paths, err);
    if (st == ENGRAM_OK) st = engram_cache_publish(&p->slot, paths, n_parts, err);
    for (unsigned i = 0; i < n_parts; i++) free(paths[i]);
    free(paths);
    return st;
}

static engram_status fetch_checkpoint(const pull *p, engram_error *err)
{
    char *path = engram_format("%s/converted", p->slot.partial);
    if (!path) return engram_fail_nomem(err);
    engram_status st =
        engram_checkpoint_convert(p->hub, &p->name, p->slot.partial, path, p->observer, err);
    if (st == ENGRAM_OK) st = engram_cache_publish(&p->slot, &path, 1, err);
    free(path);
    return st;
}

static engram_status fill_slot(const pull *p, engram_error *err)
{
    char *found = NULL; /* another process may have done the work while this one waited */
    engram_status st = engram_cache_find(&p->name, &found, err);
    if (st == ENGRAM_OK && !found)
        st = p->gguf.first ? fetch_gguf(p, err) : fetch_checkpoint(p, err);
    if (st == ENGRAM_OK && p->is_default) st = engram_cache_offer_default(&p->slot, err);
    free(found);
    return st;
}

engram_status engram_model_pull(const engram_model_name *name, const engram_observer *observer,
                                engram_error *err)
{
    pull p = {.observer = observer, .name = *name};
    engram_status st = engram_hub_open(name->repo, observer, &p.hub, err);
    if (st == ENGRAM_OK) st = choose(&p, name->quant, err);
    if (st == ENGRAM_OK) {
        st = engram_cache_claim(&p.name, observer, &p.slot, err);
        if (st == ENGRAM_OK) st = fill_slot(&p, err);
        engram_cache_release(&p.slot);
    }
    engram_hub_close(p.hub);
    return st;
}
