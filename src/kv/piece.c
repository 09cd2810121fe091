#include "kv/piece.h"

#include "base/parallel.h"
#include "kv/codebook.h"
#include "kv/sinks.h"

size_t engram_token_size(const engram_codec *codec, const engram_geometry *geometry)
{
    size_t size = 0;
    for (size_t i = 0; i < geometry->n_layers; i++)
        size += (codec->token_size ? codec : &engram_codec_f16)->token_size(codec, geometry, i);
    return codec->token_size ? size : size / ENGRAM_COLD_RATIO;
}

size_t engram_least_size(const engram_geometry *geometry, size_t layer, size_t n_tokens)
{
    return n_tokens * engram_layer_width(&geometry->layers[layer]) / 64;
}

static bool encode_layers(engram_layer_job job, engram_buffer *out)
{
    if (job.codec->encode_whole) return job.codec->encode_whole(&job, out);
    const engram_geometry *geometry = job.state->geometry;
    uint8_t *next =
        engram_buffer_extend(out, job.n_tokens * engram_token_size(job.codec, geometry));
    for (; next && job.layer < geometry->n_layers; job.layer++) {
        if (!job.codec->encode(&job, next)) return false;
        next += job.n_tokens * job.codec->token_size(job.codec, geometry, job.layer);
    }
    return next != NULL;
}

engram_status engram_piece_encode(const engram_codec *codec, const engram_state *state,
                                  const engram_digest *key, engram_buffer *out, engram_error *err)
{
    const engram_geometry *geometry = state->geometry;
    size_t n = state->n_tokens;
    engram_seal_start(out, &codec->kind, key);
    if (codec->fitted) engram_buffer_put(out, &codec->book->id, sizeof codec->book->id);
    engram_buffer_put_u32(out, (uint32_t)state->first_position);
    engram_buffer_put_u32(out, (uint32_t)n);
    engram_shape_put(out, geometry);

    engram_rotor undo = {0};
    bool ok = !codec->movable ||
              engram_rotor_init(&undo, geometry, state->first_position, n, ENGRAM_ROPE_UNDO);
    if (ok && codec->fitted) engram_sinks_put(state, &undo, out);
    ok = ok && encode_layers((engram_layer_job){codec, state, &undo, .n_tokens = n}, out);
    engram_rotor_free(&undo);
    return ok ? engram_seal_finish(out, err) : engram_fail_nomem(err);
}

const engram_codec *engram_piece_peek(const void *bytes, size_t size, engram_digest *book)
{
    enum { ENVELOPE_SIZE = 48 };
    engram_reader r = {bytes, size, false};
    const uint8_t *magic = engram_take(&r, 1, ENVELOPE_SIZE);
    engram_read_bytes(&r, book, sizeof *book);
    for (size_t i = 0; !r.failed && i < ENGRAM_N_METHODS; i++) {
        const engram_codec *codec = engram_codec_of((engram_method)i);
        if (memcmp(magic, codec->kind.magic, sizeof codec->kind.magic) == 0) return codec;
    }
    return NULL;
}

engram_status engram_piece_check(const void *bytes, size_t size, const engram_digest *key,
                                 engram_error *err)
{
    /* Any codec can say what is wrong with bytes that are of none. */
    const engram_codec *codec = engram_piece_peek(bytes, size, &(engram_digest){0});
    return engram_seal_open(bytes, size, &(codec ? codec : &engram_codec_int8)->kind, key,
                            &(engram_reader){0}, err);
}

/* Steps over the next layer, and returns a reader of it. */
static engram_reader take_layer(engram_reader *r, const engram_piece *piece,
                                const engram_geometry *geometry, size_t layer)
{
    const engram_codec *codec = piece->codec;
    size_t size = codec->token_size ? piece->n_tokens * codec->token_size(codec, geometry, layer)
                                    : engram_read_u32(r);
    if (size < engram_least_size(geometry, layer, piece->n_tokens)) r->failed = true;
    return (engram_reader){engram_take(r, 1, size), size, false};
}

engram_status engram_piece_open(const engram_codec *codec, const engram_geometry *geometry,
                                const engram_digest *key, const void *bytes, size_t size,
                                engram_piece *out, engram_error *err)
{
    engram_reader r;
    engram_status st = engram_seal_open(bytes, size, &codec->kind, key, &r, err);
    if (st != ENGRAM_OK) return st;

    if (codec->fitted) {
        engram_digest book;
        engram_read_bytes(&r, &book, sizeof book);
        if (!engram_digest_equal(&book, &codec->book->id)) r.failed = true;
    }
    engram_piece piece = {.codec = codec};
    piece.first_position = engram_read_u32(&r);
    piece.n_tokens = engram_read_u32(&r);
    engram_shape_expect(&r, geometry);
    if (codec->fitted) {
        piece.sinks = r.next;
        engram_sinks_check(&r, geometry, piece.n_tokens);
    }
    piece.layers = r.next;
    for (size_t i = 0; i < geometry->n_layers; i++) take_layer(&r, &piece, geometry, i);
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
    engram_layer_job job = {.state = s->state, .rotor = s->apply, .layer = layer};
    for (const engram_piece *p = s->pieces; p < s->pieces + s->n_pieces; p++) {
        engram_reader all = {p->layers, SIZE_MAX, false}, one = {0};
        for (size_t i = 0; i <= layer; i++) one = take_layer(&all, p, s->state->geometry, i);
        job.codec = p->codec;
        job.n_tokens = p->n_tokens;
        if (!p->codec->decode(&job, one.next, one.left)) return false;
        if (p->sinks) engram_sinks_restore(&job, p->sinks);
        job.first += p->n_tokens;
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
