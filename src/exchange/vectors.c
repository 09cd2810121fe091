#include "exchange/vectors.h"

#include "base/number.h"
#include "exchange/fvecs.h"
#include "exchange/npy_rows.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { TEXT_SAMPLE = 256 };

struct engram_vectors {
    const char *name;
    engram_input input;
    bool is_npy;
    engram_npy array;
    size_t dim;
    uint64_t n_rows, n_read;
    engram_buffer chunk;
};

static bool starts_with(const engram_buffer *head, const char *magic)
{
    return strncmp(engram_buffer_text(head), magic, strlen(magic)) == 0;
}

static bool is_text(const engram_buffer *head)
{
    if (starts_with(head, "\xFF\xFE") || starts_with(head, "\xFE\xFF")) return true; /* UTF-16 */
    const uint8_t *bytes = head->data;
    for (size_t i = 0; i < engram_min(head->size, TEXT_SAMPLE); i++)
        if (bytes[i] < '\t') return false;
    return true;
}

static const char *describe_stranger(const engram_buffer *head)
{
    if (head->size == 0) return "the file is empty";
    if (starts_with(head, "PK\3\4"))
        return "this is a zip archive, such as .npz; save the one array with numpy.save()";
    if (starts_with(head, "\x1F\x8B")) return "this is compressed with gzip; unpack it first";
    if (is_text(head)) return "this is text, such as CSV; vectors must be in .npy or .fvecs";
    return "not a .npy or .fvecs file";
}

static engram_status identify_npy(engram_vectors *v, const engram_buffer *head, engram_error *err)
{
    engram_npy *array = &v->array;
    engram_status st = engram_npy_parse(head->data, head->size, array, err);
    if (st != ENGRAM_OK) return st;
    if (array->kind != ENGRAM_NPY_FLOAT)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "the array holds integers (%s); vectors must be float16, float32 or "
                           "float64",
                           array->type_name);
    if (array->n_dims == 1) {
        array->shape[1] = array->shape[0];
        array->shape[0] = 1;
        array->fortran_order = false;
    }
    v->n_rows = array->shape[0];
    v->dim = array->shape[1];
    if (v->dim == 0) return engram_fail(err, ENGRAM_ERR_INVALID, "the vectors have 0 dimensions");
    return ENGRAM_OK;
}

static engram_status identify_fvecs(engram_vectors *v, const engram_buffer *head, engram_error *err)
{
    v->dim = engram_fvecs_dim(head->data, head->size);
    if (v->dim == 0) return engram_fail(err, ENGRAM_ERR_INVALID, "%s", describe_stranger(head));

    /* These differ from .fvecs in nothing that can be checked but their names. */
    const char *dot = strrchr(v->name, '.');
    if (dot && (strcasecmp(dot, ".ivecs") == 0 || strcasecmp(dot, ".bvecs") == 0))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "%s holds integers; vectors must be in .npy or .fvecs", dot);
    return ENGRAM_OK;
}

static engram_status examine(engram_vectors *v, engram_error *err)
{
    engram_buffer head = {0};
    engram_status st = engram_input_head(&v->input, ENGRAM_NPY_MAX_HEADER, &head, err);
    if (st != ENGRAM_OK) goto done;
    v->is_npy = engram_npy_recognise(head.data, head.size);
    st = v->is_npy ? identify_npy(v, &head, err) : identify_fvecs(v, &head, err);
    if (st != ENGRAM_OK) goto done;
    st = engram_input_settle(&v->input, &head, err);
    if (st != ENGRAM_OK) goto done;
    st = v->is_npy ? engram_npy_check_size(&v->array, v->input.size, err)
                   : engram_fvecs_count(&v->input, v->dim, &v->n_rows, err);
done:
    engram_buffer_free(&head);
    return st;
}

engram_status engram_vectors_open(int fd, const char *name, engram_vectors **out, engram_error *err)
{
    *out = NULL;
    engram_vectors *v = calloc(1, sizeof *v);
    if (!v) return engram_fail_nomem(err);
    v->name = name;
    v->input.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    engram_status st = v->input.fd < 0 ? engram_fail_errno(err, "cannot be read") : examine(v, err);
    if (st == ENGRAM_OK) {
        *out = v;
    } else {
        engram_error_prefix(err, "%s", name);
        engram_vectors_close(v);
    }
    return st;
}

void engram_vectors_close(engram_vectors *vectors)
{
    if (!vectors) return;
    if (vectors->input.fd >= 0) close(vectors->input.fd);
    engram_buffer_free(&vectors->chunk);
    free(vectors);
}

const char *engram_vectors_name(const engram_vectors *vectors)
{
    return vectors->name;
}

size_t engram_vectors_dim(const engram_vectors *vectors)
{
    return vectors->dim;
}

uint64_t engram_vectors_count(const engram_vectors *vectors)
{
    return vectors->n_rows;
}

engram_status engram_vectors_next(engram_vectors *vectors, size_t n_bytes, engram_chunk *out,
                                  engram_error *err)
{
    engram_vectors *v = vectors;
    uint64_t first = v->n_read;
    size_t n = engram_min(v->n_rows - first, engram_max(n_bytes / sizeof(float) / v->dim, 1));
    engram_buffer_truncate(&v->chunk, 0);
    float *rows = engram_buffer_extend(&v->chunk, n * (v->dim + !v->is_npy) * sizeof *rows);
    if (!rows) return engram_fail_nomem(err);

    engram_status st = v->is_npy ? engram_npy_read_rows(&v->input, &v->array, first, n, rows, err)
                                 : engram_fvecs_read(&v->input, v->dim, first, n, rows, err);
    if (st != ENGRAM_OK) {
        engram_error_prefix(err, "%s", v->name);
        return st;
    }
    v->n_read += n;
    *out = (engram_chunk){rows, n, first, .last = v->n_read == v->n_rows};
    return ENGRAM_OK;
}
