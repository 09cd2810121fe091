#include "cli/render.h"

#include "cli/fields.h"
#include "cli/render_proxy.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>

void engram_render_read(const json_t *record)
{
    fputs("Read ", stdout);
    print_count(count_of(record, "passages_read"), "passage");
    puts(".");
}

void engram_render_add(const json_t *record)
{
    static const char *const others[] = {"updated", "unchanged", "removed", "skipped", "failed"};
    bool has_only_read = count_of(record, "added") == 0;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        has_only_read &= count_of(record, others[i]) == 0;
    if (has_only_read && count_of(record, "passages_read") > 0) {
        engram_render_read(record);
        return;
    }
    fputs("Added ", stdout);
    print_count(count_of(record, "added"), "document");
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (count_of(record, others[i]) > 0)
            printf(", %lld %s", count_of(record, others[i]), others[i]);
    if (count_of(record, "passages_read") > 0) {
        fputs(". ", stdout);
        engram_render_read(record);
    } else {
        puts(".");
    }
}

void engram_render_remember(const json_t *record)
{
    engram_print_id(stdout, text_of(record, "id"));
    putchar('\n');
}

void engram_render_serve(const json_t *record)
{
    fputs("Serving ", stdout);
    engram_print_line(stdout, text_of(record, "store"));
    fputs(" at ", stdout);
    engram_print_line(stdout, text_of(record, "listening"));
    putchar('\n');
}

static void print_pages(const json_t *pages)
{
    long long first = json_integer_value(json_array_get(pages, 0));
    long long last = json_integer_value(json_array_get(pages, 1));
    if (last > first)
        printf(" (pages %lld-%lld)", first, last);
    else if (first > 0)
        printf(" (page %lld)", first);
}

/* A message's id tells its space already. */
static bool is_in_other_space(const json_t *hit)
{
    const char *space = text_of(hit, "space");
    return strcmp(space, "default") != 0 &&
           strncmp(space, ENGRAM_CONVERSATION_SPACE, strlen(ENGRAM_CONVERSATION_SPACE)) != 0;
}

static bool spans_spaces(const json_t *hits)
{
    for (size_t i = 1; i < json_array_size(hits); i++)
        if (strcmp(text_of(json_array_get(hits, i), "space"),
                   text_of(json_array_get(hits, 0), "space")) != 0)
            return true;
    return false;
}

static void print_source(const json_t *hit, bool with_space)
{
    const json_t *lines = json_object_get(hit, "lines");
    long long first = json_integer_value(json_array_get(lines, 0));
    long long last = json_integer_value(json_array_get(lines, 1));
    engram_print_id(stdout, text_of(hit, "id"));
    printf(":%lld", first);
    if (last > first) printf("-%lld", last);
    print_pages(json_object_get(hit, "pages"));
    if (with_space && is_in_other_space(hit)) {
        fputs(" in ", stdout);
        engram_print_line(stdout, text_of(hit, "space"));
    }
    if (*text_of(hit, "title") != '\0') fputs("  ", stdout);
    engram_print_line(stdout, text_of(hit, "title"));
}

void engram_render_parts(FILE *stream, const json_t *hit)
{
    json_t *parts = json_object_get(hit, "parts"), *attended = json_object_get(hit, "attended");
    const char *joint = "    score: ";
    for (void *at = json_object_iter(parts); at;
         at = json_object_iter_next(parts, at), joint = ", ")
        fprintf(stream, "%s%s %+.2f", joint, json_object_iter_key(at),
                json_number_value(json_object_iter_value(at)));
    if (parts) fputc('\n', stream);
    for (size_t i = 0; i < json_array_size(attended); i++) {
        fputs(i == 0 ? "    attended: " : ", ", stream);
        engram_print_line(stream, text_of(json_array_get(attended, i), "word"));
        fprintf(stream, " %.0f%%", 100 * number_of(json_array_get(attended, i), "share"));
    }
    if (json_array_size(attended) > 0) fputc('\n', stream);
}

static void print_course(const json_t *record)
{
    const json_t *stages = json_object_get(record, "stages");
    if (!stages) return;
    printf("Confidence %s (%.0f%%), margin %.2f", text_of(record, "confidence"),
           100 * number_of(record, "probability"), number_of(record, "margin"));
    if (count_of(record, "examined") > 0) {
        fputs(", attending to ", stdout);
        print_count(count_of(record, "examined"), "passage");
    }
    for (size_t i = 0; i < json_array_size(stages); i++)
        printf("%s%s", i == 0 ? ". Stages: " : ", ", json_string_value(json_array_get(stages, i)));
    puts(".");
}

