/* Conversations through the C API, and the exactness of their hot window. */
#include "with_model.h"

#include "memory/say.h"

#include <math.h>

static engram_conversation *resume(engram *memory, uint64_t window)
{
    engram_conversation_options options = {.size = sizeof options, .window = window};
    engram_conversation *c = NULL;
    assert_ok(engram_conversation_open(memory, "talk", &options, &c, &test_error));
    return c;
}

static engram_result *say(engram_conversation *c, const char *message)
{
    engram_ask_options options = {.size = sizeof options, .max_tokens = 8};
    engram_result *result = NULL;
    assert_ok(engram_conversation_say(c, message, &options, &result, &test_error));
    return result;
}

static void append(engram_conversation *c, const char *message, const char *reply)
{
    const engram_turn *turn = &(engram_turn){sizeof *turn, message, reply};
    assert_ok(engram_conversation_append(c, &turn, 1, &test_error));
}

static bool write_turn(const engram_turn *turn, void *text)
{
    engram_buffer_printf(text, "%d:%s/%s ", (int)turn->number, turn->message, turn->reply);
    return true;
}

static void assert_turns(engram *memory, const char *expected)
{
    engram_buffer text = {0};
    assert_ok(engram_conversations_show(memory, "talk", NULL, write_turn, &text, &test_error));
    assert_string_equal(engram_buffer_text(&text), expected);
    engram_buffer_free(&text);
}

static void turns_are_appended_all_or_none(void **place)
{
    engram *memory = open_with_model(*place, "llama.gguf");
    engram_conversation *c = resume(memory, 0);
    const engram_turn good = {sizeof good, "a", "b"}, blank = {sizeof blank, " "};
    assert_fails(
        engram_conversation_append(c, (const engram_turn *[]){&good, &blank}, 2, &test_error),
        ENGRAM_ERR_INVALID, "turn 2");
    assert_int_equal(engram_conversation_describe(c)->n_turns, 0);
    append(c, "c", NULL);
    append(c, NULL, "d");
    assert_turns(memory, "1:c/ 2:/d ");
    engram_conversation_close(c);
    engram_close(memory);
}

static bool note_turns(const engram_conversation_info *info, void *n_turns)
{
    *(uint64_t *)n_turns = info->n_turns;
    return true;
}

static bool write_id(const engram_document *document, void *text)
{
    engram_buffer_printf(text, "%s ", document->id);
    return true;
}

static void turns_are_visited_only_when_asked_for(void **place)
{
    engram *memory = open_with_model(*place, "llama.gguf");
    engram_conversation *c = resume(memory, 0);
    append(c, "a", "b");
    assert_ok(engram_add_text(memory, "note", "c", NULL, NULL, &test_error));

    uint64_t n = 0;
    assert_ok(engram_conversations_show(memory, "talk", note_turns, NULL, &n, &test_error));
    assert_int_equal(n, 1);
    engram_buffer ids = {0};
    assert_ok(engram_list(memory, NULL, write_id, &ids, &test_error));
    assert_ok(engram_list(memory, "chat:talk", write_id, &ids, &test_error));
    assert_string_equal(engram_buffer_text(&ids), "note talk#1 talk#1-reply ");
    engram_buffer_free(&ids);
    engram_conversation_close(c);
    engram_close(memory);
}

static void a_writer_that_is_behind_is_refused(void **place)
{
    engram *memory = open_with_model(*place, "llama.gguf");
    engram_conversation *first = resume(memory, 0), *second = resume(memory, 0);
    engram_result *result = NULL;
    append(first, "a", "b");
    assert_fails(engram_conversation_say(second, "c", NULL, &result, &test_error),
                 ENGRAM_ERR_CONFLICT, "another writer");
    assert_null(result);
    assert_turns(memory, "1:a/b ");

    /* A new conversation of the same name and length is still another. */
    assert_ok(engram_conversations_forget(memory, "talk", NULL, &test_error));
    engram_conversation_close(second);
    second = resume(memory, 0);
    append(second, "d", "e");
    assert_int_equal(engram_conversation_say(first, "f", NULL, &result, NULL), ENGRAM_ERR_CONFLICT);
    assert_turns(memory, "1:d/e ");
    engram_conversation_close(first);
    engram_conversation_close(second);
    engram_close(memory);
}

