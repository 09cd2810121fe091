/* HTML, tables and JSON arrays, and encodings that are named. */
#include "support.h"

#include "text/encoding.h"
#include "text/source.h"

#include <stdio.h>
#include <string.h>

static engram_buffer seen; /* "id|title|metadata|text;" for each row, and the text of any other */
static char warning[sizeof test_error.message];

static engram_status note(const engram_source_document *document, void *user, engram_error *err)
{
    (void)user;
    if (document->id)
        engram_buffer_printf(&seen, "%s|%s|%s|%s;", document->id, document->title,
                             document->metadata, document->text);
    else
        engram_buffer_printf(&seen, "%s%s%s", document->title, *document->title ? "|" : "",
                             document->text);
    return engram_buffer_status(&seen, err);
}

static void note_warning(const engram_event *event, void *user)
{
    (void)user;
    snprintf(warning, sizeof warning, "%s", event->text);
}

static engram_status read_as(const char *name, const char *encoding, const char *text)
{
    engram_buffer_truncate(&seen, 0);
    *warning = '\0';
    engram_encoding given;
    if (encoding) assert_ok(engram_encoding_find(encoding, &given, &test_error));
    FILE *file = tmpfile();
    require(file && fputs(text, file) >= 0 && fseek(file, 0, SEEK_SET) == 0);
    engram_observer observer = {.on_event = note_warning};
    engram_source source = {fileno(file),
                            name,
                            1 << 20,
                            &observer,
                            .is_stream = !name,
                            .encoding = encoding ? &given : NULL,
                            .insists = true};
    engram_status st = engram_source_read(&source, note, NULL, &test_error);
    fclose(file);
    return st;
}

static void assert_warns(const char *name, const char *text, const char *want, const char *words)
{
    assert_ok(read_as(name, NULL, text));
    assert_string_equal(engram_buffer_text(&seen), want);
    if (*words ? !strstr(warning, words) : *warning != '\0') fail_msg("warned: \"%s\"", warning);
}

static void assert_reads(const char *name, const char *text, const char *want)
{
    assert_warns(name, text, want, "");
}

static void a_page_is_what_a_reader_sees(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"<title> A &amp;\nB </title><style>p{}</style><script>if (a<b) f('</p>x')</script>Hi",
         "A & B|Hi\n"},
        {"<h2>Cafe&#769;</h2><p>bold<b>ly</b> <i>so</i><p>a < b&nbsp;<br>it&#146;s<!-- no -->",
         "## Café\n\nboldly so\n\na < b\nit’s\n"},
        {"<ul><li><p>One<ol start=3><li>a<li>b</ol><li><li>Two</ul>End",
         "- One\n\n3. a\n4. b\n- Two\n\nEnd\n"},
        {"<table><tr><th>A<th>B<th>C<tr><td><p>1</p><td><td>3<tr><td><td>2</table>",
         "A | B | C\n1 | | 3\n| 2\n"},
        {"Run:<pre>\n# as root\n  make\n</pre><h1></h1>then",
         "Run:\n\n```\n# as root\n  make\n```\n\nthen\n"},
        {"A<img alt=boat><svg><title>icon</title></svg></body></html>after", "A boat\n\nafter\n"},
        {"<meta charset=windows-1251><p>\xCF\xE0\xF0\xEE\xEC", "Паром\n"},
        {"<p><![if !supportLists]>1.<![endif]> Go<!--[if mso]>no<![endif]-->", "1. Go\n"},
        {"<meta charset=windows-1251><p>Паром", "Паром\n"},
        {"<meta content='text/html; charset=utf-8'><p>caf\xE9", "café\n"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_reads("a.html", cases[i][0], cases[i][1]);
    assert_fails(read_as("a.html", NULL, "<script>f()</script>"), ENGRAM_ERR_UNSUPPORTED, "empty");
    assert_reads("a.pdf", "<!DOCTYPE html><h1>Not found</h1>", "# Not found\n");
    assert_reads("a.txt", "<html>", "<html>");
}