static bool is_unsure(const json_t *record)
{
    return strcmp(text_of(record, "confidence"), "low") == 0;
}

void engram_render_search(const json_t *record)
{
    const json_t *hits = json_object_get(record, "hits");
    bool with_spaces = spans_spaces(hits), is_one_of_many = json_object_get(record, "query_id");
    if (is_one_of_many) {
        fputs("# ", stdout);
        engram_print_line(stdout, text_of(record, "query_id"));
        putchar('\n');
    }
    if (json_array_size(hits) == 0) fputs("No passage matches.\n", stderr);
    for (size_t i = 0; i < json_array_size(hits); i++) {
        const json_t *hit = json_array_get(hits, i);
        print_source(hit, with_spaces);
        printf("  (%.2f)\n    ", number_of(hit, "score"));
        engram_print_line(stdout, text_of(hit, "snippet"));
        putchar('\n');
        engram_render_parts(stdout, hit);
    }
    print_course(record);
    if (json_array_size(hits) > 0 && !is_one_of_many && is_unsure(record)) {
        fflush(stdout);
        fputs("No passage clearly fits the query.\n", stderr);
    }
}

static void print_cost(const json_t *tokens, const json_t *ms)
{
    engram_label first = engram_time_label(number_of(ms, "first_token"));
    engram_label saved = engram_time_label(number_of(ms, "reading"));
    fflush(stdout);
    fprintf(stderr, "First token in %s: %lld tokens evaluated", first.text,
            count_of(tokens, "evaluated"));
    if (count_of(tokens, "restored") > 0)
        fprintf(stderr, ", %lld restored, saving %s of reading", count_of(tokens, "restored"),
                saved.text);
    fputs(".\n", stderr);
}

void engram_render_answer(const json_t *record)
{
    const json_t *sources = json_object_get(record, "sources");
    bool with_spaces = spans_spaces(sources);
    if (json_is_true(json_object_get(record, "truncated"))) fputs(" [cut off]", stdout);
    if (is_unsure(record))
        fputs("\n\nThe memory may not hold the answer: no passage clearly fits the question.",
              stdout);
    puts("\n\nSources:");
    for (size_t i = 0; i < json_array_size(sources); i++) {
        fputs("  ", stdout);
        print_source(json_array_get(sources, i), with_spaces);
        putchar('\n');
        engram_render_parts(stdout, json_array_get(sources, i));
    }
    print_course(record);
    print_cost(json_object_get(record, "tokens"), json_object_get(record, "ms"));
}

void engram_render_feedback(const json_t *record)
{
    bool cleared = !json_is_string(json_object_get(record, "verdict"));
    fputs(cleared ? "Cleared the verdict on " : "Marked ", stdout);
    engram_print_id(stdout, text_of(record, "id"));
    printf("%s%s for that question.\n", cleared ? "" : " ", text_of(record, "verdict"));
}

void engram_render_listing(const json_t *record)
{
    engram_label size = engram_size_label(number_of(record, "bytes"));
    long long n = count_of(record, "passages");
    engram_print_line(stdout, text_of(record, "space"));
    printf("\t%9s %5lld passage%c  ", size.text, n, n == 1 ? ' ' : 's');
    engram_print_id(stdout, text_of(record, "id"));
    putchar('\n');
}

/* Into a file or a pipe go the very bytes, since this is how a lost file is got back. */
static void print_verbatim(const char *text)
{
    if (isatty(STDOUT_FILENO))
        engram_print_text(stdout, text);
    else
        fputs(text, stdout);
}

void engram_render_document(const json_t *record)
{
    const char *text = text_of(record, "text");
    size_t n = json_string_length(json_object_get(record, "text"));
    print_verbatim(text);
    if (isatty(STDOUT_FILENO) && n > 0 && text[n - 1] != '\n') putchar('\n');
}

void engram_render_forget(const json_t *record)
{
    fputs("Forgot ", stdout);
    if (count_of(record, "removed") == 0 && count_of(record, "bytes_freed") > 0) {
        print_size(record, "bytes_freed");
        fputs(" of KV", stdout);
    } else {
        print_count(count_of(record, "removed"), "document");
    }
    puts(".");
}

