#include "cli/render_chat.h"

#include "base/utf8.h"
#include "cli/fields.h"
#include "cli/render.h"

#include <string.h>
#include <time.h>

enum { MAX_EXCERPT = 60 };

static void print_excerpt(const char *text)
{
    char start[MAX_EXCERPT + 1] = {0};
    size_t n = strcspn(text, "\n");
    memcpy(start, text, engram_utf8_whole(text, n < MAX_EXCERPT ? n : MAX_EXCERPT));
    engram_print_line(stderr, start);
    if (strlen(start) < strlen(text)) fputs("...", stderr);
}

/* Only replies go to stdout, so that a script can take them as they are. */
void engram_render_turn(const json_t *record)
{
    const json_t *sources = json_object_get(record, "sources");
    puts(json_is_true(json_object_get(record, "truncated")) ? " [cut off]" : "");
    fflush(stdout);
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const json_t *hit = json_array_get(sources, i);
        fputs("  recalled ", stderr);
        engram_print_id(stderr, text_of(hit, "id"));
        if (*text_of(hit, "title") != '\0') {
            fputs(" (", stderr);
            engram_print_line(stderr, text_of(hit, "title"));
            fputc(')', stderr);
        }
        fputs(": ", stderr);
        print_excerpt(text_of(hit, "snippet"));
        fputc('\n', stderr);
        engram_render_parts(stderr, hit);
    }
}

static void print_time(long long seconds)
{
    char text[32] = "?";
    struct tm local;
    if (localtime_r(&(time_t){seconds}, &local)) (void)strftime(text, sizeof text, "%F %R", &local);
    fputs(text, stdout);
}

void engram_render_session(const json_t *record)
{
    long long n = count_of(record, "turns");
    print_time(count_of(record, "modified"));
    printf("  %5lld turn%c  ", n, n == 1 ? ' ' : 's');
    engram_print_line(stdout, text_of(record, "session"));
    putchar('\n');
}

void engram_render_message(const json_t *record)
{
    if (count_of(record, "turn") > 0) {
        printf("#%lld  ", count_of(record, "turn"));
        print_time(count_of(record, "time"));
        fputs("  ", stdout);
    }
    printf("%s\n", text_of(record, "role"));
    engram_print_text(stdout, text_of(record, "content"));
    fputs("\n\n", stdout);
}

void engram_render_session_forget(const json_t *record)
{
    fputs("Forgot the conversation's ", stdout);
    print_count(count_of(record, "removed"), "message");
    puts(".");
}
