/* Between states and a context's images. For one plain cache of f16 they are the same bytes. For
 * any other, each layer is copied to or from its place, and converted on the way. */
#include "model/context_internal.h"

#include "base/number.h"
#include "base/parallel.h"
#include "model/numbers.h"

#include <stdlib.h>

typedef struct {
    const engram_probe *probe;
    const engram_image *image;
    const engram_state *state;
    bool to_image;
} recasting;

/* One layer of a bank, as a bank. */
static void pick_layer(const engram_bank *bank, size_t layer, engram_bank *out)
{
    *out = (engram_bank){{bank->shape.n_sides, 1},
                         bank->first_position,
                         bank->n_tokens,
                         bank->transposed,
                         bank->cells};
    for (engram_side side = 0; side < bank->shape.n_sides; side++) {
        out->shape.rows[side][0] = bank->shape.rows[side][layer];
        out->rows[side][0] = bank->rows[side][layer];
    }
}

static void find_in_image(const recasting *r, size_t layer, engram_bank *out)
{
    const engram_layer *layers = r->probe->geometry.layers;
    size_t place = 0;
    for (size_t i = 0; i < layer; i++) place += layers[i].sliding == layers[layer].sliding;
    pick_layer(&r->image->banks[layers[layer].sliding ? ENGRAM_WINDOW : ENGRAM_FULL], place, out);
}

static bool convert(const engram_bank *to, const engram_bank *from, engram_side side, size_t block)
{
    engram_row_format in = from->shape.rows[side][0], out = to->shape.rows[side][0];
    size_t width = engram_row_width(in);
    float *numbers = calloc(2 * width + 1, sizeof *numbers), *row = numbers + width;
    if (!numbers) return false;
    size_t end = engram_min(engram_bank_end(to), engram_bank_end(from));
    for (size_t at = engram_max(to->first_position, from->first_position); at < end; at++) {
        engram_bank_get(from, side, 0, at, row);
        engram_row_widen(in, row, numbers);
        engram_mix(numbers, width, block);
        engram_row_narrow(out, numbers, row);
        engram_bank_put(to, side, 0, at, row);
    }
    free(numbers);
    return true;
}

static bool recast_layer(void *user, size_t layer)
{
    const recasting *r = user;
    engram_bank whole, ours, theirs;
    engram_state_as_bank(r->state, &whole);
    pick_layer(&whole, layer, &ours);
    find_in_image(r, layer, &theirs);
    const engram_bank *to = r->to_image ? &theirs : &ours, *from = r->to_image ? &ours : &theirs;
    if (engram_bank_shape_equal(&to->shape, &from->shape)) {
        engram_bank_copy(to, from, 0);
        return true;
    }
    for (engram_side side = 0; side < to->shape.n_sides; side++)
        if (!convert(to, from, side, r->probe->blocks[side][layer])) return false;
    return true;
}

static engram_status recast(const engram_context *context, const engram_image *image,
                            const engram_state *state, bool to_image, engram_error *err)
{
    recasting r = {&context->probe, image, state, to_image};
    bool ok = engram_parallel(context->n_threads, state->geometry->n_layers, recast_layer, &r);
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}

static bool is_plain(const engram_context *context)
{
    return engram_state_could_be(&context->probe.geometry, &context->pattern);
}

engram_status engram_context_restore(engram_context *context, const engram_state *state,
                                     engram_error *err)
{
    const engram_geometry *geometry = engram_context_geometry(context);
    if (!geometry || geometry->recurrent)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "this model's KV cannot be spliced");

    engram_image image = context->pattern;
    size_t end = state->first_position + state->n_tokens;
    size_t starts[] = {state->first_position, state->first_position};
    starts[ENGRAM_WINDOW] = engram_max(starts[0], engram_context_window_start(context, end));
    for (engram_bank_kind kind = ENGRAM_FULL; kind <= ENGRAM_WINDOW; kind++) {
        image.banks[kind].first_position = starts[kind];
        image.banks[kind].n_tokens = end - starts[kind];
    }
    if (is_plain(context) && state->transposed == image.dialect.transposed) {
        image.bytes = state->bytes;
        image.size = state->size;
        return engram_context_put(context, &image, err);
    }
    engram_status st = engram_image_lay_out(&image, NULL, err);
    if (st == ENGRAM_OK) st = recast(context, &image, state, true, err);
    if (st == ENGRAM_OK) st = engram_context_put(context, &image, err);
    engram_image_free(&image);
    return st;
}

static engram_status save_part(engram_context *context, llama_seq_id sequence, size_t first,
                               size_t end, const engram_state *state, engram_error *err)
{
    engram_image image;
    engram_status st = engram_sequence_get(context, sequence, first, end, &image, err);
    for (engram_bank_kind kind = ENGRAM_FULL; st == ENGRAM_OK && kind <= ENGRAM_WINDOW; kind++)
        if (engram_image_has(&image, kind) && image.banks[kind].n_tokens != end - first)
            st = engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "this KV has left the model's window");
    if (st == ENGRAM_OK) st = recast(context, &image, state, false, err);
    engram_image_free(&image);
    return st;
}

engram_status engram_sequence_save(engram_context *context, llama_seq_id sequence, size_t first,
                                   size_t end, engram_state *out, engram_error *err)
{
    const engram_geometry *geometry = engram_context_geometry(context);
    *out = (engram_state){0};
    if (is_plain(context)) {
        engram_image image;
        engram_status st = engram_sequence_get(context, sequence, first, end, &image, err);
        if (st == ENGRAM_OK) st = engram_state_adopt(out, geometry, &image, err);
        engram_image_free(&image);
        return st;
    }
    engram_status st = engram_state_create(out, geometry, end - first, false, err);
    out->first_position = first;

    /* llama.cpp leaves out what a sequence's last token cannot see, so a window goes at a time. */
    size_t window = (size_t)llama_model_n_swa(context->model->llama);
    for (size_t stop = first; st == ENGRAM_OK && first < end; first = stop) {
        stop = window > 0 ? engram_min(end, engram_pad(first + 1, window)) : end;
        st = save_part(context, sequence, first, stop, out, err);
    }
    return st;
}

engram_status engram_context_save(engram_context *context, size_t first, engram_state *out,
                                  engram_error *err)
{
    return engram_sequence_save(context, ENGRAM_MAIN_SEQUENCE, first, context->position, out, err);
}
