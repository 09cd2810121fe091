#include "memory/audit.h"

#include "base/number.h"
#include "base/random.h"
#include "model/numbers.h"

#include <math.h>
#include <sys/random.h>
#include <unistd.h>

enum { N_SPOTS = 4, SPOT_TOKENS = 16 };

/* As engram_bank_distance() measures, by which two unrelated rows of one length are about 1.4
 * apart. The rest is room for another build's rounding, which has not been measured. */
#define MAX_DISTANCE 0.3
#define MAX_DISTANCE_AT_4_BITS 0.6

typedef struct {
    engram_context *context;
    const engram_prefix *prefix;
    engram_audit *out;
} audit;

static engram_status compare(const audit *a, const engram_image *ours, size_t part,
                             engram_error *err)
{
    const engram_bank *theirs = &a->prefix->banks[part];
    const engram_type *type = engram_image_type(ours, ENGRAM_KEYS);
    bool coarse = type && type->block_size < type->block;
    double distance = 0;
    if (theirs->n_tokens == 0) return ENGRAM_OK;
    if (!engram_bank_distance(&ours->banks[part % ENGRAM_N_BANKS], theirs, &distance))
        return engram_fail_nomem(err);
    if (distance <= (coarse ? MAX_DISTANCE_AT_4_BITS : MAX_DISTANCE)) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "its KV is not what this model makes of its tokens: before token %zu it is "
                       "off by %.0f%%",
                       engram_image_end(ours), 100 * fmin(distance, 100));
}

/* Evaluates the tokens from `first`, which the context has got to, up to `end`, in one chunk. */
static engram_status check(const audit *a, size_t first, size_t end, engram_error *err)
{
    engram_run run = {a->prefix->tokens.tokens + first, end - first};
    size_t chunk = first / ENGRAM_CHUNK_TOKENS;
    bool whole = run.n_tokens == a->prefix->tokens.n_tokens;
    engram_image ours = {0};
    engram_status st = engram_context_extend(a->context, run, false, err);
    if (st == ENGRAM_OK) st = engram_context_get(a->context, first, &ours, err);
    for (engram_bank_kind kind = 0; st == ENGRAM_OK && kind < (whole ? ENGRAM_N_BANKS : 1); kind++)
        st = compare(a, &ours, engram_prefix_part(chunk, kind), err);
    a->out->n_tokens += run.n_tokens;
    engram_image_free(&ours);
    return st;
}

/* Each spot is computed from the KV before it, so they are taken from the last to the first. */
static engram_status check_spots(engram_engine *engine, const audit *a, engram_error *err)
{
    const engram_prefix *prefix = a->prefix;
    uint64_t seed = 0;
    if (getentropy(&seed, sizeof seed) != 0) return engram_fail_errno(err, "random numbers");
    size_t n_places = engram_groups(prefix->tokens.n_tokens - ENGRAM_CHUNK_TOKENS, SPOT_TOKENS);
    size_t n_wanted = N_SPOTS;
    engram_status st = engram_prefix_restore(engine, prefix, prefix->n_chunks, a->context, err);
    for (; st == ENGRAM_OK && n_places > 0; n_places--) {
        if (engram_random(&seed) % n_places >= n_wanted) continue;
        size_t first = ENGRAM_CHUNK_TOKENS + (n_places - 1) * SPOT_TOKENS;
        engram_context_rewind(a->context, first);
        st = check(a, first, engram_min(first + SPOT_TOKENS, prefix->tokens.n_tokens), err);
        n_wanted--;
    }
    return st;
}

static engram_status check_finite(const engram_prefix *prefix, engram_error *err)
{
    for (const engram_bank *part = prefix->banks; part < prefix->banks + prefix->held.n; part++) {
        double distance = 0;
        if (part->n_tokens > 0 && !engram_bank_distance(part, part, &distance))
            return engram_fail_nomem(err);
        if (distance != 0)
            return engram_fail(err, ENGRAM_ERR_INVALID,
                               "its KV has numbers that are not finite, before token %zu",
                               engram_bank_end(part));
    }
    return ENGRAM_OK;
}

engram_status engram_audit_prefix(engram_engine *engine, engram_context *context,
                                  const engram_prefix *prefix, engram_audit *out, engram_error *err)
{
    const engram_image *pattern = engram_context_pattern(context);
    bool is_long = prefix->n_chunks > 1;
    *out = (engram_audit){.snapshot_is_taken =
                              is_long && (engram_image_has(pattern, ENGRAM_WINDOW) ||
                                          engram_image_has(pattern, ENGRAM_RECURRENT))};
    if (is_long && pattern->banks[ENGRAM_FULL].shape.n_layers == 0)
        return engram_fail(
            err, ENGRAM_ERR_INVALID,
            "this model keeps nothing of early tokens, so its KV can be checked only "
            "by reading them all");
    audit a = {context, prefix, out};
    engram_context_clear(context, 0);
    engram_status st = check_finite(prefix, err);
    if (st == ENGRAM_OK) st = check(&a, 0, engram_prefix_end(prefix, 0), err);
    if (st == ENGRAM_OK && is_long && !out->snapshot_is_taken) st = check_spots(engine, &a, err);
    return st;
}
