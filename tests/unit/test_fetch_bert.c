/* Converts a BERT embedder of one layer, and reads the result back through ggml. */
#include "with_converter.h"

#include <llama.h>

#define LAYER(name, shape, n)                                                                      \
    " 'encoder.layer.0." name ".weight': " shape ", 'encoder.layer.0." name ".bias': [" n "],"

/* clang-format off */
static const recipe usual = {
    .config = "{'model_type': 'bert', 'vocab_size': 7, 'max_position_embeddings': 16,"
              " 'num_hidden_layers': 1, 'hidden_size': 32, 'intermediate_size': 64,"
              " 'num_attention_heads': 4}",
    .tokenizer = "{'normalizer': {'type': 'BertNormalizer', 'lowercase': true},"
                 " 'pre_tokenizer': {'type': 'BertPreTokenizer'},"
                 " 'model': {'type': 'WordPiece', 'unk_token': '[UNK]',"
                 "           'continuing_subword_prefix': '##',"
                 "           'vocab': {'[UNK]': 0, '[CLS]': 1, '[SEP]': 2,"
                 "                     'a': 3, '##a': 4, '##': 5}},"
                 " 'added_tokens': [{'id': 0, 'content': '[UNK]', 'special': true},"
                 "                  {'id': 1, 'content': '[CLS]', 'special': true},"
                 "                  {'id': 2, 'content': '[SEP]', 'special': true}],"
                 " 'post_processor': {'single': [{'SpecialToken': {'id': '[CLS]'}},"
                 "                               {'Sequence': {'id': 'A', 'type_id': 0}},"
                 "                               {'SpecialToken': {'id': '[SEP]'}}]}}",
    .pooling = "{'pooling_mode_mean_tokens': true, 'pooling_mode_max_tokens': false}",
    .encoder = "{'max_seq_length': 10}",
    .shapes = "{'embeddings.word_embeddings.weight': [7, 32],"
              " 'embeddings.position_embeddings.weight': [16, 32],"
              " 'embeddings.token_type_embeddings.weight': [2, 32],"
              LAYER("attention.self.query", "[32, 32]", "32")
              LAYER("attention.self.key", "[32, 32]", "32")
              LAYER("attention.self.value", "[32, 32]", "32")
              LAYER("attention.output.dense", "[32, 32]", "32")
              LAYER("attention.output.LayerNorm", "[32]", "32")
              LAYER("intermediate.dense", "[64, 32]", "64")
              LAYER("output.dense", "[32, 64]", "32")
              LAYER("output.LayerNorm", "[32]", "32")
              " 'embeddings.LayerNorm.weight': [32], 'embeddings.LayerNorm.bias': [32]}",
};
/* clang-format on */

static uint32_t number(result r, const char *name)
{
    return gguf_get_val_u32(r.gguf, key(r, name));
}

static void describes_the_vocabulary(void **state)
{
    static const char *const tokens[] = {"[UNK]", "[CLS]",    "[SEP]", "\u2581a",
                                         "a",     "\u2581##", "[PAD6]"};
    static const int32_t types[] = {3, 3, 3, 1, 1, 1, 5};
    result r = converted(*state, (recipe){0});
    for (size_t i = 0; i < ENGRAM_COUNT(tokens); i++)
        assert_string_equal(gguf_get_arr_str(r.gguf, key(r, "tokenizer.ggml.tokens"), i),
                            tokens[i]);
    assert_memory_equal(gguf_get_arr_data(r.gguf, key(r, "tokenizer.ggml.token_type")), types,
                        sizeof types);
    assert_int_equal(number(r, "tokenizer.ggml.unknown_token_id"), 0);
    assert_int_equal(number(r, "tokenizer.ggml.bos_token_id"), 1);
    assert_int_equal(number(r, "tokenizer.ggml.seperator_token_id"), 2);
    result_free(r);
}

static void quantises_all_but_what_is_added(void **state)
{
    result r = converted(*state, (recipe){.quant = "q8_0"});
    assert_int_equal(ggml_get_tensor(r.tensors, "blk.0.ffn_up.weight")->type, GGML_TYPE_Q8_0);
    assert_true(floats(r, "position_embd.weight")[319] == weight_at(319));
    assert_true(floats(r, "token_types.weight")[40] == weight_at(40));
    assert_true(floats(r, "blk.0.ffn_up.bias")[63] == weight_at(63));
    result_free(r);
}

static void keeps_the_trained_length(void **state)
{
    static const struct {
        recipe recipe;
        uint32_t length;
    } cases[] = {
        {{.settings = "{'model_max_length': 8}"}, 10},
        {{.encoder = "{'max_seq_length': 99}"}, 16},
        {{.encoder = "{'max_seq_length': null}"}, 16},
        {{.encoder = "{'max_seq_length': null}", .settings = "{'model_max_length': 8}"}, 8},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        result r = converted(*state, cases[i].recipe);
        assert_int_equal(number(r, "bert.context_length"), cases[i].length);
        assert_int_equal(ggml_get_tensor(r.tensors, "position_embd.weight")->ne[1],
                         cases[i].length);
        result_free(r);
    }
}

static void keeps_the_pooling(void **state)
{
    static const struct {
        const char *pooling;
        enum llama_pooling_type type;
    } cases[] = {
        {"{}", LLAMA_POOLING_TYPE_MEAN},
        {"{'pooling_mode_mean_tokens': false, 'pooling_mode_cls_token': true}",
         LLAMA_POOLING_TYPE_CLS},
        {"{'pooling_mode': 'lasttoken'}", LLAMA_POOLING_TYPE_LAST},
        {"{'pooling_mode': ['cls']}", LLAMA_POOLING_TYPE_CLS},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        result r = converted(*state, (recipe){.pooling = cases[i].pooling});
        assert_int_equal(number(r, "bert.pooling_type"), cases[i].type);
        result_free(r);
    }
}

