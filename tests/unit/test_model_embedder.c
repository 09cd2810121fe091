/* Embeds text with tiny models: an encoder that averages, and a decoder that takes its last token.
 */
#include "support.h"

#include "model/embedder.h"

#include <math.h>
#include <string.h>

enum { DIM = 128, BERT_CONTEXT = 256, N_TEXTS = 80 };

static const char *const both[] = {"bert.gguf", "qwen2-embedder.gguf"};

static engram_embedder *load(const char *name, const engram_observer *observer)
{
    engram_embedder *embedder = NULL;
    assert_ok(
        engram_embedder_load(test_tiny_model(name), NULL, 1, observer, &embedder, &test_error));
    return embedder;
}

static float dot(const float *a, const float *b)
{
    float sum = 0;
    for (size_t i = 0; i < DIM; i++) sum += a[i] * b[i];
    return sum;
}

static float cosine(engram_embedder *embedder, const char *a, const char *b)
{
    float vectors[2][DIM];
    assert_ok(engram_embed(embedder, &a, 1, vectors[0], &test_error));
    assert_ok(engram_embed(embedder, &b, 1, vectors[1], &test_error));
    return dot(vectors[0], vectors[1]);
}

static bool same(engram_embedder *embedder, const char *a, const char *b)
{
    return cosine(embedder, a, b) > 0.99999F;
}

/* Replaces the buffer's text. */
static const char *repeat(engram_buffer *text, const char *word, size_t n, const char *end)
{
    engram_buffer_truncate(text, 0);
    for (size_t i = 0; i < n; i++) engram_buffer_puts(text, word);
    engram_buffer_puts(text, end);
    return engram_buffer_text(text);
}

static void names_its_weights(void **state)
{
    (void)state;
    engram_embedder *one = load("bert.gguf", NULL), *other = load("bert-other.gguf", NULL);
    assert_int_equal(engram_embedder_dim(one), DIM);
    assert_int_equal(engram_embedder_dim(other), 96);
    engram_digest a = engram_embedder_maker(one), b = engram_embedder_maker(other);
    assert_false(engram_digest_equal(&a, &b));
    engram_embedder_free(other);
    engram_embedder_free(one);
    engram_embedder_free(NULL);
}

/* Many texts are too short to fill a batch, and some are too long for the model. */
static void a_text_is_embedded_as_if_alone(void **state)
{
    (void)state;
    engram_buffer buffers[N_TEXTS] = {0};
    const char *texts[N_TEXTS];
    for (size_t i = 0; i < N_TEXTS; i++)
        texts[i] = i < 40
                       ? repeat(&buffers[i], "a", i % 2, "")
                       : repeat(&buffers[i], "the old house ", i % 39 ? i % 13 : 400, "by a river");
    for (size_t m = 0; m < ENGRAM_COUNT(both); m++) {
        engram_embedder *embedder = load(both[m], NULL);
        static float together[N_TEXTS][DIM], alone[DIM];
        assert_ok(engram_embed(embedder, NULL, 0, NULL, &test_error));
        assert_ok(engram_embed(embedder, texts, N_TEXTS, together[0], &test_error));
        for (size_t i = 0; i < N_TEXTS; i++) {
            assert_ok(engram_embed(embedder, &texts[i], 1, alone, &test_error));
            assert_true(fabsf(dot(alone, alone) - 1) < 1e-5F);
            assert_true(dot(alone, together[i]) > 0.999F);
        }
        assert_true(dot(together[41], together[1]) < 0.9F);
        engram_embedder_free(embedder);
    }
    for (size_t i = 0; i < N_TEXTS; i++) engram_buffer_free(&buffers[i]);
}

static void shared_words_bring_texts_close(void **state)
{
    (void)state;
    engram_embedder *bert = load("bert.gguf", NULL);
    const char *text = "the old house by the river";
    assert_true(cosine(bert, text, "an old house near a river") >
                cosine(bert, text, "music for young children today") + 0.1F);
    engram_embedder_free(bert);
}

static void reads_text_as_bert_does(void **state)
{
    (void)state;
    engram_embedder *bert = load("bert.gguf", NULL);
    assert_true(same(bert, "one [SEP] two [CLS]", "one [ sep ] two [ cls ]"));
    assert_true(same(bert, "CAF\u00c9", "cafe"));
    assert_true(same(bert, "\ud55c\uc790", "\u1112\u1161\u11ab\u110c\u1161"));
    assert_false(same(bert, "\ud55c", "\ud638"));
    engram_embedder_free(bert);
}

static void cuts_a_long_text(void **state)
{
    (void)state;
    engram_embedder *bert = load("bert.gguf", NULL);
    engram_buffer a = {0}, b = {0};
    size_t n = BERT_CONTEXT - 2; /* [CLS] and [SEP] take the rest */
    assert_true(same(bert, repeat(&a, "one ", n, ""), repeat(&b, "one ", 100 * n, "two")));
    assert_true(same(bert, engram_buffer_text(&a), repeat(&b, "one ", n, "two")));
    float vectors[2][DIM];
    const char *texts[] = {engram_buffer_text(&a), repeat(&b, "one ", n - 1, "two")};
    assert_ok(engram_embed(bert, texts, 2, vectors[0], &test_error));
    assert_memory_not_equal(vectors[0], vectors[1], sizeof vectors[0]);
    engram_buffer_free(&b);
    engram_buffer_free(&a);
    engram_embedder_free(bert);
}

static void refuses_other_models(void **state)
{
    engram_embedder *embedder = NULL;
    assert_fails(
        engram_embedder_load(test_tiny_model("llama.gguf"), NULL, 1, NULL, &embedder, &test_error),
        ENGRAM_ERR_UNSUPPORTED, "llama.gguf: not a text embedder");
    assert_fails(engram_embedder_load(test_tiny_model("bert-reranker.gguf"), NULL, 1, NULL,
                                      &embedder, &test_error),
                 ENGRAM_ERR_UNSUPPORTED, "a reranker");
    test_write(*state, "short.gguf", "GGUF", 4);
    assert_fails(engram_embedder_load(test_path(*state, "short.gguf"), NULL, 1, NULL, &embedder,
                                      &test_error),
                 ENGRAM_ERR_MODEL, "cannot load");
    assert_null(embedder);
}

static void works_again_after_a_failure(void **state)
{
    (void)state;
    const char *texts[] = {"good", "bad \xff"};
    for (size_t m = 0; m < ENGRAM_COUNT(both); m++) {
        engram_observer observer = {0};
        engram_embedder *embedder = load(both[m], &observer);
        float before[DIM], after[2][DIM];
        assert_ok(engram_embed(embedder, texts, 1, before, &test_error));
        assert_fails(engram_embed(embedder, texts, 2, after[0], &test_error), ENGRAM_ERR_INVALID,
                     "not UTF-8");
        observer.cancelled = true;
        assert_fails(engram_embed(embedder, texts, 1, after[0], &test_error), ENGRAM_ERR_CANCELLED,
                     "interrupted");
        observer.cancelled = false;
        assert_ok(engram_embed(embedder, texts, 1, after[0], &test_error));
        assert_memory_equal(before, after[0], sizeof before);
        engram_embedder_free(embedder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_its_weights),
        cmocka_unit_test(a_text_is_embedded_as_if_alone),
        cmocka_unit_test(shared_words_bring_texts_close),
        cmocka_unit_test(reads_text_as_bert_does),
        cmocka_unit_test(cuts_a_long_text),
        test_in_folder(refuses_other_models),
        cmocka_unit_test(works_again_after_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
