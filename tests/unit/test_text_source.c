#include "support.h"

#include "text/source.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LIMIT = 100000 };

static char seen[4096]; /* "id|title|metadata|text;" for each document, as far as they fit */
static size_t n_seen;

static engram_status note(const engram_source_document *document, void *user, engram_error *err)
{
    (void)user;
    if (strcmp(document->text, "stop") == 0) return engram_fail(err, ENGRAM_ERR_FULL, "stopped");
    assert_int_equal(strlen(document->text), document->size);
    size_t used = strlen(seen);
    snprintf(seen + used, sizeof seen - used, "%s|%s|%s|%s;", document->id ? document->id : "-",
             document->title, document->metadata, document->text);
    n_seen++;
    return ENGRAM_OK;
}

static engram_status read_fd(int fd, const char *name)
{
    seen[0] = '\0';
    n_seen = 0;
    engram_source source = {fd, name, LIMIT, .is_stream = !name};
    return engram_source_read(&source, note, NULL, &test_error);
}

/* If `size` is more than n, the file ends in a hole. */
static engram_status read_bytes(const char *name, const void *bytes, size_t n, off_t size)
{
    FILE *file = tmpfile();
    require(file && write(fileno(file), bytes, n) == (ssize_t)n);
    require(ftruncate(fileno(file), size) == 0 && lseek(fileno(file), 0, SEEK_SET) == 0);
    engram_status st = read_fd(fileno(file), name);
    fclose(file);
    return st;
}

static engram_status read_text(const char *name, const char *text)
{
    return read_bytes(name, text, strlen(text), (off_t)strlen(text));
}

static void assert_reads(const char *name, const char *text, const char *want)
{
    assert_ok(read_text(name, text));
    assert_string_equal(seen, want);
}

static void assert_skipped(engram_status st, const char *reason)
{
    assert_fails(st, ENGRAM_ERR_UNSUPPORTED, reason);
    assert_string_equal(test_error.message, reason);
}

static void plain_text_is_one_document(void **state)
{
    (void)state;
    assert_reads("a.txt", "\uFEFFcafe\u0301\r\nend", "-||{}|café\nend;");
    assert_reads("a.json", "{\"id\":1,\"text\":\"a\"}", "-||{}|{\"id\":1,\"text\":\"a\"};");
    assert_fails(read_text("a.txt", "é\n\xFF"), ENGRAM_ERR_INVALID, "a.txt:2: not valid UTF-8");
    assert_fails(read_text("a.txt", "stop"), ENGRAM_ERR_FULL, "stopped");
}

static void rows_are_documents(void **state)
{
    (void)state;
    assert_reads(
        "a.JSONL",
        "{\"_id\":\"e\u0301\",\"title\":\"T\",\"text\":\"x\\r\\n\u0303\",\"id\":2}\r\n \r\n"
        "\uFEFF{\"id\":7.0,\"title\":null,\"metadata\":null,\"text\":\"\"}\n"
        "{\"text\":\"y\",\"z\":0.1,\"b\":1,\"list\":[],\"metadata\":{\"b\":[true]}}\n"
        "{\"id\":18446744073709551615,\"title\":1984,\"text\":\"z\"}",
        "é|T|{\"id\":2}|x\n\u0303;"
        "7||{}|;"
        "a.JSONL#4||{\"b\":[true],\"z\":0.1}|y;"
        "18446744073709551615|1984|{}|z;");
    assert_reads("a.ndjson", "{\"id\":-1,\"text\":\"caf\xE9\"}\n", "-1||{}|café;");
    assert_fails(read_text("a.jsonl", "{\"text\":\"stop\"}\n{\"text\":\"a\"}"), ENGRAM_ERR_FULL,
                 "stopped");
    assert_int_equal(n_seen, 0);
}

static void a_bad_row_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"text\":\"cut", "a.jsonl:3: not valid JSON"},
        {"{\"id\":\"\",\"text\":\"a\"}", "a.jsonl:3: \"id\" is empty"},
        {"{\"id\":[],\"text\":\"a\"}", "a.jsonl:3: \"id\" must be"},
        {"{\"id\":1}", "a.jsonl:3: the row has no \"text\""},
        {"{\"text\":null}", "a.jsonl:3: \"text\" must be"},
        {"{\"text\":\"a\",\"metadata\":3}", "a.jsonl:3: \"metadata\" must be"},
        {"{\"text\":\"a\\u0000\"}", "a.jsonl:3: a string contains a NUL"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        char text[200];
        snprintf(text, sizeof text, "{\"text\":\"fine\"}\n\n%s\n", cases[i][0]);
        assert_fails(read_text("a.jsonl", text), ENGRAM_ERR_INVALID, cases[i][1]);
    }
}

