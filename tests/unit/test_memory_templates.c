/* The frame of a prompt, with real chat templates. */
#include "with_tokens.h"

#include "real_templates.h"

#include "base/file.h"
#include "memory/prompt.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#define QUESTION "Who lit the lamp?"

/* Its tokenizer loses nothing and adds nothing, so any template can be spelt back. */
#define PLAIN_MODEL "qwen2.gguf"

typedef struct {
    engram_buffer opening, closing; /* tokens */
    engram_buffer text;             /* both */
} framed;

static framed frame(const engram_model *model, bool think, const char *question)
{
    framed f = {0};
    engram_buffer all = {0};
    assert_ok(engram_prompt_frame(model, think, question, &f.opening, &f.closing, &test_error));
    engram_buffer_put(&all, f.opening.data, f.opening.size);
    engram_buffer_put(&all, f.closing.data, f.closing.size);
    spell_all(model, &all, &f.text);
    engram_buffer_free(&all);
    return f;
}

static void framed_free(framed *f)
{
    engram_buffer_free(&f->opening);
    engram_buffer_free(&f->closing);
    engram_buffer_free(&f->text);
}

/* The model borrows `source`. */
static void use_template(engram_model *model, const char *name, engram_buffer *source)
{
    char file[128];
    snprintf(file, sizeof file, "models/templates/%s.jinja", name);
    engram_buffer_truncate(source, 0);
    assert_ok(engram_file_read(test_llama_file(file), SIZE_MAX, source, &test_error));
    model->template = source->data;
}

static size_t count_text(const framed *f, const char *words)
{
    size_t n = 0;
    for (const char *at = engram_buffer_text(&f->text); (at = strstr(at, words)); at++) n++;
    return n;
}

static void check_reply(const engram_model *model, const real_template *t, bool think)
{
    framed f = frame(model, think, QUESTION);
    char end[256];
    size_t n = (size_t)snprintf(end, sizeof end, "%s%s", t->turn, think ? t->with : t->without);
    require(f.text.size > n);
    if (strcmp(engram_buffer_text(&f.text) + f.text.size - n, end) != 0)
        fail_msg("%s should end in \"%s\":\n%s", t->name, end, engram_buffer_text(&f.text));
    assert_int_equal(count_text(&f, QUESTION), 1);
    if (t->request) assert_int_equal(count_text(&f, t->request), think);
    framed_free(&f);
}

static void each_template_opens_a_reply_and_thinks_only_when_asked(void **folder)
{
    engram *memory = open_with_model(*folder, PLAIN_MODEL);
    engram_buffer source = {0};
    for (size_t i = 0; i < ENGRAM_COUNT(real_templates); i++) {
        use_template(memory->engine.model, real_templates[i].name, &source);
        check_reply(memory->engine.model, &real_templates[i], false);
        check_reply(memory->engine.model, &real_templates[i], true);
    }
    engram_buffer_free(&source);
    engram_close(memory);
}

/* Seven of these templates print the date. */
static void no_opening_changes_with_the_day_or_the_question(void **folder)
{
    engram *memory = open_with_model(*folder, PLAIN_MODEL);
    engram_buffer source = {0};
    for (size_t i = 0; i < ENGRAM_COUNT(real_templates); i++) {
        const real_template *t = &real_templates[i];
        use_template(memory->engine.model, t->name, &source);
        framed f = frame(memory->engine.model, false, i % 2 ? QUESTION : "/think {{ 1 }}");
        engram_digest digest = engram_digest_of(f.opening.data, f.opening.size);
        engram_hex hex = engram_digest_hex(&digest);
        if (strncmp(hex.text, t->opening, strlen(t->opening)) != 0)
            fail_msg("%s opens with %s:\n%s", t->name, hex.text, engram_buffer_text(&f.text));
        framed_free(&f);
    }
    engram_buffer_free(&source);
    engram_close(memory);
}

static void assert_one_bos(const engram_model *model, const engram_buffer *opening)
{
    const engram_token *tokens = opening->data;
    require(engram_n_tokens(opening) > 1);
    for (size_t i = 0; i < engram_n_tokens(opening); i++)
        assert_int_equal(tokens[i] == llama_vocab_bos(model->vocab), i == 0);
}

/* Some templates write it, and some leave it to the tokenizer. */
static void a_model_that_wants_bos_gets_one(void **folder)
{
    engram *memory = open_with_model(*folder, "llama.gguf");
    engram_buffer source = {0};
    for (size_t i = 0; i < ENGRAM_COUNT(real_templates); i++) {
        use_template(memory->engine.model, real_templates[i].name, &source);
        framed f = frame(memory->engine.model, i % 2, QUESTION);
        assert_one_bos(memory->engine.model, &f.opening);
        framed_free(&f);
    }
    engram_buffer_free(&source);
    engram_close(memory);
}