static void keeps_the_casing(void **state)
{
    static const char cased[] = "{'normalizer': {'type': 'BertNormalizer', 'lowercase': false}}";
    static const struct {
        recipe recipe;
        bool lowers, strips;
    } cases[] = {
        {{0}, true, true},
        {{.tokenizer = cased}, false, false},
        {{.settings = "{'do_lower_case': false}"}, false, false},
        {{.settings = "{'strip_accents': false}"}, true, false},
        {{.tokenizer = cased, .encoder = "{'do_lower_case': true}"}, true, false},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        result r = converted(*state, cases[i].recipe);
        assert_int_equal(gguf_get_val_bool(r.gguf, key(r, "tokenizer.ggml.normalizer.lowercase")),
                         cases[i].lowers);
        assert_int_equal(
            gguf_get_val_bool(r.gguf, key(r, "tokenizer.ggml.normalizer.strip_accents")),
            cases[i].strips);
        result_free(r);
    }
}

static void ignores_what_makes_no_difference(void **state)
{
    static const recipe same[] = {
        {.sharded = true},
        {.shapes = "{'pooler.dense.bias': [32], 'embeddings.position_ids': [1, 16]}"},
        {.whole = "{'default_prompt_name': null, 'prompts': {'query': 'query: '}}"},
        {.tokenizer = "{'post_processor': {'type': 'BertProcessing',"
                      " 'cls': ['[CLS]', 1], 'sep': ['[SEP]', 2]}}"},
    };
    engram_digest want = digest_of(*state, (recipe){0});
    for (size_t i = 0; i < ENGRAM_COUNT(same); i++) {
        engram_digest got = digest_of(*state, same[i]);
        assert_true(engram_digest_equal(&got, &want));
    }
}

static void refuses_what_it_cannot_express(void **state)
{
    static const refusal cases[] = {
        {{.config = "{'architectures': ['BertForSequenceClassification']}"}, "Classification"},
        {{.config = "{'position_embedding_type': 'relative_key'}"}, "position_embedding_type"},
        {{.config = "{'hidden_act': 'relu'}"}, "hidden_act"},
        {{.config = "{'is_decoder': true}"}, "is_decoder"},
        {{.tokenizer = "{'model': {'type': 'Unigram'}}"}, "not WordPiece"},
        {{.tokenizer = "{'model': {'continuing_subword_prefix': '@@'}}"}, "with ##"},
        {{.tokenizer = "{'normalizer': {'type': 'NFKC'}}"}, "BertNormalizer"},
        {{.tokenizer = "{'pre_tokenizer': {'type': 'Whitespace'}}"}, "BertPreTokenizer"},
        {{.tokenizer = "{'post_processor': null}"}, "between two special tokens"},
        {{.tokenizer = "{'added_tokens': [{'id': 6, 'content': 'DNA'}]}"}, "added token DNA"},
        {{.settings = "{'tokenize_chinese_chars': false}"}, "Chinese"},
        {{.pooling = "{'pooling_mode_max_tokens': true}"}, "exactly one pooling_mode"},
        {{.pooling = "{'pooling_mode_mean_tokens': false}"}, "exactly one pooling_mode"},
        {{.pooling = "{'pooling_mode': 'max'}"}, "the pooling max"},
        {{.shapes = "{'classifier.weight': [1, 32]}"}, "unexpected tensor classifier.weight"},
    };
    assert_refused(*state, cases, ENGRAM_COUNT(cases), ENGRAM_ERR_UNSUPPORTED);
}

static void refuses_inconsistent_models(void **state)
{
    static const refusal cases[] = {
        {{.config = "{'num_attention_heads': 5}"}, "num_attention_heads"},
        {{.config = "{'max_position_embeddings': 12}"}, "expected the shape [12, 32]"},
        {{.encoder = "{'max_seq_length': 0}"}, "sentence_bert_config.json: max_seq_length"},
        {{.shapes = "{'embeddings.LayerNorm.bias': null}"}, "LayerNorm.bias is missing"},
    };
    assert_refused(*state, cases, ENGRAM_COUNT(cases), ENGRAM_ERR_INVALID);
}

static void refuses_other_modules(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[{'type': 'sentence_transformers.models.Transformer'}]", "not a sentence embedder"},
        {"[{'type': 'custom.Transformer'}]", "the module custom.Transformer"},
        {"[{'type': 'sentence_transformers.models.Transformer', 'path': '0_BERT'},"
         " {'type': 'sentence_transformers.models.Pooling'}]",
         "the folder 0_BERT"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        json_t *modules = parse(cases[i][0]);
        char *path = NULL;
        assert_fails(engram_modules_find_pooling(modules, &path, &test_error),
                     ENGRAM_ERR_UNSUPPORTED, cases[i][1]);
        json_decref(modules);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(describes_the_vocabulary),
        test_in_folder(quantises_all_but_what_is_added),
        test_in_folder(keeps_the_trained_length),
        test_in_folder(keeps_the_pooling),
        test_in_folder(keeps_the_casing),
        test_in_folder(ignores_what_makes_no_difference),
        test_in_folder(refuses_what_it_cannot_express),
        test_in_folder(refuses_inconsistent_models),
        cmocka_unit_test(refuses_other_modules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
