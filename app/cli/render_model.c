/* What `inspect` found of a model, for a person. */
#include "cli/render_model.h"

#include "cli/fields.h"

static void label(const char *name)
{
    printf("%-18s", name);
}

/* Below this there is only the rounding of floats, whose digits mean nothing. */
#define NEGLIGIBLE 1e-6

static void print_measure(const json_t *record, const char *key)
{
    double x = number_of(record, key);
    if (x < NEGLIGIBLE)
        printf("under %g", NEGLIGIBLE);
    else
        printf("%.2g", x);
}

static void print_layers(const json_t *record)
{
    const json_t *layers = json_object_get(record, "layers");
    label("Layers");
    printf("%lld", count_of(layers, "all"));
    if (count_of(layers, "recurrent"))
        printf(", %lld of them recurrent", count_of(layers, "recurrent"));
    if (count_of(layers, "gpu")) printf("; %lld on a GPU", count_of(layers, "gpu"));
    putchar('\n');

    const json_t *kinds = json_object_get(record, "attention");
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        const json_t *kind = json_array_get(kinds, i);
        label(i == 0 ? "Attention" : "");
        print_count(count_of(kind, "layers"), "layer");
        if (json_is_true(json_object_get(kind, "sliding")))
            printf(" with a window of %lld", count_of(record, "window"));
        fputs(": ", stdout);
        print_count(count_of(kind, "kv_heads"),
                    count_of(kind, "value_size") ? "KV head" : "latent");
        printf(" of %lld, RoPE on %lld\n", count_of(kind, "key_size"), count_of(kind, "rotated"));
    }
}

static void print_prefixes(const json_t *prefixes)
{
    label("Prefixes");
    if (!json_is_object(prefixes)) {
        puts("no: `ask --in` reads the text each time");
        return;
    }
    fputs("exact: ", stdout);
    if (count_of(prefixes, "token_bytes")) {
        print_size(prefixes, "token_bytes");
        printf(" a token in %s%s", text_of(prefixes, "cache_type"),
               count_of(prefixes, "snapshot_bytes") ? ", and " : "");
    }
    if (count_of(prefixes, "snapshot_bytes")) {
        print_size(prefixes, "snapshot_bytes");
        fputs(" a snapshot", stdout);
    }
    putchar('\n');
}

static void print_passages(const json_t *passages)
{
    label("Passages");
    if (!json_is_object(passages)) {
        puts("cannot be spliced: `ask` reads those that it finds");
        return;
    }
    fputs("spliced: ", stdout);
    print_size(passages, "token_bytes");
    printf(" a token, %.1fx smaller than f16\n",
           number_of(passages, "f16_token_bytes") / number_of(passages, "token_bytes"));
    label("Codec");
    printf("%s; KL ", text_of(passages, "codec"));
    print_measure(passages, "kl");
    fputs(", where f16 has ", stdout);
    print_measure(passages, "f16_kl");
    putchar('\n');
}

static void print_tests(const json_t *tests)
{
    static const char *const names[][2] = {{"prefix_kl", "KL of a prefix"},
                                           {"splice_kl", "KL of a splice"},
                                           {"key_drift", "drift of keys"}};
    const char *joint = "";
    label("Self-test");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!json_object_get(tests, names[i][0])) continue;
        printf("%s%s ", joint, names[i][1]);
        print_measure(tests, names[i][0]);
        joint = ", ";
    }
    puts(*joint ? "" : "could not be run");
}

void engram_render_model(const json_t *record)
{
    label("Model");
    engram_print_line(stdout, text_of(record, "model"));
    putchar('\n');
    label("Architecture");
    engram_print_line(stdout, text_of(record, "architecture"));
    printf(", %.0fM parameters, a context of %lld tokens\n", number_of(record, "parameters") / 1e6,
           count_of(record, "context"));
    print_layers(record);
    print_prefixes(json_object_get(record, "prefixes"));
    print_passages(json_object_get(record, "passages"));
    label("Search");
    fputs(json_is_true(json_object_get(record, "attention_search")) ? "by words, attention"
                                                                    : "by words",
          stdout);
    if (*text_of(record, "fingerprints"))
        printf(" and fingerprints of its %s", text_of(record, "fingerprints"));
    putchar('\n');
    print_tests(json_object_get(record, "self_test"));
}
