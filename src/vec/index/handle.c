#include "vec/index/handle.h"

#include "base/number.h"
#include "base/options.h"

#include <stdlib.h>
#include <string.h>

ENGRAM_ENDS_WITH(engram_vec_options, seed);
ENGRAM_ENDS_WITH(engram_vec_add_options, first_row);
ENGRAM_ENDS_WITH(engram_vec_search_options, first_row);
ENGRAM_ENDS_WITH(engram_vec_info, next_id);

engram_status engram_handle_new(const engram_vec_options *given, engram_vec_options *options,
                                engram_vec **out, engram_error *err)
{
    engram_crew crew = {0};
    engram_status st = engram_take_options(options, sizeof *options, given, err);
    if (st == ENGRAM_OK) st = engram_take_threads(options->n_threads, &crew.n_threads, err);
    if (st == ENGRAM_OK) st = engram_vec_kernels_find(options->kernels, &crew.kernels, err);
    if (st != ENGRAM_OK) return st;

    *out = malloc(sizeof **out);
    if (!*out) return engram_fail_nomem(err);
    crew.pool = engram_pool_new(crew.n_threads);
    **out = (engram_vec){
        .crew = crew,
        .writer = PTHREAD_MUTEX_INITIALIZER,
        .turnstile = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_RWLOCK_INITIALIZER,
        .originals = {.file = -1, .spill = -1},
        .home = {.keeps_lock = options->lock, .lock = -1},
    };
    return crew.pool ? ENGRAM_OK : engram_fail_nomem(err);
}

engram_status engram_vec_create(size_t dim, const engram_vec_options *options, engram_vec **out,
                                engram_error *err)
{
    engram_vec *index = NULL;
    engram_vec_options o;
    engram_status st = engram_handle_new(options, &o, &index, err);
    if (st == ENGRAM_OK) st = engram_settings_take(dim, &o, &index->settings, err);
    if (st == ENGRAM_OK && !engram_coder_init(&index->coder, &index->settings))
        st = engram_fail_nomem(err);
    if (st == ENGRAM_OK) {
        engram_originals_init(&index->originals, &index->settings);
        engram_table empty = {engram_contents_shape(&index->settings)};
        st = engram_rows_init(&index->contents.rows, empty, err);
    }
    if (st != ENGRAM_OK) engram_vec_close(index);
    *out = st == ENGRAM_OK ? index : NULL;
    return st;
}

void engram_vec_close(engram_vec *index)
{
    if (!index) return;
    engram_pool_free(index->crew.pool);
    pthread_mutex_destroy(&index->writer);
    pthread_mutex_destroy(&index->turnstile);
    pthread_rwlock_destroy(&index->lock);
    engram_coder_free(&index->coder);
    engram_contents_free(&index->contents);
    engram_originals_free(&index->originals);
    engram_early_free(&index->early);
    engram_home_free(&index->home);
    engram_buffer_free(&index->removed);
    free(index);
}

void engram_handle_read(engram_vec *index)
{
    pthread_mutex_lock(&index->turnstile);
    pthread_rwlock_rdlock(&index->lock);
    pthread_mutex_unlock(&index->turnstile);
}

void engram_handle_write(engram_vec *index)
{
    pthread_mutex_lock(&index->turnstile);
    pthread_rwlock_wrlock(&index->lock);
    pthread_mutex_unlock(&index->turnstile);
}

void engram_handle_unlock(engram_vec *index)
{
    pthread_rwlock_unlock(&index->lock);
}

void engram_handle_replace(engram_vec *index, engram_contents *contents, engram_coder *coder)
{
    engram_contents old = index->contents;
    engram_coder old_coder = index->coder;
    engram_handle_write(index);
    index->contents = *contents;
    if (coder) index->coder = *coder;
    engram_handle_unlock(index);

    index->is_rearranged = true;
    engram_buffer_free(&index->removed);
    engram_contents_free(&old);
    if (coder) engram_coder_free(&old_coder);
}

engram_status engram_handle_tidy(engram_vec *index, engram_error *err)
{
    if (engram_contents_are_tidy(&index->contents, &index->settings)) return ENGRAM_OK;
    engram_contents merged;
    engram_status st =
        engram_contents_merge(&index->contents, &index->settings, &index->crew, &merged, err);
    if (st == ENGRAM_OK) engram_handle_replace(index, &merged, NULL);
    return st;
}

engram_status engram_vec_optimise(engram_vec *index, engram_error *err)
{
    pthread_mutex_lock(&index->writer);
    engram_status st = engram_handle_tidy(index, err);
    pthread_mutex_unlock(&index->writer);
    return st;
}

static size_t count_code_bytes(const engram_vec *index)
{
    const engram_rows *rows = &index->contents.rows;
    const engram_guide *guide = &index->contents.guide;
    size_t n =
        (guide->lead.projection.n_rows + guide->lists.centroids.n_rows) * index->coder.padded +
        engram_graph_below(&guide->graph, guide->graph.n_layers) * sizeof(uint32_t);
    for (engram_column i = 0; i < ENGRAM_N_COLUMNS; i++)
        n += engram_column_size(rows->base.shape, i, rows->base.n_rows) +
             engram_column_size(rows->tail.shape, i, rows->tail.n_rows);
    return n;
}

engram_status engram_vec_describe(engram_vec *index, engram_vec_info *info, engram_error *err)
{
    const engram_settings *settings = &index->settings;
    const engram_guide *guide = &index->contents.guide;
    engram_handle_read(index);
    size_t n_rows = engram_rows_live(&index->contents.rows);
    engram_vec_info ours = {
        .kernels = index->crew.kernels->name,
        .n_rows = n_rows,
        .n_code_bytes = count_code_bytes(index),
        .n_rerank_bytes = n_rows * index->originals.size,
        .dim = settings->dim,
        .bits = settings->bits,
        .seed = settings->seed,
        .metric = settings->metric,
        .lane = settings->lane,
        .rerank = settings->rerank,
        .method = settings->method,
        .in_use = engram_guide_method(guide),
        .n_components = (uint32_t)guide->lead.projection.n_rows,
        .n_lists = (uint32_t)guide->lists.centroids.n_rows,
        .n_probes = (uint32_t)guide->lists.n_probes,
        .n_links = (uint32_t)guide->graph.n_links,
        .next_id = index->next_id,
    };
    engram_handle_unlock(index);
    return engram_give_facts(info, &ours, sizeof ours, err);
}
