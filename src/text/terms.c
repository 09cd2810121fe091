#include "text/terms.h"

#include "text/fold.h"

#include <pthread.h>
#include <stdio.h>
#include <utf8proc.h>

enum {
    RULES = 1,    /* raise this with any change to the terms of any text */
    MAX_NAME = 80 /* bytes; anything longer is more likely base64 than camelCase */
};

typedef struct {
    const char *text, *end;
    engram_term_fn *visit;
    void *user;
    engram_buffer folded; /* the word or run in hand */
} splitter;

/* The term is what has been folded from `from` on. */
static void emit(const splitter *s, size_t from, const char *source)
{
    if (s->folded.size > from && !s->folded.failed)
        s->visit((const char *)s->folded.data + from, s->folded.size - from,
                 (size_t)(source - s->text), s->user);
}

/* Folds a character with its marks, and returns what follows. */
static const char *fold(splitter *s, engram_char c)
{
    for (const char *next = c.next;; next = c.next) {
        engram_char_fold(c.code, &s->folded);
        c = engram_char_at(next, s->end);
        if (c.kind != ENGRAM_CHAR_MARK) return next;
    }
}

static bool is_unspaced(engram_char_kind kind)
{
    return kind == ENGRAM_CHAR_SOUND || kind == ENGRAM_CHAR_SENSE;
}

static const char *split_run(splitter *s, const char *at)
{
    const char *before = NULL;
    size_t from_before = 0;
    for (engram_char c = engram_char_at(at, s->end); is_unspaced(c.kind);) {
        size_t from = s->folded.size;
        const char *next = fold(s, c);
        engram_char following = engram_char_at(next, s->end);
        if (before) emit(s, from_before, before);
        if (c.kind == ENGRAM_CHAR_SENSE || (!before && !is_unspaced(following.kind)))
            emit(s, from, at);
        before = at;
        from_before = from;
        at = next;
        c = following;
    }
    return at;
}

static const char *end_of_word(const splitter *s, const char *at)
{
    for (;;) {
        engram_char c = engram_char_at(at, s->end);
        if (c.kind == ENGRAM_CHAR_BREAK || is_unspaced(c.kind)) return at;
        at = c.next;
    }
}

/* As in maxTokens, utf8Decode and HTTPServer, but not URLs. */
static bool is_hump(const splitter *s, engram_char_kind before, engram_char c)
{
    if (c.kind != ENGRAM_CHAR_UPPER) return false;
    if (before == ENGRAM_CHAR_LOWER) return true;
    engram_char second = engram_char_at(c.next, s->end);
    return second.kind == ENGRAM_CHAR_LOWER &&
           engram_char_at(second.next, s->end).kind == ENGRAM_CHAR_LOWER;
}

/* Where something starts, in the text and in what has been folded. */
typedef struct {
    const char *source;
    size_t from;
} mark;

static const char *split_word(splitter *s, const char *start)
{
    const char *end = end_of_word(s, start);
    bool is_name = end - start <= MAX_NAME;
    mark part = {start}, segment = {start}; /* the second lies between underscores */
    engram_char_kind before = ENGRAM_CHAR_BREAK;
    for (const char *at = start; at < end;) {
        engram_char c = engram_char_at(at, s->end);
        if (before == ENGRAM_CHAR_UNDERSCORE && c.kind != before) {
            emit(s, part.from, part.source);
            if (part.from > segment.from) emit(s, segment.from, segment.source);
            part = segment = (mark){at, s->folded.size};
        } else if (is_name && is_hump(s, before, c)) {
            /* The i of iPhone would only find the pronoun. */
            if (s->folded.size - part.from > 1) emit(s, part.from, part.source);
            part = (mark){at, s->folded.size};
        }
        before = c.kind;
        at = fold(s, c);
    }
    emit(s, part.from, part.source);
    if (part.from > segment.from) emit(s, segment.from, segment.source);
    if (is_name && segment.from > 0) emit(s, 0, start);
    return end;
}

bool engram_terms_each(const char *text, size_t n, engram_term_fn *visit, void *user)
{
    splitter s = {text, text + n, visit, user};
    for (const char *at = text; at < s.end;) {
        engram_char c = engram_char_at(at, s.end);
        engram_buffer_truncate(&s.folded, 0);
        if (c.kind == ENGRAM_CHAR_BREAK || c.kind == ENGRAM_CHAR_MARK ||
            c.kind == ENGRAM_CHAR_UNDERSCORE)
            at = c.next;
        else
            at = is_unspaced(c.kind) ? split_run(&s, at) : split_word(&s, at);
    }
    bool ok = !s.folded.failed;
    engram_buffer_free(&s.folded);
    return ok;
}

static void put_term(const char *term, size_t size, size_t offset, void *out)
{
    (void)offset;
    engram_buffer_put(out, term, size);
    engram_buffer_put(out, " ", 1);
}

void engram_terms_of_text(const char *text, size_t n, engram_buffer *out)
{
    if (!engram_terms_each(text, n, put_term, out)) out->failed = true;
}

static char version[64];

static void write_version(void)
{
    snprintf(version, sizeof version, "%d, Unicode %s", RULES, utf8proc_unicode_version());
}

const char *engram_terms_version(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, write_version);
    return version;
}
