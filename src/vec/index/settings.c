#include "vec/index/settings.h"

/* Beyond the greater, a dot product of bytes could overflow 32 bits. */
enum { NEW_MAX_DIM = 1 << 16, GREATEST_MAX_DIM = 1 << 17 };

static engram_status check_dim(size_t dim, uint32_t max_dim, engram_error *err)
{
    uint32_t limit = max_dim ? max_dim : GREATEST_MAX_DIM;
    if (limit > GREATEST_MAX_DIM)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "the limit on dimensions cannot be above %d",
                           GREATEST_MAX_DIM);
    if (dim == 0) return engram_fail(err, ENGRAM_ERR_INVALID, "vectors need at least 1 dimension");
    if (dim > limit)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "%zu dimensions are more than the limit of %u",
                           dim, limit);
    return ENGRAM_OK;
}

engram_status engram_settings_check(const engram_settings *s, uint32_t max_dim, engram_error *err)
{
    const struct {
        const char *name;
        uint32_t value, least, most;
    } ranges[] = {
        {"metric", s->metric, 0, ENGRAM_VEC_L2},
        {"method", s->method, 0, ENGRAM_VEC_HNSW},
        {"lane", s->lane, 0, ENGRAM_VEC_FH16},
        {"kind of reranking", s->rerank, 0, ENGRAM_VEC_RERANK_FLOAT},
        {"number of lists", s->n_lists, 0, ENGRAM_MAX_LISTS},
        {"number of links", s->n_links, 2, ENGRAM_MAX_LINKS},
        {"breadth of building", s->ef_build, 1, ENGRAM_MAX_BREADTH},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(ranges); i++)
        if (ranges[i].value < ranges[i].least || ranges[i].value > ranges[i].most)
            return engram_fail(err, ENGRAM_ERR_INVALID, "the %s must be from %u to %u, not %u",
                               ranges[i].name, ranges[i].least, ranges[i].most, ranges[i].value);
    if (s->bits != 1 && s->bits != 2 && s->bits != 4)
        return engram_fail(err, ENGRAM_ERR_INVALID, "the bits must be 1, 2 or 4, not %u", s->bits);
    return check_dim(s->dim, max_dim, err);
}

engram_status engram_settings_take(size_t dim, const engram_vec_options *o, engram_settings *out,
                                   engram_error *err)
{
    *out = (engram_settings){
        .dim = (uint32_t)dim,
        .bits = o->bits ? o->bits : 4,
        .metric = o->metric,
        .method = o->method,
        .lane = o->lane,
        .rerank = o->rerank,
        .n_lists = o->n_lists,
        .n_links = o->n_links ? o->n_links : 32,
        .ef_build = o->ef_build ? o->ef_build : 100,
        .seed = o->seed ? o->seed : 42,
    };
    engram_status st = check_dim(dim, o->max_dim ? o->max_dim : NEW_MAX_DIM, err);
    return st == ENGRAM_OK ? engram_settings_check(out, o->max_dim, err) : st;
}

engram_status engram_settings_match(const engram_settings *settings, size_t dim, engram_error *err)
{
    if (dim == settings->dim) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID, "the vectors have %zu dimensions, and the index %u",
                       dim, settings->dim);
}