static void cancel_at_text(const engram_event *event, void *memory)
{
    if (event->kind == ENGRAM_EVENT_ANSWER) engram_cancel(memory);
}

static void a_cancelled_reply_is_kept_as_far_as_it_went(void **place)
{
    engram *memory = open_with_model(*place, "llama.gguf");
    engram_conversation *c = resume(memory, 0);
    memory->observer.on_event = cancel_at_text;
    memory->observer.user = memory;
    engram_result *result = say(c, "Hello.");
    assert_true(result->truncated);
    assert_in_range(result->n_generated, 1, 2);
    engram_buffer expected = {0};
    engram_buffer_printf(&expected, "1:Hello./%s ", result->answer);
    assert_turns(memory, expected.data);
    engram_buffer_free(&expected);
    engram_result_free(result);
    engram_conversation_close(c);
    engram_close(memory);
}

static void resting_reads_only_the_conversation(void **place)
{
    engram *memory = open_with_model(*place, "llama.gguf");
    assert_ok(engram_add_text(memory, "note", "Unread.", NULL, NULL, &test_error));
    engram_conversation *c = resume(memory, 0);
    engram_result_free(say(c, "Hello."));
    engram_tally tally = {.size = sizeof tally};
    assert_ok(engram_conversation_rest(c, NULL, &tally, &test_error));
    assert_ok(engram_conversation_rest(c, NULL, &tally, &test_error));
    assert_int_equal(tally.n_passages_read, 2);
    engram_conversation_close(c);
    engram_close(memory);
}

/* The largest difference between the logits after a restored window and after its tokens. */
static double error_of_window(engram_conversation *c, engram_result *counts)
{
    engram *memory = c->memory;
    engram_window *w = &c->window;
    engram_context *context = NULL;
    engram_buffer ours = {0}, direct = {0};
    assert_ok(engram_conversation_prepare(c, false, &test_error));
    assert_ok(engram_window_context(w, ENGRAM_FOR_ANSWERING, &context, &test_error));
    size_t n = engram_window_count(w);
    assert_ok(engram_window_restore(w, n, &(engram_held_list){0}, context, counts, &test_error));
    predict(memory, context, prose(memory, 4), &ours);

    engram_context_clear(context, 0);
    extend_in_chunks(context, engram_run_of(&w->sink.tokens));
    while (n-- > 0) extend_in_chunks(context, engram_run_of(&engram_window_turn(w, n)->tokens));
    predict(memory, context, prose(memory, 4), &direct);
    double error = 0, scale = 0;
    for (size_t i = 0; i < ours.size / sizeof(float); i++) {
        error = fmax(error, fabsf(((float *)ours.data)[i] - ((float *)direct.data)[i]));
        scale = fmax(scale, fabsf(((float *)direct.data)[i]));
    }
    engram_buffer_free(&ours);
    engram_buffer_free(&direct);
    return error / scale;
}

static void a_restored_window_is_as_good_as_its_text(void **place)
{
    static const char *const models[] = {"llama.gguf", "gemma4.gguf", "mla.gguf", "hybrid.gguf"};
    for (size_t i = 0; i < ENGRAM_COUNT(models); i++) {
        engram *memory = open_with_model(*place, models[i]);
        engram_conversation *c = resume(memory, 1024);
        for (size_t turn = 0; turn < 6; turn++) {
            append(c, engram_samples[turn].sentence, "That is hard to say.");
            assert_ok(engram_conversation_rest(c, NULL, NULL, &test_error));
        }
        engram_conversation_close(c);

        c = resume(memory, 1024);
        engram_result counts = {0};
        double error = error_of_window(c, &counts);
        if (error > 0.02) fail_msg("%s is out by %g", models[i], error);
        assert_int_equal(counts.n_evaluated, 0);
        assert_true(counts.n_restored > 100);
        engram_conversation_close(c);
        assert_ok(engram_conversations_forget(memory, "talk", NULL, &test_error));
        engram_close(memory);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_place(turns_are_appended_all_or_none),
        test_in_place(turns_are_visited_only_when_asked_for),
        test_in_place(a_writer_that_is_behind_is_refused),
        test_in_place(a_cancelled_reply_is_kept_as_far_as_it_went),
        test_in_place(resting_reads_only_the_conversation),
        test_in_place(a_restored_window_is_as_good_as_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
