/* Safetensors: a 64-bit length, that much JSON, then the tensors that the JSON lists.
 *
 * Only the header is parsed, so a file can be judged before the rest of it has been fetched. */
#ifndef ENGRAM_EXCHANGE_SAFETENSORS_H
#define ENGRAM_EXCHANGE_SAFETENSORS_H

#include "base/buffer.h"

enum {
    ENGRAM_SAFETENSORS_PREFIX = 8, /* the bytes that give the header's size */
    ENGRAM_SAFETENSORS_MAX_DIMS = 8
};

typedef struct {
    const char *name;
    const char *dtype; /* as the format spells it, such as "BF16" */
    size_t n_dims;
    uint64_t shape[ENGRAM_SAFETENSORS_MAX_DIMS]; /* outermost first */
    uint64_t offset, size;                       /* in bytes, from the start of the file */
} engram_safetensor;

typedef struct {
    engram_safetensor *tensors; /* in order of name */
    size_t n_tensors;
    struct json_t *json; /* owns the strings */
} engram_safetensors;

/* Whether the first n bytes of a file start as safetensors does. */
bool engram_safetensors_recognise(const void *bytes, size_t n);

/* Whether they also hold this text in as much of the header as is there. It tells formats apart
 * even when the header is cut or damaged. */
bool engram_safetensors_mentions(const void *bytes, size_t n, const char *text);

/* From the first n bytes of a file of `file_size` bytes, how many engram_safetensors_parse() needs.
 */
engram_status engram_safetensors_header_size(const void *bytes, size_t n, uint64_t file_size,
                                             size_t *out, engram_error *err);

/* Parses the header in the first n bytes of a file. On success every tensor's size fits its shape
 * and type, and the tensors fill the rest of the file without gap or overlap. *out does not borrow
 * the bytes; release it with engram_safetensors_free(). It is empty on failure. */
engram_status engram_safetensors_parse(const void *bytes, size_t n, uint64_t file_size,
                                       engram_safetensors *out, engram_error *err);

/* The same for a whole file that someone has shared. Parsed JSON takes many times its size, so the
 * header's limit is lower. */
engram_status engram_safetensors_parse_shared(const void *bytes, size_t n, engram_safetensors *out,
                                              engram_error *err);

/* Borrowed from `file`; NULL if it has no such tensor. */
const engram_safetensor *engram_safetensors_find(const engram_safetensors *file, const char *name);

/* A string of the file's metadata, borrowed from it; "" if there is none. */
const char *engram_safetensors_metadata(const engram_safetensors *file, const char *key);

/* Leaves it empty. */
void engram_safetensors_free(engram_safetensors *file);

/* Appends a file of n tensors, whose offsets are ignored. Takes over `metadata`, an object of
 * strings; NULL is taken to mean that building it ran out of memory. */
engram_status engram_safetensors_write(struct json_t *metadata, const engram_safetensor *tensors,
                                       const void *const *contents, size_t n, engram_buffer *out,
                                       engram_error *err);

/* The same without the tensors' contents, padded to a multiple of `alignment`. */
engram_status engram_safetensors_put_header(struct json_t *metadata,
                                            const engram_safetensor *tensors, size_t n,
                                            size_t alignment, engram_buffer *out,
                                            engram_error *err);

#endif
