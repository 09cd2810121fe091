/* Converts a Llama of one layer, and reads the result back through ggml. */
#include "with_converter.h"

#include <math.h>

enum { N_EMBD = 32, HEAD_DIM = 8, N_VOCAB = 6 };

static const recipe usual = {
    .config = "{'model_type': 'llama', 'vocab_size': 6, 'max_position_embeddings': 64,"
              " 'num_hidden_layers': 1, 'hidden_size': 32, 'intermediate_size': 64,"
              " 'num_attention_heads': 4, 'num_key_value_heads': 2, 'tie_word_embeddings': true}",
    .tokenizer = "{'pre_tokenizer': {'type': 'ByteLevel'},"
                 " 'model': {'type': 'BPE', 'vocab': {'a': 0, 'b': 1, 'ab': 2},"
                 "           'merges': [['a', 'b']]},"
                 " 'added_tokens': [{'id': 3, 'content': '<s>', 'special': true},"
                 "                  {'id': 4, 'content': '<|end|>'}]}",
    .settings = "{'bos_token': {'content': '<s>'}, 'eos_token': '<|end|>',"
                " 'chat_template': [{'name': 'tools', 'template': 'no'},"
                "                   {'name': 'default', 'template': 'yes'}]}",
    .shapes = "{'model.embed_tokens.weight': [6, 32], 'model.norm.weight': [32],"
              " 'model.layers.0.input_layernorm.weight': [32],"
              " 'model.layers.0.post_attention_layernorm.weight': [32],"
              " 'model.layers.0.self_attn.q_proj.weight': [32, 32],"
              " 'model.layers.0.self_attn.k_proj.weight': [16, 32],"
              " 'model.layers.0.self_attn.v_proj.weight': [16, 32],"
              " 'model.layers.0.self_attn.o_proj.weight': [32, 32],"
              " 'model.layers.0.mlp.gate_proj.weight': [64, 32],"
              " 'model.layers.0.mlp.up_proj.weight': [64, 32],"
              " 'model.layers.0.mlp.down_proj.weight': [32, 64]}",
};

static void describes_the_model(void **state)
{
    result r = converted(*state, (recipe){0});
    assert_int_equal(gguf_get_val_u32(r.gguf, key(r, "llama.rope.dimension_count")), HEAD_DIM);
    assert_int_equal(gguf_get_val_u32(r.gguf, key(r, "tokenizer.ggml.bos_token_id")), 3);
    assert_int_equal(gguf_get_val_u32(r.gguf, key(r, "tokenizer.ggml.eos_token_id")), 4);
    assert_false(gguf_get_val_bool(r.gguf, key(r, "tokenizer.ggml.add_bos_token")));
    assert_string_equal(gguf_get_val_str(r.gguf, key(r, "tokenizer.ggml.pre")), "gpt-2");
    assert_string_equal(gguf_get_val_str(r.gguf, key(r, "tokenizer.chat_template")), "yes");
    assert_string_equal(gguf_get_arr_str(r.gguf, key(r, "tokenizer.ggml.merges"), 0), "a b");
    assert_string_equal(gguf_get_arr_str(r.gguf, key(r, "tokenizer.ggml.tokens"), 5), "[PAD5]");
    static const int32_t types[N_VOCAB] = {1, 1, 1, 3, 3, 5};
    assert_memory_equal(gguf_get_arr_data(r.gguf, key(r, "tokenizer.ggml.token_type")), types,
                        sizeof types);
    assert_null(ggml_get_tensor(r.tensors, "output.weight"));
    result_free(r);
}

static void interleaves_queries_and_keys(void **state)
{
    static const size_t order[] = {0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15};
    result r = converted(*state, (recipe){0});
    for (size_t i = 0; i < ENGRAM_COUNT(order) * N_EMBD; i++) {
        float moved = weight_at(order[i / N_EMBD] * N_EMBD + i % N_EMBD);
        assert_true(floats(r, "blk.0.attn_q.weight")[i] == moved);
        assert_true(floats(r, "blk.0.attn_k.weight")[i] == moved);
        assert_true(floats(r, "blk.0.attn_v.weight")[i] == weight_at(i));
    }
    result_free(r);
}

static void quantises(void **state)
{
    static const char *const quants[] = {"q8_0", "q5_1", "q5_0", "q4_1", "q4_0", "f16", "bf16"};
    for (size_t q = 0; q < ENGRAM_COUNT(quants); q++) {
        result r = converted(*state, (recipe){.quant = quants[q],
                                              .config = "{'tie_word_embeddings': false}",
                                              .shapes = "{'lm_head.weight': [6, 32]}"});
        const struct ggml_tensor *output = ggml_get_tensor(r.tensors, "output.weight");
        require(output);
        assert_string_equal(ggml_type_name(output->type), quants[q]);
        float values[N_VOCAB * N_EMBD];
        ggml_get_type_traits(output->type)->to_float(output->data, values, ENGRAM_COUNT(values));
        for (size_t i = 0; i < ENGRAM_COUNT(values); i++)
            assert_true(fabsf(values[i] - weight_at(i)) <= 1.0F / 8);
        assert_true(floats(r, "output_norm.weight")[3] == weight_at(3));
        result_free(r);
    }
}

static void depends_on_the_weights_alone(void **state)
{
    static const recipe same[] = {
        {0},
        {.sharded = true},
        {.dtype = "F16"},
        {.dtype = "F32"},
        {.shapes = "{'model.layers.0.self_attn.rotary_emb.inv_freq': [4]}"},
        {.config = "{'rope_parameters': {'rope_type': 'default', 'rope_theta': 10000}}"},
    };
    engram_digest want = digest_of(*state, (recipe){0});
    for (size_t i = 0; i < ENGRAM_COUNT(same); i++) {
        engram_digest got = digest_of(*state, same[i]);
        assert_true(engram_digest_equal(&got, &want));
    }
}