static void numbers_on_a_page_keep_their_values(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"10<sup>6</sup>, 10<sup>&minus;3</sup>, 2<sup><i>n</i>+1</sup>", "10^6, 10^−3, 2^n+1\n"},
        {"x<sup>2</sup>y, 2<sup>2<sup>3</sup></sup>", "x^2 y, 2^2^3\n"},
        {"1<sup>st</sup>, 2<sup>e</sup>, Acme<sup>&reg;</sup>", "1st, 2e, Acme®\n"},
        {"Paris<sup><a>1</a></sup> in 1900.<sup>2</sup> So<sup>[3]</sup>",
         "Paris^1 in 1900.^2 So[3]\n"},
        {"<sup>1</sup>20 of <sup>14</sup>C<sup></sup>s", "1 20 of 14Cs\n"},
        {"<ol start=0><li>a<li value=7>b<li>c</ol>", "0. a\n7. b\n8. c\n"},
        {"<ol reversed start=2><li>a<li>b</ol><ol reversed><li>c</ol>", "2. a\n1. b\n\n- c\n"},
        {"<table><tr><td rowspan=2>a<td>1<td>2<tr><td>3<td>4<tr><td colspan=2>Sum<td>6</table>",
         "a | 1 | 2\n| 3 | 4\nSum | | 6\n"},
        {"<table><thead><tr><td>a<td rowspan=9 "
         "colspan=2>b<td>c<tr><td>d<td>e</thead><tbody><tr><td>f<td>g</table>",
         "a | b | | c\nd | | | e\nf | g\n"},
        {"<table><tr><td rowspan=2>a<td><table><tr><td>x<tr><td>y</table><tr><td>b</table>",
         "a | x\ny\n| b\n"},
        {"H<sub>2</sub>O, 101<sub>2</sub>", "H2O, 101_2\n"},
        {"<del>$20</del><ins>$15</ins>, <s>3</s>4", "$20 $15, 3 4\n"},
        {"<math><mn>3</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>.", "3 1/2.\n"},
        {"<math><mfrac> <mrow> <mi>a</mi><mo>+</mo><mn>1</mn> </mrow> "
         "<msup><mn>10</mn> <mn>6</mn></msup></mfrac></math>",
         "(a+1)/(10^6)\n"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_reads("a.html", cases[i][0], cases[i][1]);
}

static void a_declared_encoding_is_read_as_browsers_do(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"<meta charset=Latin1><p>\x93oui\x94 caf\xE9", "“oui” café\n"},
        {"<meta charset=ascii><p>\x93oui\x94 caf\xE9", "“oui” café\n"},
        {"<meta charset=ISO-8859-9><p>\x93\xFDs\xFD\x94", "“ısı”\n"},
        {"<!-- <meta charset=koi8-r> --><meta charset=cp1251><p>\xCF\xE0\xF0\xEE\xEC", "Паром\n"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_reads("a.html", cases[i][0], cases[i][1]);
}

static void end_tags_may_be_omitted(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"<table><tr><td><b>a<td><b>1<tr><th><b>b<td><b>2</table>c", "a | 1\nb | 2\n\nc\n"},
        {"<ol><li><b>a<ol><li><b>x<li><b>y</ol><li><b>b</ol>", "1. a\n1. x\n2. y\n2. b\n"},
        {"<table><tr><td><b>a<td><table><tr><td><b>x<td>y</table><tr><td>b</table>",
         "a | x | y\nb\n"},
        {"<ul><li>a<template><li>no</template><li><ruby>b<rt>no<li>c</ul>", "- a\n- b\n- c\n"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_reads("a.html", cases[i][0], cases[i][1]);
}

static engram_status read_repeated(const char *name, const char *piece, size_t times)
{
    engram_buffer text = {0};
    while (times-- > 0) engram_buffer_puts(&text, piece);
    engram_status st = read_as(name, NULL, engram_buffer_text(&text));
    engram_buffer_free(&text);
    return st;
}

