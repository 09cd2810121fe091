#include "vec/index/snapshot.h"

#include "base/number.h"

static size_t count_coder_floats(const engram_coder *coder)
{
    return coder->padded + (coder->spreads ? coder->padded / ENGRAM_SPREAD_GROUP : 0);
}

/* ---- Writing -------------------------------------------------------------------------------- */

static void put_matrix(engram_writer *w, const engram_matrix *matrix)
{
    engram_record_put_u64(w, matrix->n_rows);
    engram_record_put_array(w, matrix->scales, matrix->n_rows * sizeof *matrix->scales);
    engram_record_put_array(w, matrix->entries.data,
                            engram_matrix_size(matrix->n_rows, matrix->dim));
}

static void put_guide(engram_writer *w, const engram_guide *guide)
{
    put_matrix(w, &guide->lead.projection);
    engram_record_put(w, &guide->lead.gain, sizeof guide->lead.gain);
    engram_record_put(w, &guide->lead.margin, sizeof guide->lead.margin);

    const engram_lists *lists = &guide->lists;
    size_t n = lists->centroids.n_rows;
    put_matrix(w, &lists->centroids);
    if (n > 0) {
        engram_record_put_u64(w, lists->n_probes);
        engram_record_put(w, lists->offsets, n * sizeof *lists->offsets);
        engram_record_put(w, lists->sizes, n * sizeof *lists->sizes);
        engram_record_put(w, lists->starts, (n + 1) * sizeof *lists->starts);
    }

    const engram_graph *graph = &guide->graph;
    engram_record_put_u64(w, graph->n_layers);
    engram_record_put(w, graph->sizes, graph->n_layers * sizeof *graph->sizes);
    engram_record_put_array(w, graph->links.data,
                            engram_graph_below(graph, graph->n_layers) * sizeof(uint32_t));
}

