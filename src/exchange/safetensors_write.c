#include "exchange/safetensors.h"

#include "base/number.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 8 };

static json_t *describe(const engram_safetensor *t, uint64_t offset)
{
    json_t *shape = json_array();
    bool ok = true;
    for (size_t i = 0; i < t->n_dims; i++)
        ok &= json_array_append_new(shape, json_integer((json_int_t)t->shape[i])) == 0;
    uint64_t end = offset + t->size;
    json_t *entry = json_pack("{ss sO s[II]}", "dtype", t->dtype, "shape", ok ? shape : NULL,
                              "data_offsets", (json_int_t)offset, (json_int_t)end);
    json_decref(shape);
    return entry;
}

/* NULL if out of memory. */
static char *spell_header(json_t *metadata, const engram_safetensor *tensors, size_t n)
{
    json_t *header = json_pack("{so}", "__metadata__", metadata);
    bool ok = header != NULL;
    uint64_t offset = 0;
    for (size_t i = 0; ok && i < n; offset += tensors[i++].size)
        ok = json_object_set_new(header, tensors[i].name, describe(&tensors[i], offset)) == 0;
    char *text = ok ? json_dumps(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

engram_status engram_safetensors_put_header(json_t *metadata, const engram_safetensor *tensors,
                                            size_t n, size_t alignment, engram_buffer *out,
                                            engram_error *err)
{
    char *header = spell_header(metadata, tensors, n);
    if (!header) return engram_fail_nomem(err);
    size_t size = engram_pad(ENGRAM_SAFETENSORS_PREFIX + strlen(header), alignment) -
                  ENGRAM_SAFETENSORS_PREFIX;
    engram_buffer_put_u64(out, size);
    engram_buffer_printf(out, "%-*s", (int)size, header);
    free(header);
    return engram_buffer_status(out, err);
}

engram_status engram_safetensors_write(json_t *metadata, const engram_safetensor *tensors,
                                       const void *const *contents, size_t n, engram_buffer *out,
                                       engram_error *err)
{
    engram_status st = engram_safetensors_put_header(metadata, tensors, n, ALIGNMENT, out, err);
    if (st != ENGRAM_OK) return st;
    for (size_t i = 0; i < n; i++) engram_buffer_put(out, contents[i], tensors[i].size);
    return engram_buffer_status(out, err);
}