static void only_real_nesting_counts(void **state)
{
    (void)state;
    assert_ok(read_repeated("a.html", "<div>a", 254)); /* inside <html> and <body> */
    assert_fails(read_repeated("a.html", "<div>a", 255), ENGRAM_ERR_LIMIT, "a.html: nested deeper");
    assert_ok(read_repeated("a.html", "a<wbr>", 1000));
    assert_ok(read_repeated("a.html", "<p>a<li>b<br>", 1000));
    assert_ok(read_repeated("a.html", "<p><font size=2><b>a", 1000));
    static const char *const flat[] = {"<dt><a>a</a>", "<dt><b>a<dd><b>b", "<li><b>a",
                                       "<option><b>a", "<tr><th><b>a<td><b>b"};
    for (size_t i = 0; i < ENGRAM_COUNT(flat); i++)
        assert_ok(read_repeated("a.html", flat[i], 500));
    static const char *const deep[] = {"<ul><li>", "<dl><dd>", "<table><tr><td>", "<p><b><ol>",
                                       "<mfrac>"};
    for (size_t i = 0; i < ENGRAM_COUNT(deep); i++)
        assert_fails(read_repeated("a.html", deep[i], 500), ENGRAM_ERR_LIMIT, "nested deeper");
    assert_ok(read_repeated("a.json", "[", 256));
    assert_fails(read_repeated("a.json", "[", 257), ENGRAM_ERR_LIMIT, "a.json: nested deeper");
}

static void rows_are_the_same_however_they_were_saved(void **state)
{
    (void)state;
    static const char *const files[] = {
        "id,text,year\n1,\"Tea, \"\"hot\"\"\",2024\n2,Café,\n",
        "\uFEFFID;Text;year\r\n1;\"Tea, \"\"hot\"\"\";2024\r\n2;Cafe\u0301;\r\n;;\r\n",
        "id\ttext\tyear\r1.0\tTea, \"hot\"\t2024\r\r2.0\tCaf\xE9",
        "```csv\nid,text,year\n1,\"Tea, \"\"hot\"\"\",2024\n2,Café,\n```\n",
        "sep=|\nid|text|year\n1|Tea, \"hot\"|2024\n2|Café\n",
        ",id, text , year\n,1, \"Tea, \"\"hot\"\"\" , 2024\n,id, text , year\n,2, Café"};
    for (size_t i = 0; i < ENGRAM_COUNT(files); i++)
        assert_reads("a.CSV", files[i],
                     "a.CSV#1||{\"id\":\"1\",\"year\":\"2024\"}|Tea, \"hot\";"
                     "a.CSV#2||{\"id\":\"2\"}|Café;");
    assert_warns("a.csv", "Drinks,,\nExported:,2024-05-01,\n,,\nid,text,year\n1,Tea,2024\n",
                 "a.csv#1||{\"id\":\"1\",\"year\":\"2024\"}|Tea;", "a.csv:4: this is the header");
    assert_reads("a.tsv", "text\nOne, two\n\"Three\nfour\"",
                 "a.tsv#row-1||{}|One, two;a.tsv#row-2||{}|Three\nfour;");
    assert_reads("a.csv", "id,title,text,x,x\n7,T,a,b,c\n7,,d\n",
                 "a.csv#7|T|{\"id\":\"7\",\"x\":\"b\",\"x 5\":\"c\"}|a;"
                 "a.csv#row-2||{\"id\":\"7\"}|d;");
    assert_warns("a.csv", "id,text\n1,Tea, hot\n", "id,text\n1,Tea, hot\n", "a.csv:2: more cells");
    assert_warns("a.csv", "id,tag,text\n1,a,One\ntwo, three\n2,b,\n",
                 "a.csv#1||{\"id\":\"1\",\"tag\":\"a\"}|One;a.csv#row-2||{}|two, three;"
                 "a.csv#2||{\"id\":\"2\",\"tag\":\"b\"}|;",
                 "a.csv:3: this ends before the text");
    assert_reads("a.csv", "id,text\n1,\"Cut", "a.csv#1||{\"id\":\"1\"}|\"Cut;");
}

