#include "cli/render_vec.h"

#include "cli/fields.h"
#include "ops/ops.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void engram_render_vec_build(const json_t *record)
{
    fputs("Indexed ", stdout);
    print_count(count_of(record, "rows"), "vector");
    fputs(" of ", stdout);
    print_count(count_of(record, "dimensions"), "dimension");
    fputs(" in ", stdout);
    print_size(json_object_get(record, "bytes"), "file");
    puts(".");
}

static void print_change(const json_t *record, const char *verb, const char *key)
{
    printf("%s ", verb);
    print_count(count_of(record, key), "vector");
    printf("; the index has %lld.\n", count_of(record, "rows"));
}

void engram_render_vec_add(const json_t *record)
{
    print_change(record, "Added", "added");
}

void engram_render_vec_remove(const json_t *record)
{
    print_change(record, "Removed", "removed");
}

static void print_times(size_t n, double p50, double p99)
{
    fflush(stdout);
    if (n == 1)
        fprintf(stderr, "1 query took %.3f ms.\n", p50);
    else if (p50 == p99) /* as in a batch */
        fprintf(stderr, "%zu queries took %.3f ms each.\n", n, p50);
    else
        fprintf(stderr, "%zu queries took %.3f ms each (median; p99 %.3f ms).\n", n, p50, p99);
}

void engram_render_vec_search(const json_t *record)
{
    const json_t *lists = json_object_get(record, "ids"), *ms = json_object_get(record, "ms");
    size_t n = json_array_size(lists);
    puts("query\tid\tscore");
    for (size_t i = 0; i < n; i++) {
        const json_t *ids = json_array_get(lists, i);
        const json_t *scores = json_array_get(json_object_get(record, "scores"), i);
        for (size_t j = 0; j < json_array_size(ids); j++) {
            const json_t *score = json_array_get(scores, j);
            printf("%zu\t%" PRIu64 "\t%.6g\n", i, engram_id_value(json_array_get(ids, j)),
                   json_is_null(score) ? NAN : json_number_value(score));
        }
    }
    if (n > 0) print_times(n, number_of(ms, "p50"), number_of(ms, "p99"));
}

static void print_method(const json_t *record)
{
    fputs(text_of(record, "in_use"), stdout);
    if (strcmp(text_of(record, "in_use"), text_of(record, "method")) != 0)
        printf(" (asked for: %s)", text_of(record, "method"));
    if (count_of(record, "components") > 0)
        printf(", %lld components", count_of(record, "components"));
    if (count_of(record, "lists") > 0)
        printf(", probing %lld of %lld lists", count_of(record, "probes"),
               count_of(record, "lists"));
    if (count_of(record, "links") > 0) printf(", %lld links", count_of(record, "links"));
}

void engram_render_vec_info(const json_t *record)
{
    const json_t *bytes = json_object_get(record, "bytes");
    printf("Vectors     %lld\nDimensions  %lld\nMetric      %s\nMethod      ",
           count_of(record, "rows"), count_of(record, "dimensions"), text_of(record, "metric"));
    print_method(record);
    fputs("\nCodes       ", stdout);
    print_size(bytes, "codes");
    fputs(", at ", stdout);
    print_count(count_of(record, "bits"), "bit");
    printf(" a dimension; lane %s, seed %lld\nReranking   %s", text_of(record, "lane"),
           count_of(record, "seed"), text_of(record, "rerank"));
    if (count_of(bytes, "rerank") > 0) {
        fputs(", ", stdout);
        print_size(bytes, "rerank");
    }
    fputs("\nFile        ", stdout);
    print_size(bytes, "file");
    printf("\nNext id     %" PRIu64 "\nKernels     %s\n",
           engram_id_value(json_object_get(record, "next_id")), text_of(record, "kernels"));
}
