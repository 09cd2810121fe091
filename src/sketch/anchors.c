#include "sketch/anchors.h"

#include "sketch/linear.h"

static const engram_kind anchors_kind = {{'E', 'A', 'N', 'C'}, 1, "the fingerprints' anchors"};

/* A Fourier fingerprint is not linear, so its anchors have to be more like passages. */
enum { FOURIER_WORDS = 24 };

engram_digest engram_anchor_texts_digest(void)
{
    engram_digest digest = {0};
    for (size_t i = 0; i < ENGRAM_N_ANCHOR_TEXTS; i++)
        digest =
            engram_digest_chain(&digest, engram_anchor_texts[i], strlen(engram_anchor_texts[i]));
    return digest;
}

size_t engram_n_anchors(void)
{
    size_t n = 0;
    for (size_t i = 0; i < ENGRAM_N_ANCHOR_TEXTS; i++)
        for (const char *c = engram_anchor_texts[i]; *c != '\0'; c += engram_anchor_word(c)) n++;
    return n;
}

bool engram_anchors_take(const engram_recipe *recipe, engram_grid words, float *anchors)
{
    size_t reach = recipe->kind.fourier ? FOURIER_WORDS : 1;
    engram_grid mean = engram_grid_new(1, words.width);
    if (!mean.numbers) return false;
    for (size_t i = 0; i < words.n_rows; i++) {
        memset(mean.numbers, 0, words.width * sizeof(float));
        for (size_t j = i; j < i + reach; j++)
            engram_vector_add(mean.numbers, 1 / (float)reach,
                              engram_grid_row(words, j % words.n_rows), words.width);
        engram_recipe_apply(recipe, mean.numbers, anchors + i * recipe->space.dim);
    }
    engram_grid_free(&mean);
    return true;
}

engram_digest engram_anchors_key(const engram_vector_space *space)
{
    engram_digest texts = engram_anchor_texts_digest();
    return engram_digest_chain(&texts, space->name.bytes, sizeof space->name.bytes);
}

engram_status engram_anchors_encode(const engram_vector_space *space, engram_grid anchors,
                                    engram_buffer *out, engram_error *err)
{
    engram_digest key = engram_anchors_key(space);
    engram_seal_start(out, &anchors_kind, &key);
    engram_buffer_put_u32(out, (uint32_t)anchors.n_rows);
    engram_buffer_put_u32(out, (uint32_t)anchors.width);
    for (size_t i = 0; i < anchors.n_rows; i++)
        engram_vector_put(out, engram_grid_row(anchors, i), anchors.width);
    return engram_seal_finish(out, err);
}

engram_status engram_anchors_decode(const engram_vector_space *space, const void *bytes,
                                    size_t size, engram_grid *out, engram_error *err)
{
    *out = (engram_grid){0};
    engram_digest key = engram_anchors_key(space);
    engram_reader r;
    engram_status st = engram_seal_open(bytes, size, &anchors_kind, &key, &r, err);
    if (st != ENGRAM_OK) return st;

    size_t n = engram_read_u32(&r);
    engram_expect_u32(&r, space->dim);
    if (r.failed || n == 0 || n > r.left / space->dim)
        return engram_fail_malformed(err, &anchors_kind);
    *out = engram_grid_new(n, space->dim);
    if (!out->numbers) return engram_fail_nomem(err);
    for (size_t i = 0; i < n; i++) engram_vector_read(&r, engram_grid_row(*out, i), space->dim);
    if (engram_reader_done(&r)) return ENGRAM_OK;
    engram_grid_free(out);
    return engram_fail_malformed(err, &anchors_kind);
}