static void any_other_table_is_one_document(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"Item;Price\nTea;1,5\nCake;2,25\n",
         "Item | Price\nItem: Tea; Price: 1,5\nItem: Cake; Price: 2,25\n"},
        {"Sales, by year\n\n,2023,2024\nTea,,\"1\n0\"\nCake,3,4,extra\nBun,5,6",
         "Sales | by year\n| 2023 | 2024\nTea; 2024: 1 0\nCake; 2023: 3; 2024: 4; extra\n"
         "Bun; 2023: 5; 2024: 6\n"},
        {"Tea;€3\nCake;£4\n", "Tea | €3\nCake | £4\n"},
        {"Car;1\u00A0200,50 €\nVan;none\n", "Car | 1 200,50 €\nVan | none\n"},
        {"Ada,36\nBob,41\n", "Ada | 36\nBob | 41\n"},
        {"column,type\nid,text\n", "column | type\ncolumn: id; type: text\n"},
        {"One\nTwo", "One\nTwo\n"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_reads("a.csv", cases[i][0], cases[i][1]);
    assert_fails(read_as("a.csv", NULL, ",,\n,,\n"), ENGRAM_ERR_UNSUPPORTED, "empty");
}

static void a_cell_is_taken_for_neither_header_nor_separator(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"model,takes\nA,sound\nB,image|text|film\nC,film\n",
         "model | takes\nmodel: A; takes: sound\nmodel: B; takes: image|text|film\n"
         "model: C; takes: film\n"},
        {"column,type\nid,integer\n,\nbody,text\nseen,bool\n",
         "column | type\ncolumn: id; type: integer\ncolumn: body; type: text\n"
         "column: seen; type: bool\n"},
        {"1,image,a\n\n2,text,b\n3,image,c\n", "1 | image | a\n2 | text | b\n3 | image | c\n"},
        {"Notes\nimage,text\n", "Notes\nimage | text\n"},
        {"who\tnote\nA\ta, b, c, d\nB\te, f, g, h\n",
         "who | note\nwho: A; note: a, b, c, d\nwho: B; note: e, f, g, h\n"},
        {"comment\nGood, but slow\nCosts 1,200\nFine\n",
         "comment\nGood, but slow\nCosts 1,200\nFine\n"},
        {"likes\nfilm\nimage, text, sound\nall\n", "likes\nfilm\nimage, text, sound\nall\n"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_reads("a.csv", cases[i][0], cases[i][1]);
}

static void the_header_is_neither_a_title_nor_a_row_after_a_gap(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"Sales,,Page one\nWho,City,Sum\nAda,Rome,3\n",
         "Sales | | Page one\nWho | City | Sum\nWho: Ada; City: Rome; Sum: 3\n"},
        {"Who,,City\nAda,x,Rome\nBob,y,Oslo\n",
         "Who | | City\nWho: Ada; x; City: Rome\nWho: Bob; y; City: Oslo\n"},
        {",a,b\nx,no,no\ny,1,2\n", "| a | b\nx; a: no; b: no\ny; a: 1; b: 2\n"},
        {"Who,2024-01\nAda,1\n\nBob,none\nEve,3\n",
         "Who | 2024-01\nAda | 1\nBob | none\nEve | 3\n"},
        {"Who,Note\nAda,ok\n\nBob,rang,left\nEve,paid\n",
         "Who | Note\nWho: Ada; Note: ok\nWho: Bob; Note: rang; left\nWho: Eve; Note: paid\n"},
        {"Account,12\nSince,2024-01\nOwner,Ada\n\nDay,To,Sum\nMon,Bob,3\n",
         "Account | 12\nSince | 2024-01\nOwner | Ada\nDay | To | Sum\nDay: Mon; To: Bob; Sum: "
         "3\n"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_reads("a.csv", cases[i][0], cases[i][1]);
    assert_warns("a.csv", "Sales,,Page one\nid,title,text\n1,a,b\n", "a.csv#1|a|{\"id\":\"1\"}|b;",
                 "a.csv:2: this is the header");
}

