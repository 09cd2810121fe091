#include "vec/index/pass.h"

#include "base/number.h"

enum {
    TILE_BYTES = 160 << 10, /* with the sieves, it fits the smallest L2 in use */
    TILE_STEP = 64          /* rows, which the kernels sift at once */
};

/* The rows to show one query before the next, if a row takes so many bytes. */
static size_t tile_rows(const engram_pass *p, size_t n_bytes)
{
    return p->n == 1 ? ENGRAM_MAX_ROWS : engram_pad(TILE_BYTES / (n_bytes + 16), TILE_STEP);
}

/* Shows rows [first, end) of one table to a query. */
static void show(const engram_pass *p, size_t query, size_t first, size_t end)
{
    const engram_seeker *seeker = &p->seekers[query];
    const engram_table *base = &p->request->view.rows->base;
    bool by_lead = first < base->n_rows && base->shape.n_lead_bytes > 0;
    engram_hunt_sift(&p->hunts[query], by_lead ? &seeker->by_lead : &seeker->by_signs, first, end);
}

/* Where a share of n rows starts, at a whole block. */
static size_t boundary(size_t n, size_t share, size_t n_shares)
{
    return engram_min(engram_pad(n * share / n_shares, ENGRAM_VEC_BLOCK), n);
}

static void pass_over(const engram_pass *p, const engram_table *table, size_t first_row)
{
    size_t step = tile_rows(p, engram_table_plane(table).n_bytes);
    size_t end = first_row + boundary(table->n_rows, p->share + 1, p->n_shares);
    for (size_t at = first_row + boundary(table->n_rows, p->share, p->n_shares); at < end;
         at += step)
        for (size_t query = 0; query < p->n; query++)
            show(p, query, at, engram_min(at + step, end));
}

static void probe_lists(const engram_pass *p)
{
    const engram_lists *lists = &p->request->guide->lists;
    const uint32_t *starts = lists->starts;
    for (size_t query = 0; query < p->n; query++) {
        const engram_seeker *seeker = &p->seekers[query];
        for (size_t i = p->share; i < seeker->n_nearest; i += p->n_shares)
            show(p, query, starts[seeker->lists[i].row], starts[seeker->lists[i].row + 1]);
    }
    for (size_t list = p->share; list < lists->centroids.n_rows; list += p->n_shares)
        for (size_t query = 0; query < p->n; query++)
            if (p->seekers[query].reach[list] & ENGRAM_FURTHER)
                show(p, query, starts[list], starts[list + 1]);
}

static void offer_with_copies(const engram_view *view, engram_match match, engram_top *best)
{
    const engram_table *base = &view->rows->base;
    if (engram_table_repeats(base, match.row)) return; /* only a forged file links to a copy */
    for (size_t n = 0; n < best->k && !(match.score < best->floor);) {
        if (!engram_bit(view->hidden, match.row)) {
            engram_top_offer(best, match);
            n++;
        }
        if (++match.row == base->n_rows || !engram_table_repeats(base, match.row)) break;
    }
}

static bool follow_graph(const engram_pass *p)
{
    const engram_search_job *r = p->request;
    engram_tour tour;
    bool ok =
        engram_tour_init(&tour, &r->guide->graph, &r->view.rows->base, r->view.kernels, r->breadth);
    for (size_t query = p->share; ok && query < p->n; query += p->n_shares) {
        engram_tour_descend(&tour, &p->seekers[query].query, r->breadth);
        for (size_t i = 0; i < tour.n; i++)
            offer_with_copies(&r->view, tour.beam[i], &p->hunts[query].best);
    }
    engram_tour_free(&tour);
    return ok;
}

bool engram_pass_run(const engram_pass *p)
{
    const engram_search_job *r = p->request;
    const engram_rows *rows = r->view.rows;
    if (r->exhaustive) {
        size_t n = engram_rows_end(rows), end = boundary(n, p->share + 1, p->n_shares);
        size_t step = tile_rows(p, rows->base.shape.n_bytes * rows->base.shape.bits);
        for (size_t at = boundary(n, p->share, p->n_shares); at < end; at += step)
            for (size_t query = 0; query < p->n; query++)
                engram_hunt_score(&p->hunts[query], at, engram_min(at + step, end));
        return true;
    }

    if (r->n_probes > 0)
        probe_lists(p);
    else if (r->breadth == 0)
        pass_over(p, &rows->base, 0);
    else if (!follow_graph(p))
        return false;
    pass_over(p, &rows->tail, rows->base.n_rows);
    for (size_t query = 0; query < p->n; query++) engram_hunt_finish(&p->hunts[query]);
    return true;
}

size_t engram_pass_size(const engram_search_job *r)
{
    const engram_rows *rows = r->view.rows;
    engram_shape shape = rows->base.shape;
    if (r->exhaustive) return r->view.n_visible * shape.n_bytes * shape.bits;
    size_t base = engram_column_size(shape, ENGRAM_BLOCKS, rows->base.n_rows);
    if (r->n_probes > 0) base = base / r->guide->lists.centroids.n_rows * r->n_probes;
    return base + rows->tail.n_rows * shape.n_bytes;
}