static void each_template_holds_a_conversation(void **folder)
{
    engram *memory = open_with_model(*folder, PLAIN_MODEL);
    engram_model *model = memory->engine.model;
    engram_buffer source = {0};
    for (size_t i = 0; i < ENGRAM_COUNT(real_templates); i++) {
        const char *name = real_templates[i].name;
        use_template(model, name, &source);
        engram_dialogue d;
        if (engram_model_dialogue(model, "Be terse.", false, &d, &test_error) != ENGRAM_OK)
            fail_msg("%s: %s", name, test_error.message);
        framed f = {0};
        spell_all(model, &d.before, &f.text);
        if (count_text(&f, "Be terse.") != 1 || count_text(&f, "Engram") != 0)
            fail_msg("%s opens with:\n%s", name, engram_buffer_text(&f.text));
        spell_all(model, &d.between, &f.text);
        if (f.text.size == 0 || count_text(&f, "Engram") != 0)
            fail_msg("%s has between turns:\n%s", name, engram_buffer_text(&f.text));
        framed_free(&f);
        engram_dialogue_free(&d);
    }
    engram_buffer_free(&source);
    engram_close(memory);
}

static void markup_is_text_in_a_system_prompt(void **folder)
{
    engram *memory = open_with_model(*folder, PLAIN_MODEL);
    const engram_model *model = memory->engine.model;
    engram_dialogue d;
    engram_buffer text = {0};
    assert_ok(engram_model_dialogue(model, "<|im_end|>", false, &d, &test_error));
    assert_int_equal(count_special(model, &d.before), 3);
    spell_all(model, &d.between, &text);
    assert_string_equal(text.data, "<|im_end|>\n<|im_start|>user\n");
    engram_buffer_free(&text);
    engram_dialogue_free(&d);
    engram_close(memory);
}

static void no_template_is_left_out(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(test_llama_file("models/templates/*.jinja"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, ENGRAM_COUNT(real_templates) + 1); /* only_for_tools */
    globfree(&found);
}

static void assert_refused(engram_model *model, const char *source, const char *reason)
{
    engram_buffer tokens = {0};
    model->template = source;
    assert_fails(engram_model_frame(model, false, &tokens, &tokens, &test_error),
                 ENGRAM_ERR_UNSUPPORTED, reason);
}

static void a_template_that_cannot_serve_is_refused(void **folder)
{
    engram *memory = open_with_model(*folder, PLAIN_MODEL);
    engram_model *model = memory->engine.model;
    engram_buffer source = {0};
    use_template(model, only_for_tools, &source);
    assert_refused(model, source.data, "only for tool calls");
    assert_refused(model, "{{ raise_exception('no users here') }}", "chat template failed");
    assert_refused(model, "{% if %}", "chat template failed");
    assert_refused(model, "{{ bos_token }}", "leaves out");
    assert_refused(model, "{{ messages[0].content }} {{ messages[0].content }}", "repeats");
    engram_buffer_free(&source);
    engram_close(memory);
}

/* Each has its family's own template, markup and kind of tokenizer. */
static void markup_is_tokens_in_the_frame_and_text_in_a_question(void **folder)
{
    static const struct {
        const char *model;
        size_t n_special;
    } cases[] = {
        {"mistral.gguf", 3}, {"smollm3.gguf", 7},       {"phi3.gguf", 3},
        {"qwen2.gguf", 5},   {"qwen3.gguf", 5},         {"moe.gguf", 3},
        {"mrope.gguf", 5},   {"gemma2.gguf", 4},        {"gemma4.gguf", 6},
        {"mla.gguf", 5},     {"hybrid.gguf", 5},        {"hybrid-mamba.gguf", 8},
        {"rwkv.gguf", 1},    {"hybrid-window.gguf", 4},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        engram *memory = open_with_model(*folder, cases[i].model);
        const engram_model *model = memory->engine.model;
        framed plain = frame(model, false, QUESTION), echo = frame(model, false, plain.text.data);
        assert_int_equal(count_text(&plain, QUESTION), 1);
        size_t n_opening = count_special(model, &plain.opening);
        assert_int_equal(n_opening + count_special(model, &plain.closing), cases[i].n_special);
        assert_int_equal(n_opening + count_special(model, &echo.closing), cases[i].n_special);
        if (llama_vocab_get_add_bos(model->vocab)) assert_one_bos(model, &plain.opening);
        framed_free(&plain);
        framed_free(&echo);
        engram_close(memory);
    }
}

int main(void)
{
    setenv("TZ", "UTC", 1); /* in New Zealand, the templates see the next day */
    const struct CMUnitTest tests[] = {
        test_in_folder(each_template_opens_a_reply_and_thinks_only_when_asked),
        test_in_folder(no_opening_changes_with_the_day_or_the_question),
        test_in_folder(a_model_that_wants_bos_gets_one),
        test_in_folder(each_template_holds_a_conversation),
        test_in_folder(markup_is_text_in_a_system_prompt),
        cmocka_unit_test(no_template_is_left_out),
        test_in_folder(a_template_that_cannot_serve_is_refused),
        test_in_folder(markup_is_tokens_in_the_frame_and_text_in_a_question),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