static void escapes_hide_no_word(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"a\": \"Z\\u00fcrich \\uD83D\\ude00 l\\u0027eau e\\u0301\"}",
         "{\"a\": \"Zürich 😀 l'eau é\"}"},
        {"{\"a\": \"x\\nferry\\t\\u00e9\\r\\n\\n- y\\n\"}",
         "{\"a\": \"x\\n ferry\\t é\\r\\n\\n- y\\n\"}"},
        {"[{\"a\": [\"x\\ny\"]}]", "a: [\"x\\n y\"]\n"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++)
        assert_reads("a.json", cases[i][0], cases[i][1]);
    static const char *const kept[] = {
        "{\"a\": \"C:\\\\new\\\\u00fc \\\"\"} // C:\\new",
        "{\"a\": \"\\u0000 \\u0022 \\u005c \\u009b \\ud83d \\ude00 \\u00f\"}", "{\"a\\"};
    for (size_t i = 0; i < ENGRAM_COUNT(kept); i++) assert_reads("a.json", kept[i], kept[i]);
}

static void json_arrays(void **state)
{
    (void)state;
    assert_reads("a.json",
                 "[{\"id\":7.0,\"text\":\"a]\\n\u0303\",\"n\":1},\n{\"id\":\"\",\"text\":null},]",
                 "a.json#7||{\"id\":\"7\",\"n\":1}|a]\n\u0303;a.json#row-2||{}|;");
    assert_reads(NULL, " [{\"_id\":\"x\",\"text\":\"a\"}]", "x||{}|a;");
    assert_reads("a.json", "[{\"name\":\"Zo\\u00eb\",\"x\":null,\"tags\":[1,\"a\"]}, \"b\"]",
                 "name: Zoë; tags: [1,\"a\"]\nb\n");
    assert_warns("a.json", "[{\"text\":\"a\"},\n{\"text\":3}]", "text: a\ntext: 3\n",
                 "a.json:2: \"text\" must be");
    assert_reads("a.json", "{\"a\": [1]} // settings", "{\"a\": [1]} // settings");
    assert_reads("a.json", "// exported\n```json\n[\"a\"]\n```", "a\n");
    assert_warns("a.json", "[{\"text\":\"a\",\"none\":[],\"replies\":[\"b\"]}]",
                 "a.json#row-1||{}|a;", "a.json:1: \"replies\" is not stored");
    assert_reads("a.json", "[1, 2]", "[1, 2]");
    static const char *const broken[] = {"[{\"text\":\"a\"},{\"te", "[{\"text\":\"a\"}] more",
                                         "[\"a\" \"b\"]"};
    for (size_t i = 0; i < ENGRAM_COUNT(broken); i++)
        assert_warns("a.json", broken[i], broken[i], "stored as plain text");
}

static void a_named_encoding(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"shift_jis", "\x93\xFA\x96\x7B", "日本"},
        {"iso-2022-jp", "\x1B$BF|K\\\x1B(B", "日本"},
        {"utf-16le", "\xE5\x65\x2C\x67", "日本"},
        {"cp1255", "\xF9\xEC\xE5\xED", "שלום"}, /* whose last letter iconv holds back */
        {"cp1254", "\uFEFFé", "é"}};
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        assert_ok(read_as("a.txt", cases[i][0], cases[i][1]));
        assert_string_equal(seen.data, cases[i][2]);
    }
    assert_fails(read_as("a.txt", "utf-8", "a\ncaf\xE9"), ENGRAM_ERR_INVALID,
                 "a.txt:2: not valid utf-8");
    assert_fails(engram_encoding_find("utf-8//IGNORE", &(engram_encoding){0}, &test_error),
                 ENGRAM_ERR_INVALID, "no encoding");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_is_what_a_reader_sees),
        cmocka_unit_test(numbers_on_a_page_keep_their_values),
        cmocka_unit_test(a_declared_encoding_is_read_as_browsers_do),
        cmocka_unit_test(end_tags_may_be_omitted),
        cmocka_unit_test(only_real_nesting_counts),
        cmocka_unit_test(rows_are_the_same_however_they_were_saved),
        cmocka_unit_test(any_other_table_is_one_document),
        cmocka_unit_test(a_cell_is_taken_for_neither_header_nor_separator),
        cmocka_unit_test(the_header_is_neither_a_title_nor_a_row_after_a_gap),
        cmocka_unit_test(escapes_hide_no_word),
        cmocka_unit_test(json_arrays),
        cmocka_unit_test(a_named_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
