#include "cli/render_proxy.h"

#include "cli/fields.h"

static void print_request(const json_t *record)
{
    fprintf(stderr, "%s ", text_of(record, "route"));
    if (count_of(record, "status") > 0)
        fprintf(stderr, "%lld: ", count_of(record, "status"));
    else
        fputs("cancelled: ", stderr);
    if (json_is_integer(json_object_get(record, "reused_tokens")))
        fprintf(stderr, "reused %lld of %lld tokens (%lld restored), saved %.2f s, ",
                count_of(record, "reused_tokens"), count_of(record, "prompt_tokens"),
                count_of(record, "restored_tokens"), number_of(record, "seconds_saved"));
    engram_label size = engram_size_label(number_of(record, "bytes_written"));
    fprintf(stderr, "wrote %s%s", size.text, *text_of(record, "remark") ? "; " : "");
    engram_print_line(stderr, text_of(record, "remark"));
}

void engram_render_proxy(const json_t *record)
{
    if (json_object_get(record, "listening")) {
        fputs("Listening on ", stderr);
        engram_print_line(stderr, text_of(record, "listening"));
        fputs(" for ", stderr);
        engram_print_line(stderr, text_of(record, "upstream"));
    } else {
        print_request(record);
    }
    fputc('\n', stderr);
}

void engram_render_proxy_totals(const json_t *totals)
{
    if (count_of(totals, "requests") == 0) return;
    engram_label time = engram_time_label(1e3 * number_of(totals, "seconds_saved"));
    fputs("Proxy        ", stdout);
    print_count(count_of(totals, "requests"), "request");
    printf(": reused %lld of %lld tokens (%lld restored), saved %s, wrote ",
           count_of(totals, "reused_tokens"), count_of(totals, "prompt_tokens"),
           count_of(totals, "restored_tokens"), time.text);
    print_size(totals, "bytes_written");
    putchar('\n');
}
