/* What the proxy reads in requests and replies. */
#include "support.h"

#include "proxy/order.h"

static void counts_are_found_wherever_the_reply_is_cut(void **state)
{
    (void)state;
    static const char reply[] =
        "data: {\"content\":\"\\\\\",\"usage\":{\"cached_tokens\": 1,\"output_tokens\":7}}\n\n"
        "data: {\"timings\":{\"cache_n\":4096,\"prompt_n\":21,\"prompt_ms\":1.5e1,"
        "\"prompt_n_more\":9,\"predicted_n\":-1},\"content\":\"say \\\"cache_n\\\":5, "
        "\",\"x\":[6]}\n";
    for (size_t cut = 0; cut < sizeof reply; cut++) {
        engram_counts c = {0};
        engram_counts_scan(&c, reply, cut);
        engram_counts_scan(&c, reply + cut, sizeof reply - 1 - cut);
        require(c.has_reused && c.n_reused == 4096 && c.n_evaluated == 21);
        require(c.n_generated == 7 && c.evaluating_ms == 15);
    }
}

static void routes_are_matched_whole(void **state)
{
    (void)state;
    assert_int_equal(engram_route_of("POST", "/v1/messages?beta=true")->kind,
                     ENGRAM_ROUTE_MESSAGES);
    assert_int_equal(engram_route_of("POST", "/v1/messages/count_tokens")->kind,
                     ENGRAM_ROUTE_HARMLESS);
    assert_int_equal(engram_route_of("OPTIONS", "/completion")->kind, ENGRAM_ROUTE_HARMLESS);
    assert_int_equal(engram_route_of("POST", "/slots/3?action=erase")->kind,
                     ENGRAM_ROUTE_CHANGES_SLOTS);
}

static void only_one_prompt_of_text_is_cached(void **state)
{
    (void)state;
    static const struct {
        const char *path, *body;
        bool is_cached;
    } cases[] = {
        {"/completion", "\xEF\xBB\xBF{\"prompt\": [\"a\", 1]}\r\n", true},
        {"/completion", "{\"prompt\": [[1, 2]], \"n\": 1, \"lora\": []}", true},
        {"/completion", "{\"prompt\": [\"a\", \"b\"]}", false},
        {"/completion", "{\"prompt\": {\"prompt_string\": \"a\", \"multimodal_data\": []}}", false},
        {"/completion", "{\"prompt\": \"a\", \"n_cmpl\": 2}", false},
        {"/completion", "{\"prompt\": \"a\", \"cache_prompt\": false}", false},
        {"/chat/completions", "{\"messages\": [{\"content\": [{\"type\": \"input_audio\"}]}]}",
         false},
        {"/v1/messages", "{\"messages\": [{\"content\": [{\"type\": \"image\"}]}]}", false},
        {"/v1/messages",
         "{\"messages\": [{\"content\": [{\"type\": \"tool_result\", \"content\": [{\"type\": "
         "\"image\"}]}]}]}",
         false},
        {"/responses",
         "{\"input\": [{\"role\": \"user\", \"content\": [{\"type\": \"input_image\"}]}]}", false},
        {"/responses", "{\"input\": \"a\\u0000b\"}", true},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        engram_buffer body = {0};
        engram_order order;
        engram_buffer_puts(&body, cases[i].body);
        engram_order_read(&order, engram_route_of("POST", cases[i].path), &body);
        if (!order.refusal != cases[i].is_cached) fail_msg("%s", cases[i].body);
        engram_order_free(&order);
        engram_buffer_free(&body);
    }
}

static void pinning_leaves_the_clients_bytes_alone(void **state)
{
    (void)state;
    engram_buffer body = {0};
    engram_order order;
    engram_buffer_puts(&body, " {\"id_slot\": -1, \"top_p\": 0.10, \"prompt\": \"}\" }\r\n");
    engram_order_read(&order, engram_route_of("POST", "/completion"), &body);
    assert_int_equal(order.slot, -1);
    assert_ok(engram_order_pin(&order, 12, &test_error));
    assert_string_equal(body.data,
                        " {\"id_slot\": -1, \"top_p\": 0.10, \"prompt\": \"}\" ,\"id_slot\":12}");
    engram_order_free(&order);
    engram_buffer_free(&body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_found_wherever_the_reply_is_cut),
        cmocka_unit_test(routes_are_matched_whole),
        cmocka_unit_test(only_one_prompt_of_text_is_cached),
        cmocka_unit_test(pinning_leaves_the_clients_bytes_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