static void a_stream_is_judged_by_its_first_line(void **state)
{
    (void)state;
    static const char *const plain[] = {"{\"text\":\"a\"}", "{\"id\":1,\"x\":{\"text\":\"a\"}}",
                                        "{\"id\":1,\"text\":\"a\"} and so on", "words"};
    for (size_t i = 0; i < ENGRAM_COUNT(plain); i++) {
        assert_ok(read_text(NULL, plain[i]));
        require(seen[0] == '-' && strstr(seen, plain[i]));
    }
    static const char rows[] = "\n {\"id\":1,\"text\":\"a\"}\n{\"text\":\"b\"}\n";
    int ends[2];
    require(pipe(ends) == 0 && write(ends[1], rows, strlen(rows)) > 0 && close(ends[1]) == 0);
    assert_ok(read_fd(ends[0], NULL));
    assert_string_equal(seen, "1||{}|a;||{}|b;");
    close(ends[0]);
}

static void what_is_not_a_document_is_skipped(void **state)
{
    (void)state;
    assert_skipped(read_text("a.txt", ""), "empty");
    assert_skipped(read_text(NULL, "\uFEFF \r\n\t"), "empty");
    assert_skipped(read_text("a.jsonl", "\n\n"), "empty");
    assert_skipped(read_bytes("a.bin", "", 0, (off_t)LIMIT * 100), "binary");
    assert_fails(read_bytes("a.csv", "a,b\n1,2\0", 8, 8), ENGRAM_ERR_INVALID, "a.csv:2: a NUL");
    assert_skipped(read_text("a.jsonl", "{\"level\":3}\n"), "JSON Lines without a \"text\" field");
}

static void the_limit_applies_to_each_document(void **state)
{
    (void)state;
    engram_buffer text = {0};
    engram_buffer_printf(&text, "%*s", LIMIT, "x");
    assert_ok(read_text("a.txt", text.data));
    /* The hole's NULs would be an error, so this also shows that they are not read. */
    assert_fails(read_bytes("a.txt", text.data, text.size, LIMIT + 1), ENGRAM_ERR_LIMIT,
                 "a.txt: larger than the limit of 100000 bytes");
    memset(text.data, 0x80, 1); /* a euro sign, which grows to three bytes */
    assert_fails(read_text(NULL, text.data), ENGRAM_ERR_LIMIT, "standard input: larger");

    engram_buffer_truncate(&text, 0);
    for (int i = 0; i < 1000; i++) engram_buffer_printf(&text, "{\"text\":\"%*s\"}\n", i, "");
    engram_buffer_printf(&text, "{\"text\":\"%*s\"}\n", LIMIT, "");
    assert_fails(read_text("a.jsonl", text.data), ENGRAM_ERR_LIMIT, "a.jsonl:1001: larger");
    assert_int_equal(n_seen, 1000);
    engram_buffer_free(&text);
}

static void assert_metadata(const char *json, const char *want)
{
    engram_buffer out = {0};
    assert_ok(engram_metadata_normalise(json, &out, &test_error));
    assert_string_equal(out.data, want);
    engram_buffer_free(&out);
}

static void metadata_has_one_spelling(void **state)
{
    (void)state;
    assert_metadata(NULL, "{}");
    assert_metadata(
        "{ \"e\u0301\": [0.1, 0.30000000000000004], \"f\": {\"b\": \"\\u00e9\\r\", \"a\": null} }",
        "{\"f\":{\"a\":null,\"b\":\"é\\n\"},\"é\":[0.1,0.30000000000000004]}");
    engram_buffer out = {0}, nested = {0};
    assert_fails(engram_metadata_normalise("[]", &out, &test_error), ENGRAM_ERR_INVALID,
                 "metadata: not a JSON object");
    for (size_t i = 0; i < 256; i++) engram_buffer_puts(&nested, "{\"[\":");
    engram_buffer_puts(&nested, "1");
    for (size_t i = 0; i < 256; i++) engram_buffer_puts(&nested, "}");
    assert_metadata(nested.data, nested.data);
    memset(nested.data, '[', 257);
    assert_fails(engram_metadata_normalise(nested.data, &out, &test_error), ENGRAM_ERR_LIMIT,
                 "256");
    engram_buffer_free(&nested);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_text_is_one_document),
        cmocka_unit_test(rows_are_documents),
        cmocka_unit_test(a_bad_row_is_named),
        cmocka_unit_test(a_stream_is_judged_by_its_first_line),
        cmocka_unit_test(what_is_not_a_document_is_skipped),
        cmocka_unit_test(the_limit_applies_to_each_document),
        cmocka_unit_test(metadata_has_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
