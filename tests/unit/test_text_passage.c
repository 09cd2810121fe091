#include "support.h"

#include "base/utf8.h"
#include "text/passage.h"
#include "text/space.h"

enum { MAX = ENGRAM_PASSAGE_MAX_BYTES, MAX_PASSAGES = 1 << 14 };

typedef struct {
    engram_passage at[MAX_PASSAGES];
    size_t n;
} passages;

static passages got, edited;

/* Also checks what must hold for every text. */
static void split(const engram_buffer *text, passages *out)
{
    engram_splitter splitter = engram_splitter_start(text->data, text->size);
    size_t covered = 0;
    for (out->n = 0; engram_splitter_next(&splitter, &out->at[out->n]); out->n++) {
        engram_passage passage = out->at[out->n];
        require(out->n + 1 < MAX_PASSAGES && passage.text == (const char *)text->data + covered);
        require(passage.size > 0 && passage.size <= MAX);
        require(engram_utf8_span(passage.text, passage.size) == passage.size);
        covered += passage.size;
    }
    assert_int_equal(covered, text->size);
}

static bool starts_with(engram_passage passage, const char *start)
{
    return strncmp(passage.text, start, strlen(start)) == 0;
}

static bool ends_with(engram_passage passage, const char *end)
{
    return memcmp(passage.text + passage.size - strlen(end), end, strlen(end)) == 0;
}

static size_t below(size_t n, uint64_t *seed)
{
    return (size_t)(engram_random(seed) % n);
}

static void repeat(engram_buffer *text, const char *piece, size_t times)
{
    while (times-- > 0) engram_buffer_puts(text, piece);
}

/* ---- Made-up texts, a unit at a time -------------------------------------------------------- */

typedef void writer(engram_buffer *text, uint64_t *seed);

static void put_word(engram_buffer *text, uint64_t *seed)
{
    for (size_t n = 3 + below(6, seed); n > 0; n--)
        engram_buffer_put(text, &"etaoinshrdlu"[below(12, seed)], 1);
}

static void put_words(engram_buffer *text, uint64_t *seed)
{
    for (size_t n = 4 + below(16, seed); n > 0; n--) {
        put_word(text, seed);
        engram_buffer_puts(text, " ");
    }
}

static void put_sentence(engram_buffer *text, uint64_t *seed)
{
    engram_buffer_puts(text, "Then Mr. Smith ");
    put_words(text, seed);
    engram_buffer_puts(text, "ended. ");
}

static void put_paragraph(engram_buffer *text, uint64_t *seed)
{
    for (size_t n = 1 + below(5, seed); n > 0; n--) put_sentence(text, seed);
    engram_buffer_puts(text, "\n\n");
}

static void put_chinese(engram_buffer *text, uint64_t *seed)
{
    for (size_t n = 8 + below(30, seed); n > 0; n--)
        engram_buffer_put(text, &"天地玄黄宇宙洪荒日月盈昃"[3 * below(12, seed)], 3);
    engram_buffer_puts(text, "。」");
}

static void put_statement(engram_buffer *text, uint64_t *seed)
{
    engram_buffer_printf(text,
                         "INSERT INTO readings (station, instrument, taken_at, quantity, "
                         "value) VALUES (%zu);\n",
                         below(1000000, seed));
}

static void put_commented_code(engram_buffer *text, uint64_t *seed)
{
    engram_buffer_printf(text, "# Set it\nx = %zu\n", below(1000000, seed));
}

static engram_buffer write_text(writer *put, size_t size, uint64_t seed)
{
    engram_buffer text = {0};
    while (text.size < size) put(&text, &seed);
    return text;
}

/* ---- Tests ---------------------------------------------------------------------------------- */

static void a_short_text_is_one_passage(void **state)
{
    (void)state;
    engram_buffer text = {0};
    split(&text, &got);
    assert_int_equal(got.n, 0);

    engram_buffer_puts(&text, "\n\n# Title\n\n");
    repeat(&text, "A line.\n\n# or a comment\nx = 1\n", 46);
    repeat(&text, "\n", MAX - text.size);
    split(&text, &got);
    assert_int_equal(got.n, 1);
    assert_int_equal(got.at[0].first_line, 3);
    assert_int_equal(got.at[0].last_line, 4 + 4 * 46);
    engram_buffer_free(&text);
}

static void cuts_fall_at_the_best_kind_of_break(void **state)
{
    (void)state;
    static const struct {
        writer *put;
        const char *ending;
    } kinds[] = {{put_paragraph, "\n\n"}, {put_sentence, "ended. "}, {put_chinese, "。」"},
                 {put_statement, ";\n"},  {put_words, " "},          {put_word, ""}};
    for (size_t k = 0; k < ENGRAM_COUNT(kinds); k++) {
        engram_buffer text = write_text(kinds[k].put, 100000, k);
        split(&text, &got);
        size_t n_right = 0;
        for (size_t i = 0; i < got.n; i++) n_right += ends_with(got.at[i], kinds[k].ending);
        assert_in_range(n_right, got.n - got.n / 50, got.n);
        assert_in_range(text.size, 700 * got.n, 1000 * got.n);
        engram_buffer_free(&text);
    }
}

