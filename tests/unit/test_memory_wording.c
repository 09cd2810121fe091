#include "with_model.h"

#include "memory/wording.h"

/* `want` has a bar after each word that has any text. Together, the words must cover the tokens. */
static void assert_words(const engram *memory, const char *text, const char *want)
{
    engram_buffer tokens = {0}, words = {0}, got = {0};
    engram_model_tokenise(memory->engine.model, text, strlen(text), SIZE_MAX, &tokens);
    assert_ok(engram_words_of(memory->engine.model, engram_run_of(&tokens), &words, &test_error));
    const engram_word *list = words.data;
    size_t end = 0;
    for (size_t i = 0; i < words.size / sizeof *list; end = list[i++].end) {
        assert_true(list[i].first == end && list[i].end > end);
        if (*list[i].text) engram_buffer_printf(&got, "%s|", list[i].text);
    }
    assert_int_equal(end, engram_n_tokens(&tokens));
    assert_string_equal(engram_buffer_text(&got), want);
    engram_buffer_free(&tokens);
    engram_buffer_free(&words);
    engram_buffer_free(&got);
}

static void tokens_join_into_words_in_any_vocabulary(void **state)
{
    const char *const models[] = {"llama.gguf", "gpt2.gguf", "qwen2-yarn.gguf"};
    for (size_t i = 0; i < ENGRAM_COUNT(models); i++) {
        engram *memory = open_with_model(*state, models[i]);
        assert_words(memory, "Zorblat sleeps, (unbelievably).\n", "Zorblat|sleeps|unbelievably|");
        assert_words(memory, "max_tokens=1024", "max_tokens|1024|");
        assert_words(memory, "“Zürich”—Ångström’s πλοίο", "Zürich|Ångström|s|πλοίο|");
        assert_words(memory, "«très» ¿qué?\u00A0sí", "très|qué|sí|");
        assert_words(memory, "鑫龘、饕。", "鑫|龘|饕|");
        assert_words(memory, "", "");
        engram_close(memory);
    }
}

static void a_long_word_is_cut_between_characters(void **state)
{
    engram *memory = open_with_model(*state, "llama.gguf");
    assert_words(memory, "aéééééééééééééééééééééééééééééé end", "aééééééééééééééééééééééé|end|");
    engram_close(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(tokens_join_into_words_in_any_vocabulary),
        test_in_folder(a_long_word_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
