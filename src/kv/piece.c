#include "kv/piece.h"

#include "base/parallel.h"

/* The bytes that one token takes in the layers before `end`. */
static size_t token_size(const engram_codec *codec, const engram_geometry *geometry, size_t end)
{
    size_t size = 0;
    for (size_t i = 0; i < end; i++) {
        const engram_layer *layer = &geometry->layers[i];
        size += (engram_key_width(layer) + engram_value_width(layer)) * codec->bytes_per_number +
                2 * layer->n_kv_heads * codec->bytes_per_head;
    }
    return size;
}

engram_status engram_piece_encode(const engram_codec *codec, const engram_state *state,
                                  const engram_digest *key, engram_buffer *out, engram_error *err)
{
    const engram_geometry *geometry = state->geometry;
    size_t n = state->n_tokens;
    engram_seal_start(out, &codec->kind, key);
    engram_buffer_put_u32(out, (uint32_t)state->first_position);
    engram_buffer_put_u32(out, (uint32_t)n);
    engram_shape_put(out, geometry);
    uint8_t *layers =
        engram_buffer_extend(out, n * token_size(codec, geometry, geometry->n_layers));

    engram_rotor undo = {0};
    bool ok =
        layers && (!codec->movable ||
                   engram_rotor_init(&undo, geometry, state->first_position, n, ENGRAM_ROPE_UNDO));
    for (size_t i = 0; ok && i < geometry->n_layers; i++)
        ok = codec->encode(state, i, &undo, layers + n * token_size(codec, geometry, i));
    engram_rotor_free(&undo);
    return ok ? engram_seal_finish(out, err) : engram_fail_nomem(err);
}

engram_status engram_piece_open(const engram_codec *codec, const engram_geometry *geometry,
                                const engram_digest *key, const void *bytes, size_t size,
                                engram_piece *out, engram_error *err)
{
    engram_reader r;
    engram_status st = engram_seal_open(bytes, size, &codec->kind, key, &r, err);
    if (st != ENGRAM_OK) return st;

    engram_piece piece = {.codec = codec};
    piece.first_position = engram_read_u32(&r);
    piece.n_tokens = engram_read_u32(&r);
    engram_shape_expect(&r, geometry);
    piece.layers = engram_take(&r, piece.n_tokens, token_size(codec, geometry, geometry->n_layers));
    if (!engram_reader_done(&r) || piece.n_tokens == 0)
        return engram_fail_malformed(err, &codec->kind);
    *out = piece;
    return ENGRAM_OK;
}

typedef struct {
    const engram_piece *pieces;
    size_t n_pieces;
    const engram_rotor *apply;
    const engram_state *state;
} splice;

static bool splice_layer(void *user, size_t layer)
{
    const splice *s = user;
    size_t first = 0;
    for (const engram_piece *p = s->pieces; p < s->pieces + s->n_pieces; p++) {
        size_t offset = p->n_tokens * token_size(p->codec, s->state->geometry, layer);
        if (!p->codec->decode(p->layers + offset, p->n_tokens, s->apply, s->state, layer, first))
            return false;
        first += p->n_tokens;
    }
    return true;
}

static engram_status lay_out(const engram_piece *pieces, size_t n, size_t start,
                             const engram_geometry *geometry, bool transposed, uint32_t n_threads,
                             engram_state *out, engram_error *err)
{
    *out = (engram_state){0};
    size_t n_tokens = 0, n_turned = 0;
    for (size_t i = 0; i < n; i++) {
        if (!pieces[i].codec->movable && pieces[i].first_position != start + n_tokens)
            return engram_fail_malformed(err, &pieces[i].codec->kind);
        n_tokens += pieces[i].n_tokens;
        if (pieces[i].codec->movable) n_turned = n_tokens;
    }
    engram_status st = engram_state_create(out, geometry, n_tokens, transposed, err);
    if (st != ENGRAM_OK) return st;

    engram_rotor apply;
    splice s = {pieces, n, &apply, out};
    bool ok = engram_rotor_init(&apply, geometry, start, n_turned, ENGRAM_ROPE_APPLY) &&
              engram_parallel(n_threads, geometry->n_layers, splice_layer, &s);
    engram_rotor_free(&apply);
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}

engram_status engram_splice(const engram_piece *pieces, size_t n, const engram_geometry *geometry,
                            bool transposed, uint32_t n_threads, engram_state *out,
                            engram_error *err)
{
    return lay_out(pieces, n, 0, geometry, transposed, n_threads, out, err);
}

engram_status engram_piece_decode(const engram_piece *piece, const engram_geometry *geometry,
                                  engram_state *out, engram_error *err)
{
    engram_status st = lay_out(piece, 1, piece->first_position, geometry, false, 1, out, err);
    out->first_position = piece->first_position;
    return st;
}