engram_status engram_snapshot_write(const engram_vec *index, engram_writer *w, engram_commit *out)
{
    const engram_contents *contents = &index->contents;
    engram_record_put(w, &index->settings, sizeof index->settings);
    engram_record_put_u64(w, index->next_id);
    engram_record_put_u64(w, contents->n_fitted);
    engram_record_put_u64(w, contents->n_changes);
    engram_record_put(w, index->coder.centre, count_coder_floats(&index->coder) * sizeof(float));

    const engram_early *early = &index->early;
    engram_record_put_u64(w, early->n_centred);
    engram_record_put_u64(w, engram_early_batch(early).n);
    engram_record_put(w, early->ids.data, early->ids.size);
    engram_record_put(w, early->vectors.data, early->vectors.size);

    put_guide(w, &contents->guide);
    return engram_record_finish(w, engram_contents_table(contents), &index->originals, out);
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* Each of these returns false if out of memory, and leaves other failures in the reader. */

static bool take_early(engram_reader *r, size_t dim, engram_early *early)
{
    early->n_centred = engram_read_u64(r);
    uint64_t n = engram_read_u64(r);
    const uint8_t *ids = engram_take(r, n, sizeof(uint64_t));
    const uint8_t *vectors = engram_take(r, n, dim * sizeof(float));
    if (n >= (engram_early_is_over(early) ? 1 : ENGRAM_SETTLED)) r->failed = true;
    if (r->failed) return true;
    engram_buffer_put(&early->ids, ids, n * sizeof(uint64_t));
    engram_buffer_put(&early->vectors, vectors, n * dim * sizeof(float));
    return !early->ids.failed && !early->vectors.failed;
}

static bool take_matrix(engram_record *record, size_t max_rows, size_t dim, engram_matrix *matrix)
{
    uint64_t n = engram_read_u64(&record->body);
    if (n > max_rows) record->body.failed = true;
    const float *scales = engram_record_take_array(record, n, sizeof *scales);
    const uint8_t *entries = engram_record_take_array(record, n, engram_matrix_size(1, dim));
    return record->body.failed || engram_matrix_load(matrix, n, dim, entries, scales);
}

static bool take_lists(engram_record *record, size_t dim, engram_lists *lists)
{
    engram_reader *r = &record->body;
    if (!take_matrix(record, ENGRAM_MAX_LISTS, dim, &lists->centroids)) return false;
    size_t n = lists->centroids.n_rows;
    if (n == 0) return true;
    if (!engram_lists_allocate(lists)) return false;

    lists->n_probes = engram_read_u64(r);
    engram_read_bytes(r, lists->offsets, n * sizeof *lists->offsets);
    engram_read_bytes(r, lists->sizes, n * sizeof *lists->sizes);
    engram_read_bytes(r, lists->starts, (n + 1) * sizeof *lists->starts);
    if (lists->n_probes == 0 || lists->n_probes > n || lists->starts[0] != 0) r->failed = true;
    for (size_t i = 0; i < n; i++)
        if (lists->starts[i] > lists->starts[i + 1]) r->failed = true;
    return true;
}

static bool links_stay_in_layer(const engram_graph *graph, size_t layer)
{
    const uint32_t *links = engram_graph_links(graph, layer, 0);
    uint32_t size = graph->sizes[layer];
    bool stray = size == 0 || (layer > 0 && size > graph->sizes[layer - 1]);
    for (size_t i = 0, n = size * engram_graph_width(graph, layer); i < n; i++)
        stray |= (links[i] >= size) & (links[i] != ENGRAM_NO_ROW);
    return !stray;
}

static void take_graph(engram_record *record, size_t n_links, engram_graph *graph)
{
    engram_reader *r = &record->body;
    uint64_t n_layers = engram_read_u64(r);
    if (n_layers > ENGRAM_MAX_GRAPH_LAYERS) r->failed = true;
    if (r->failed) return;

    *graph = (engram_graph){n_layers > 0 ? n_links : 0, n_layers};
    engram_read_bytes(r, graph->sizes, n_layers * sizeof *graph->sizes);
    graph->links.data = (void *)engram_record_take_array(
        record, engram_graph_below(graph, n_layers), sizeof(uint32_t));
    for (size_t layer = 0; layer < n_layers && !r->failed; layer++)
        r->failed = !links_stay_in_layer(graph, layer);
}

static bool take_guide(engram_record *record, const engram_vec *index, engram_guide *guide)
{
    size_t dim = index->coder.padded;
    if (!take_matrix(record, engram_min(dim, ENGRAM_MAX_COMPONENTS), dim, &guide->lead.projection))
        return false;
    guide->lead.gain = engram_read_f32(&record->body);
    guide->lead.margin = engram_read_f32(&record->body);
    if (!take_lists(record, dim, &guide->lists)) return false;
    take_graph(record, index->settings.n_links, &guide->graph);
    return true;
}

/* Early rows are the table's rows, in any order. */
static bool early_rows_agree(const engram_early *early, const engram_table *table)
{
    engram_batch kept = engram_early_batch(early);
    if (engram_early_is_over(early)) return true;
    if (kept.n != table->n_rows) return false;
    for (size_t row = 0; row < kept.n; row++) {
        size_t i = 0;
        while (i < kept.n && kept.ids[i] != engram_table_id(table, row)) i++;
        if (i == kept.n) return false;
    }
    return true;
}

static bool guide_agrees(const engram_vec *index, size_t n_rows)
{
    const engram_guide *guide = &index->contents.guide;
    size_t n_components = guide->lead.projection.n_rows, n_lists = guide->lists.centroids.n_rows;
    if (index->settings.method == ENGRAM_VEC_HNSW)
        return guide->graph.sizes[0] == n_rows && n_components + n_lists == 0;
    return guide->graph.n_layers == 0 && n_components % ENGRAM_VEC_PADDING == 0 &&
           (n_lists == 0 || guide->lists.starts[n_lists] == n_rows) &&
           (n_rows > 0 || n_components + n_lists == 0);
}

static bool take_all(engram_vec *index, engram_record *record, engram_table *base)
{
    engram_reader *r = &record->body;
    engram_contents *contents = &index->contents;
    index->next_id = engram_read_u64(r);
    contents->n_fitted = engram_read_u64(r);
    contents->n_changes = engram_read_u64(r);
    engram_originals_init(&index->originals, &index->settings);
    if (!engram_coder_init(&index->coder, &index->settings)) return false;
    engram_read_bytes(r, index->coder.centre, count_coder_floats(&index->coder) * sizeof(float));
    if (!take_early(r, index->coder.dim, &index->early) ||
        !take_guide(record, index, &contents->guide))
        return false;

    base->shape = engram_guide_shape(&contents->guide, engram_contents_shape(&index->settings),
                                     contents->guide.graph.n_layers > 0);
    return engram_record_take_table(record, index->originals.size, base);
}

engram_status engram_snapshot_read(engram_vec *index, engram_record *record, uint32_t max_dim,
                                   engram_error *err)
{
    engram_read_bytes(&record->body, &index->settings, sizeof index->settings);
    engram_status st = engram_settings_check(&index->settings, max_dim, err);
    if (st != ENGRAM_OK) return st;

    engram_table base = {0};
    if (!take_all(index, record, &base))
        st = engram_fail_nomem(err);
    else if (record->body.failed || !early_rows_agree(&index->early, &base) ||
             !guide_agrees(index, base.n_rows))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "its parts do not fit together");
    if (st == ENGRAM_OK) return engram_rows_init(&index->contents.rows, base, err);
    engram_table_free(&base);
    return st;
}