static void headings_start_passages_except_in_fences(void **state)
{
    (void)state;
    static const char *const headings[] = {"## Part\n\n", "Part\n====\n\n", "# Part\n## Sub\n"};
    engram_buffer text = {0};
    for (size_t i = 0; i < 12; i++) {
        engram_buffer_puts(&text, headings[i % 3]);
        repeat(&text, "Some words of text.\n\n", 25);
        engram_buffer_puts(&text, "````sh\n```\n\n# no heading\n\n");
        repeat(&text, "echo one two three\n", 26);
        engram_buffer_puts(&text, "````\n\n\n");
    }
    split(&text, &got);
    assert_int_equal(got.n, 12);
    for (size_t i = 0; i < got.n; i++) require(starts_with(got.at[i], headings[i % 3]));
    assert_int_equal(got.at[1].first_line, got.at[0].last_line + 3);
    engram_buffer_free(&text);
}

static void comments_and_short_sections_make_no_crumbs(void **state)
{
    (void)state;
    engram_buffer text = write_text(put_commented_code, 20000, 1);
    repeat(&text, "\n## Short\n\nText.\n", 500);
    split(&text, &got);
    for (size_t i = 0; i < got.n; i++) require(got.at[i].size > 400 && starts_with(got.at[i], "#"));
    engram_buffer_free(&text);
}

static void any_text_is_tiled(void **state)
{
    (void)state;
    static const char *const pieces[] = {"x",     "🙂",  "\u0301", " ",  "\n",
                                         "# a\n", "```\n", "。",     ". A"};
    engram_buffer text = {0};
    repeat(&text, "0123456789", 500000);
    split(&text, &got);
    engram_buffer_truncate(&text, 0);
    repeat(&text, "é語🙂", 555555);
    split(&text, &got);
    uint64_t seed = 7;
    for (size_t round = 0; round < 200; round++) {
        engram_buffer_truncate(&text, 0);
        for (size_t n = below(30, &seed); n > 0; n--)
            repeat(&text, pieces[below(ENGRAM_COUNT(pieces), &seed)],
                   1 + below((size_t)1 << below(12, &seed), &seed));
        split(&text, &got);
    }
    engram_buffer_free(&text);
}

static void white_space_that_fits_joins_some_text(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 100, 500, 1000, MAX - 1, 3000};
    for (size_t i = 0; i < ENGRAM_COUNT(sizes) * ENGRAM_COUNT(sizes); i++) {
        size_t before = sizes[i / ENGRAM_COUNT(sizes)], after = sizes[i % ENGRAM_COUNT(sizes)];
        for (size_t run = 450; run < MAX && before + after > 0; run += 73) {
            engram_buffer text = {0};
            repeat(&text, "x", before);
            repeat(&text, run % 2 ? " " : "\n", run);
            repeat(&text, "y", after);
            split(&text, &got);
            for (size_t k = 0; k < got.n; k++)
                require(engram_space_trim(got.at[k].text, got.at[k].size) > 0);
            engram_buffer_free(&text);
        }
    }
}

static bool same(engram_passage a, engram_passage b)
{
    return a.size == b.size && memcmp(a.text, b.text, a.size) == 0;
}

/* Of `a` or `b`, whichever has more: so this covers both an insertion and its deletion. */
static size_t count_changed(const passages *a, const passages *b)
{
    size_t fewer = a->n < b->n ? a->n : b->n, head = 0, tail = 0;
    while (head < fewer && same(a->at[head], b->at[head])) head++;
    while (head + tail < fewer && same(a->at[a->n - 1 - tail], b->at[b->n - 1 - tail])) tail++;
    return a->n + b->n - fewer - head - tail;
}

static size_t changed_by_an_insertion(writer *put, uint64_t seed)
{
    uint64_t other_seed = ~seed;
    engram_buffer old = write_text(put, 16000, seed), new = {0};
    while (new.size < 6000) put(&new, &seed);
    size_t resume = new.size;
    put(&new, &other_seed);
    engram_buffer_puts(&new, engram_buffer_text(&old) + resume);
    split(&old, &got);
    split(&new, &edited);
    size_t n_changed = count_changed(&got, &edited);
    engram_buffer_free(&old);
    engram_buffer_free(&new);
    return n_changed;
}

static void an_edit_changes_only_the_passages_around_it(void **state)
{
    (void)state;
    static writer *const writers[] = {put_paragraph, put_sentence, put_chinese,
                                      put_statement, put_words,    put_word};
    for (size_t k = 0; k < ENGRAM_COUNT(writers); k++) {
        size_t n_beyond_three = 0;
        for (uint64_t seed = 0; seed < 100; seed++) {
            size_t n_changed = changed_by_an_insertion(writers[k], seed);
            assert_in_range(n_changed, 1, 6);
            n_beyond_three += n_changed > 3;
        }
        assert_in_range(n_beyond_three, 0, 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_text_is_one_passage),
        cmocka_unit_test(cuts_fall_at_the_best_kind_of_break),
        cmocka_unit_test(headings_start_passages_except_in_fences),
        cmocka_unit_test(comments_and_short_sections_make_no_crumbs),
        cmocka_unit_test(any_text_is_tiled),
        cmocka_unit_test(white_space_that_fits_joins_some_text),
        cmocka_unit_test(an_edit_changes_only_the_passages_around_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
