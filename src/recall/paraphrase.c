#include "recall/paraphrase.h"

#include "text/terms.h"

#include <string.h>

static void note_word(const char *term, size_t size, size_t offset, void *order)
{
    (void)offset;
    engram_digest digest = engram_digest_of(term, size);
    engram_buffer_put(order, &digest, sizeof digest);
}

engram_status engram_phrasing_init(engram_phrasing *phrasing, engram_store *store,
                                   const char *question, engram_error *err)
{
    engram_buffer terms = {0}, stems = {0};
    *phrasing = (engram_phrasing){.stems = json_object()};
    bool ok = phrasing->stems &&
              engram_terms_each(question, strlen(question), note_word, &phrasing->order) &&
              !phrasing->order.failed;
    engram_status st =
        ok ? engram_gist_of(question, &terms, &phrasing->wants, err) : engram_fail_nomem(err);
    if (st == ENGRAM_OK) st = engram_store_stem(store, &terms, &stems, err);
    for (size_t t = 0, s = 0; st == ENGRAM_OK && t < terms.size && s < stems.size;) {
        const char *term = (char *)terms.data + t, *stem = (char *)stems.data + s;
        if (json_object_set_new_nocheck(phrasing->stems, stem, json_string_nocheck(term)) != 0)
            st = engram_fail_nomem(err);
        t += strlen(term) + 1;
        s += strlen(stem) + 1;
    }
    engram_buffer_free(&terms);
    engram_buffer_free(&stems);
    return st;
}

void engram_phrasing_free(engram_phrasing *phrasing)
{
    json_decref(phrasing->stems);
    phrasing->stems = NULL;
    engram_buffer_free(&phrasing->order);
}

size_t engram_phrasing_surplus(const engram_phrasing *a, const engram_phrasing *b,
                               engram_buffer *terms)
{
    size_t n = 0;
    for (void *at = json_object_iter(a->stems); at; at = json_object_iter_next(a->stems, at)) {
        if (json_object_get(b->stems, json_object_iter_key(at))) continue;
        const json_t *term = json_object_iter_value(at);
        if (terms) engram_buffer_put(terms, json_string_value(term), json_string_length(term) + 1);
        n++;
    }
    return n;
}

static bool has_own_number(const engram_phrasing *a, const engram_phrasing *b)
{
    for (void *at = json_object_iter(a->stems); at; at = json_object_iter_next(a->stems, at)) {
        const char *stem = json_object_iter_key(at);
        if (strpbrk(stem, "0123456789") && !json_object_get(b->stems, stem)) return true;
    }
    return false;
}

/* "From London to Paris" is not "from Paris to London", though "ferry times" is "times ferry". */
static bool are_mirrored(const engram_phrasing *a, const engram_phrasing *b)
{
    const engram_digest *left = a->order.data, *right = b->order.data;
    size_t first = 0, last = 0, n_different = 0;
    for (size_t i = 0; a->order.size == b->order.size && i < a->order.size / sizeof *left; i++) {
        if (engram_digest_equal(&left[i], &right[i])) continue;
        if (n_different++ == 0) first = i;
        last = i;
    }
    return n_different == 2 && last > first + 1 &&
           engram_digest_equal(&left[first], &right[last]) &&
           engram_digest_equal(&left[last], &right[first]);
}

bool engram_phrasings_agree(const engram_phrasing *a, const engram_phrasing *b)
{
    size_t n_a = json_object_size(a->stems), n_b = json_object_size(b->stems);
    size_t n_shared = n_a - engram_phrasing_surplus(a, b, NULL);
    bool same_kind = a->wants == b->wants || a->wants == ENGRAM_WANTS_ANYTHING ||
                     b->wants == ENGRAM_WANTS_ANYTHING;
    /* Dice's coefficient is at least two thirds, but "Ann" is not "Ann's doctor". */
    bool alike = n_shared > 1 ? 3 * n_shared >= n_a + n_b : n_shared == 1 && n_a + n_b == 2;
    return alike && same_kind && !(has_own_number(a, b) && has_own_number(b, a)) &&
           !are_mirrored(a, b);
}