static void follows_llama3(void **state)
{
    const recipe llama3 = {
        .config = "{'rope_scaling': {'rope_type': 'llama3', 'factor': 8, 'low_freq_factor': 1,"
                  " 'high_freq_factor': 4, 'original_max_position_embeddings': 1000}}",
        .tokenizer = "{'post_processor': {'type': 'Sequence', 'processors': [{'type': 'ByteLevel'},"
                     " {'type': 'TemplateProcessing', 'single':"
                     "  [{'SpecialToken': {'id': '<s>'}}, {'Sequence': {'id': 'A'}}]}]}}",
    };
    /* The wavelengths are 6.3, 63, 628 and 6,283; the blend runs from 250 to 1,000. */
    static const float want[] = {1, 1, 3.36094F, 8};
    result r = converted(*state, llama3);
    for (size_t i = 0; i < ENGRAM_COUNT(want); i++)
        assert_true(fabsf(floats(r, "rope_freqs.weight")[i] - want[i]) < 1e-4F);
    assert_true(floats(r, "token_embd.weight")[1] == weight_at(1));
    assert_true(gguf_get_val_bool(r.gguf, key(r, "tokenizer.ggml.add_bos_token")));
    result_free(r);
}

static void refuses_what_it_cannot_express(void **state)
{
    static const refusal cases[] = {
        {{.quant = "q4_k_m"}, "on offer: q8_0"},
        {{.config = "{'model_type': 'qwen2'}"}, "architecture qwen2"},
        {{.config = "{'architectures': ['LlamaForTokenClassification']}"}, "TokenClassification"},
        {{.config = "{'attention_bias': true}"}, "attention_bias"},
        {{.config = "{'hidden_act': 'gelu'}"}, "hidden_act"},
        {{.config = "{'rope_scaling': {'type': 'yarn'}}"}, "yarn"},
        {{.tokenizer = "{'pre_tokenizer': {'type': 'Whitespace'}}"}, "pre-tokenizer: Whitespace"},
        {{.tokenizer = "{'normalizer': {'type': 'NFC'}}"}, "normalizer"},
        {{.tokenizer = "{'model': {'type': 'BPE', 'byte_fallback': true}}"}, "SentencePiece"},
        {{.tokenizer = "{'post_processor': {'type': 'BertProcessing'}}"}, "adds tokens"},
        {{.tokenizer = "{'added_tokens': [{'id': 3, 'content': 'c', 'lstrip': true}]}"}, "lstrip"},
        {{.settings = "{'eos_token': null}"}, "eos_token"},
        {{.shapes = "{'model.norm.bias': [32]}"}, "unexpected tensor model.norm.bias"},
        {{.dtype = "I16"}, "type I16"},
        {{.quant = "q8_0",
          .config = "{'hidden_size': 40}",
          .shapes = "{'model.embed_tokens.weight': [6, 40]}"},
         "ask for :f16"},
    };
    assert_refused(*state, cases, ENGRAM_COUNT(cases), ENGRAM_ERR_UNSUPPORTED);
}

static void refuses_inconsistent_models(void **state)
{
    static const refusal cases[] = {
        {{.config = "{'num_attention_heads': 0}"}, "num_attention_heads"},
        {{.config = "{'num_key_value_heads': 3}"}, "num_key_value_heads"},
        {{.config = "{'head_dim': 7}"}, "head_dim"},
        {{.config = "{'rope_scaling': {'rope_type': 'llama3'}}"}, "factor"},
        {{.config = "{'vocab_size': 4}"}, "no id below vocab_size"},
        {{.config = "{'tie_word_embeddings': false}"}, "lm_head.weight is missing"},
        {{.tokenizer = "{'added_tokens': [{'id': 3, 'content': 'a'}]}"}, "used twice"},
        {{.tokenizer = "{'added_tokens': [{'id': 0, 'content': 'c'}]}"}, "used twice"},
        {{.tokenizer = "{'model': {'type': 'BPE', 'vocab': {'a': 0}, 'merges': ['a']}}"},
         "not a pair"},
        {{.shapes = "{'model.norm.weight': null}"}, "model.norm.weight is missing"},
        {{.shapes = "{'model.embed_tokens.weight': [32, 6]}"}, "expected the shape [6, 32]"},
        {{.first_weight = NAN}, "cannot store"},
        {{.first_weight = 1e6F, .quant = "f16"}, "cannot store"},
    };
    assert_refused(*state, cases, ENGRAM_COUNT(cases), ENGRAM_ERR_INVALID);
}

static void count_ends(const engram_event *event, void *user)
{
    if (event->done == event->total) ++*(int *)user;
}

static void reports_and_can_be_cancelled(void **state)
{
    int n_ends = 0;
    engram_observer observer = {.on_event = count_ends, .user = &n_ends};
    assert_ok(convert(*state, (recipe){.observer = &observer}));
    assert_int_equal(n_ends, 1);
    observer.cancelled = true;
    assert_refused(*state, &(refusal){{.observer = &observer}, "interrupted"}, 1,
                   ENGRAM_ERR_CANCELLED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(describes_the_model),
        test_in_folder(interleaves_queries_and_keys),
        test_in_folder(quantises),
        test_in_folder(depends_on_the_weights_alone),
        test_in_folder(follows_llama3),
        test_in_folder(refuses_what_it_cannot_express),
        test_in_folder(refuses_inconsistent_models),
        test_in_folder(reports_and_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