static void print_if_any(const json_t *record, const char *key, const char *label)
{
    if (*text_of(record, key) == '\0') return;
    printf("\n%s", label);
    engram_print_line(stdout, text_of(record, key));
}

static void print_cold(const json_t *cold)
{
    const char *place = text_of(cold, "place");
    if (*place == '\0' && count_of(cold, "passages") + count_of(cold, "to_remove") == 0) return;
    fputs("\nCold KV      ", stdout);
    print_size(cold, "bytes");
    fputs(" for ", stdout);
    print_count(count_of(cold, "passages"), "passage");
    if (count_of(cold, "to_remove") > 0)
        printf(", and %lld to remove: run `engram gc`", count_of(cold, "to_remove"));
    if (*place == '\0') return;
    print_if_any(cold, "place", "Cold store   ");
    printf("\nUnused KV    warm: %s, then cold: %s\nCold budget  ", text_of(cold, "warm_for"),
           text_of(cold, "cold_for"));
    if (count_of(cold, "budget") > 0)
        print_size(cold, "budget");
    else
        fputs("no limit", stdout);
}

void engram_render_stats(const json_t *record)
{
    const json_t *bytes = json_object_get(record, "bytes");
    const char *model = text_of(record, "model");
    fputs("Store        ", stdout);
    engram_print_line(stdout, text_of(record, "store"));
    fputs("\nModel        ", stdout);
    engram_print_line(stdout, *model ? model : "none yet");
    print_if_any(record, "search_model", "Searches     ");
    print_if_any(record, "embedder", "Embedder     ");
    printf("\nDocuments    %lld, ", count_of(record, "documents"));
    print_size(bytes, "text");
    printf("\nPassages     %lld, of which %lld unread", count_of(record, "passages"),
           count_of(record, "unread"));
    if (count_of(record, "partly_read") > 0)
        printf(" and %lld partly read: run `engram read`", count_of(record, "partly_read"));
    fputs("\nSearch keys  ", stdout);
    print_size(bytes, "search_keys");
    printf(" for %lld tokens\nVectors      ", count_of(record, "tokens"));
    print_size(bytes, "vectors");
    fputs("\nPassage KV   ", stdout);
    print_size(bytes, "passage_kv");
    fputs(" for ", stdout);
    print_count(count_of(record, "passages_with_kv"), "passage");
    print_if_any(record, "codec", "Codec        ");
    fputs("\nPrefix KV    ", stdout);
    print_size(bytes, "prefix_kv");
    fputs("\nKV budget    ", stdout);
    print_size(bytes, "kv_budget");
    print_cold(json_object_get(record, "cold"));
    fputs("\nFeedback     ", stdout);
    print_count(count_of(record, "verdicts"), "verdict");
    putchar('\n');
    engram_render_proxy_totals(json_object_get(record, "proxy"));
}

void engram_render_check(const json_t *record)
{
    static const char *const parts[][2] = {
        {"catalogue", "Catalogue"}, {"text", "Documents"},     {"words", "Word index"},
        {"keys", "Search keys"},    {"prefixes", "Prefix KV"}, {"warm", "Warm KV"},
        {"cold", "Cold KV"},
    };
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        const json_t *part = json_object_get(record, parts[i][0]);
        printf("%-13s%lld checked, %lld damaged", parts[i][1], count_of(part, "checked"),
               count_of(part, "damaged"));
        if (count_of(part, "mended") > 0) printf(", %lld mended", count_of(part, "mended"));
        putchar('\n');
    }
}

void engram_render_gc(const json_t *record)
{
    if (count_of(record, "recoded") > 0) {
        fputs("Recoded ", stdout);
        print_count(count_of(record, "recoded"), "passage");
        fputs(". ", stdout);
    }
    if (count_of(record, "cooled") > 0) {
        fputs("Moved ", stdout);
        print_count(count_of(record, "cooled"), "passage");
        fputs(" to the cold store. ", stdout);
    }
    fputs("Freed ", stdout);
    print_size(record, "bytes_freed");
    puts(".");
}

void engram_render_pull(const json_t *record)
{
    print_verbatim(text_of(record, "path"));
    putchar('\n');
}
