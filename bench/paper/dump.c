/* Has a model read each line of stdin alone, on one thread, and writes the KV to stdout.
 *
 * A text's record is four uint32 (layers, tokens, heads, head size), and then halves as
 * [layer][token][kind][head][dimension]. The kinds are the key as cached, the key with RoPE undone,
 * and the value. */
#include "base/file.h"
#include "kv/rope.h"
#include "model/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A model parks its spare attention on the first token, whose KV is unlike any other's. Every text
 * follows this, which is left out of the record. */
static const char OPENING[] = "\n";

typedef struct {
    engram_buffer tokens[ENGRAM_MAX_RUNS];
    size_t n, n_tokens;
} batch;

static engram_error error;

static _Noreturn void die(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

static void must(engram_status status)
{
    if (status != ENGRAM_OK) die(error.message);
}

static bool is_uniform(const engram_geometry *geometry)
{
    const engram_layer *first = &geometry->layers[0];
    for (const engram_layer *layer = first; layer < first + geometry->n_layers; layer++)
        if (layer->n_kv_heads != first->n_kv_heads || layer->key_dim != first->key_dim ||
            layer->value_dim != first->key_dim)
            return false;
    return true;
}

static void put_token(const engram_state *state, const engram_rotor *rotor, size_t layer,
                      size_t token, engram_buffer *record)
{
    const engram_layer *shape = &state->geometry->layers[layer];
    size_t width = engram_key_width(shape);
    engram_half *cached = engram_buffer_extend(record, 3 * width * sizeof *cached);
    if (!cached) return;
    engram_half *unturned = cached + width, *values = unturned + width;

    memcpy(cached, engram_state_keys(state, layer, token), width * sizeof *cached);
    for (size_t start = 0; start < width; start += shape->key_dim) {
        float head[ENGRAM_MAX_HEAD_DIM] = {0};
        for (size_t i = 0; i < shape->key_dim; i++)
            head[i] = engram_half_to_float(cached[start + i]);
        engram_rotor_turn(rotor, layer, token, head);
        for (size_t i = 0; i < shape->key_dim; i++)
            unturned[start + i] = engram_half_from_float(head[i]);
    }
    engram_state_get_values(state, layer, token, values);
}

static engram_status write_record(size_t index, const engram_state *state, void *user,
                                  engram_error *err)
{
    (void)index;
    (void)user;
    const engram_geometry *geometry = state->geometry;
    engram_buffer record = {0};
    engram_buffer_put_u32(&record, (uint32_t)geometry->n_layers);
    engram_buffer_put_u32(&record, (uint32_t)state->n_tokens);
    engram_buffer_put_u32(&record, (uint32_t)geometry->layers[0].n_kv_heads);
    engram_buffer_put_u32(&record, (uint32_t)geometry->layers[0].key_dim);

    engram_rotor rotor;
    record.failed |= !engram_rotor_init(&rotor, geometry, state->first_position, state->n_tokens,
                                        ENGRAM_ROPE_UNDO);
    for (size_t layer = 0; !record.failed && layer < geometry->n_layers; layer++)
        for (size_t token = 0; token < state->n_tokens; token++)
            put_token(state, &rotor, layer, token, &record);
    engram_rotor_free(&rotor);

    engram_status st = engram_buffer_status(&record, err);
    if (st == ENGRAM_OK)
        st = engram_fd_write(STDOUT_FILENO, "stdout", record.data, record.size, err);
    engram_buffer_free(&record);
    return st;
}

static engram_buffer tokenise(const engram_model *model, const char *text, size_t n)
{
    engram_buffer tokens = {0};
    engram_model_tokenise(model, text, n, ENGRAM_MAX_BATCH, &tokens);
    must(engram_buffer_status(&tokens, &error));
    if (tokens.size == 0 || engram_n_tokens(&tokens) > ENGRAM_MAX_BATCH)
        die("a line is empty, or too long for one batch");
    return tokens;
}

static void flush(engram_context *context, batch *b)
{
    engram_run runs[ENGRAM_MAX_RUNS] = {0};
    for (size_t i = 0; i < b->n; i++) runs[i] = engram_run_of(&b->tokens[i]);
    must(engram_context_branch(context, runs, b->n, write_record, NULL, &error));
    for (size_t i = 0; i < b->n; i++) engram_buffer_free(&b->tokens[i]);
    b->n = b->n_tokens = 0;
}

static void read_lines(const engram_model *model, engram_context *context, const char *lines)
{
    batch b = {0};
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        engram_buffer tokens = tokenise(model, lines, length);
        if (b.n == ENGRAM_MAX_RUNS || b.n_tokens + engram_n_tokens(&tokens) > ENGRAM_MAX_BATCH)
            flush(context, &b);
        b.tokens[b.n++] = tokens;
        b.n_tokens += engram_n_tokens(&tokens);
        lines += length + (lines[length] == '\n');
    }
    flush(context, &b);
}

int main(int argc, char **argv)
{
    if (argc != 2) die("arguments: MODEL.gguf");
    engram_model *model = NULL;
    must(engram_model_load(argv[1], NULL, NULL, &model, &error));
    engram_buffer opening = tokenise(model, OPENING, strlen(OPENING)), input = {0};

    engram_context *context = NULL;
    must(engram_context_create(model, ENGRAM_FOR_READING,
                               engram_n_tokens(&opening) + ENGRAM_MAX_BATCH, 1, NULL, &context,
                               &error));
    const engram_geometry *geometry = engram_context_geometry(context);
    if (!geometry || !is_uniform(geometry)) die("the model's keys and values must have one shape");
    must(engram_context_extend(context, engram_run_of(&opening), false, &error));

    must(engram_fd_read(STDIN_FILENO, "stdin", SIZE_MAX / 2, &input, &error));
    read_lines(model, context, engram_buffer_text(&input));

    engram_buffer_free(&input);
    engram_buffer_free(&opening);
    engram_context_free(context);
    engram_model_free(model);
    return 0;
}
