#include "sketch/index.h"

static const engram_kind codes_kind = {{'E', 'K', 'E', 'Y'}, 1, "search keys"};

static engram_digest key_of(const engram_digest *maker, const engram_digest *passage)
{
    return engram_digest_chain(maker, passage->bytes, sizeof passage->bytes);
}

void engram_token_codes_start(engram_buffer *out, const engram_digest *maker,
                              const engram_digest *passage, size_t n_tokens)
{
    engram_digest key = key_of(maker, passage);
    engram_seal_start(out, &codes_kind, &key);
    engram_buffer_put_u32(out, (uint32_t)n_tokens);
}

static bool append_rows(engram_codes *codes, const uint8_t *rows, size_t n)
{
    size_t size = engram_row_size(codes->padded);
    for (const uint8_t *row = rows; row < rows + n * size; row += size) {
        engram_half scale;
        memcpy(&scale, row, sizeof scale);
        bool sound = scale <= engram_half_from_float(ENGRAM_HALF_MAX);
        if (!engram_codes_append(codes, row + sizeof scale,
                                 sound ? engram_half_to_float(scale) : 0))
            return false;
    }
    return true;
}

engram_status engram_token_index_add(engram_token_index *index, const engram_digest *passage,
                                     const void *bytes, size_t size, engram_error *err)
{
    engram_digest key = key_of(&index->maker, passage);
    engram_reader r;
    engram_status st = engram_seal_open(bytes, size, &codes_kind, &key, &r, err);
    if (st != ENGRAM_OK) return st;

    size_t n_tokens = engram_read_u32(&r);
    const uint8_t *rows[ENGRAM_RETRIEVAL_HEADS] = {0};
    for (size_t i = 0; i < index->n_tables; i++)
        rows[i] = engram_take(&r, n_tokens, engram_row_size(index->tables[i].padded));
    if (!engram_reader_done(&r) || n_tokens == 0) return engram_fail_malformed(err, &codes_kind);

    for (size_t i = 0; i < index->n_tables; i++)
        if (!append_rows(&index->tables[i], rows[i], n_tokens)) return engram_fail_nomem(err);
    engram_owners_append(&index->owners, index->n_passages++, n_tokens);
    return engram_buffer_status(&index->owners, err);
}

void engram_token_index_free(engram_token_index *index)
{
    for (size_t i = 0; i < index->n_tables; i++) engram_codes_free(&index->tables[i]);
    engram_buffer_free(&index->owners);
    *index = (engram_token_index){0};
}
