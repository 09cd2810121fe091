#include "cli/render_eval.h"

#include "cli/fields.h"
#include "eval/summary.h"

static void print_fact(const json_t *record, const char *label, const char *key)
{
    if (*text_of(record, key) == '\0') return;
    printf("%-12s", label);
    engram_print_id(stdout, text_of(record, key));
    putchar('\n');
}

static void print_quality(const char *by, const json_t *signal)
{
    const json_t *ms = json_object_get(signal, "ms");
    printf("%-12s", by);
    for (size_t m = 0; m < ENGRAM_N_METRICS; m++)
        printf("%9.3f", number_of(signal, engram_metric_names[m].key));
    printf("%9.1f%9.1f\n", number_of(ms, "p50"), number_of(ms, "p95"));
}

static void print_differences(const char *by, const json_t *signal)
{
    const json_t *all = json_object_get(signal, "over_words");
    for (size_t m = 0; json_is_object(all) && m < ENGRAM_N_METRICS; m++) {
        const json_t *d = json_object_get(all, engram_metric_names[m].key);
        double low = number_of(d, "low"), high = number_of(d, "high");
        printf("%-12s%-9s%+9.3f", m == 0 ? by : "", engram_metric_names[m].label,
               number_of(d, "mean"));
        if (json_is_number(json_object_get(d, "low"))) printf("   %+.3f to %+.3f", low, high);
        if (low > 0) fputs("   better", stdout);
        if (high < 0) fputs("   worse", stdout);
        putchar('\n');
    }
}

static void print_levels(const char *by, const json_t *signal)
{
    for (size_t i = ENGRAM_N_LEVELS; i-- > 0; by = "") {
        const json_t *level =
            json_object_get(json_object_get(signal, "confidence"), engram_level_names[i]);
        printf("%-12s%-9s%9lld%8.1f%%", by, engram_level_names[i], count_of(level, "queries"),
               100 * number_of(level, "share"));
        if (count_of(level, "queries") > 0) printf("%15.1f%%", 100 * number_of(level, "right"));
        putchar('\n');
    }
}

static void print_each(json_t *signals, void (*print)(const char *by, const json_t *signal))
{
    for (void *at = json_object_iter(signals); at; at = json_object_iter_next(signals, at))
        print(json_object_iter_key(at), json_object_iter_value(at));
}

void engram_render_eval(const json_t *record)
{
    json_t *signals = json_object_get(record, "by");
    printf("Documents   %lld\nQueries     %lld\n", count_of(record, "documents"),
           count_of(record, "queries"));
    print_fact(record, "Judgements", "qrels");
    print_fact(record, "Within", "within");
    print_fact(record, "Model", "model");
    print_fact(record, "Embedder", "embedder");
    print_fact(record, "Store", "store");

    printf("\n%-12s", "By");
    for (size_t m = 0; m < ENGRAM_N_METRICS; m++) printf("%9s", engram_metric_names[m].label);
    puts("   p50 ms   p95 ms");
    print_each(signals, print_quality);
    if (json_object_size(signals) > 1) {
        puts("\nDifference from words     Mean   95% interval");
        print_each(signals, print_differences);
    }
    puts("\nConfidence             Queries    Share   Top hit right");
    print_each(signals, print_levels);
}
