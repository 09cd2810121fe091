#include "memory/briefing.h"

#include "memory/prompt.h"

#include <string.h>

#define WORD_JOINER "\xE2\x81\xA0"

/* The second has a full-width bar. */
static bool starts_markup(const char *text)
{
    static const char *const starts[] = {
        "<|",
        "<\xEF\xBD\x9C",
        "<s>",
        "</s>",
        "<bos>",
        "<eos>",
        "<start_of_turn>",
        "<end_of_turn>",
        "[INST]",
        "[/INST]",
        "[SYSTEM_PROMPT]",
        "[/SYSTEM_PROMPT]",
    };
    for (size_t i = 0; i < ENGRAM_COUNT(starts); i++)
        if (strncmp(text, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

/* A server tokenises its template and the text in it as one, so a document could end a turn. An
 * unseen character keeps the usual templates' markup from being recognised. */
static void put_inert(engram_buffer *out, const char *text)
{
    while (*text != '\0') {
        size_t n = starts_markup(text) ? 1 : 1 + strcspn(text + 1, "<[");
        engram_buffer_put(out, text, n);
        if (starts_markup(text)) engram_buffer_puts(out, WORD_JOINER);
        text += n;
    }
}

/* Some templates insist that the speakers take turns, so one that speaks twice says it as one. */
static engram_status say(json_t *messages, const char *role, const char *text, engram_error *err)
{
    if (*text == '\0') return ENGRAM_OK;
    size_t n = json_array_size(messages);
    const json_t *last = json_array_get(messages, n - 1);
    engram_buffer content = {0};
    if (last && strcmp(json_string_value(json_object_get(last, "role")), role) == 0) {
        engram_buffer_printf(&content, "%s\n\n",
                             json_string_value(json_object_get(last, "content")));
        json_array_remove(messages, n - 1);
    }
    put_inert(&content, text);
    bool ok =
        !content.failed && json_array_append_new(messages, json_pack("{ss ss}", "role", role,
                                                                     "content", content.data)) == 0;
    engram_buffer_free(&content);
    return ok ? ENGRAM_OK : engram_fail_nomem(err);
}

static void put_note(engram_buffer *out, const engram_hit *hit)
{
    engram_buffer shown = {0};
    engram_prompt_passage(hit->title, hit->text, strlen(hit->text), &shown);
    engram_buffer_put(out, shown.data, shown.size);
    out->failed |= shown.failed;
    engram_buffer_free(&shown);
}

/* Ends the messages with the user's, which it frees. */
static engram_status submit(engram *memory, json_t *messages, engram_buffer *last,
                            const engram_ask_options *given, engram_result *result,
                            engram_reply *reply, engram_error *err)
{
    engram_ask_options o;
    engram_status st = engram_take_options(&o, sizeof o, given, err);
    if (st == ENGRAM_OK) st = engram_buffer_status(last, err);
    if (st == ENGRAM_OK) st = say(messages, "user", engram_buffer_text(last), err);
    engram_buffer_free(last);
    if (st != ENGRAM_OK) return st;
    engram_sampling sampling = {o.max_tokens, o.temperature, o.seed};
    return engram_upstream_complete(&memory->upstream, messages, &sampling, &memory->observer,
                                    reply, &result->n_evaluated, err);
}

engram_status engram_brief_question(engram *memory, const char *question,
                                    const engram_ask_options *options, engram_result *result,
                                    engram_reply *reply, engram_error *err)
{
    json_t *messages = json_array();
    engram_buffer text = {0};
    engram_buffer_puts(&text, ENGRAM_NOTES);
    for (size_t i = result->n_hits; i-- > 0;) put_note(&text, result->hits[i]); /* the best last */
    engram_buffer_printf(&text, ENGRAM_QUESTION "%s", question);
    engram_status st = submit(memory, messages, &text, options, result, reply, err);
    json_decref(messages);
    return st;
}

static engram_status say_hot_turns(const engram_utterance *u, json_t *messages, engram_error *err)
{
    const engram_conversation *c = u->conversation;
    engram_status st = say(messages, "system", engram_buffer_text(&c->thread.system), err);
    for (size_t age = u->n_hot; st == ENGRAM_OK && age-- > 0;) {
        engram_spoken spoken = {engram_window_turn(&c->window, age)->turn};
        st = engram_spoken_load(c->memory->store, &spoken, err);
        if (st == ENGRAM_OK)
            st = say(messages, "user", engram_buffer_text(&spoken.texts[ENGRAM_MESSAGE]), err);
        if (st == ENGRAM_OK)
            st = say(messages, "assistant", engram_buffer_text(&spoken.texts[ENGRAM_REPLY]), err);
        engram_spoken_free(&spoken);
    }
    return st;
}

engram_status engram_brief_turn(const engram_utterance *u, const engram_ask_options *options,
                                engram_reply *reply, engram_error *err)
{
    json_t *messages = json_array();
    engram_status st = say_hot_turns(u, messages, err);
    if (st == ENGRAM_OK) {
        engram_buffer text = {0};
        if (u->result->n_hits > 0) engram_buffer_puts(&text, "Recalled for this message:\n\n");
        for (size_t i = 0; i < u->result->n_hits; i++) put_note(&text, u->result->hits[i]);
        if (u->result->n_hits > 0) engram_buffer_puts(&text, "Message: ");
        engram_buffer_puts(&text, engram_buffer_text(&u->spoken.texts[ENGRAM_MESSAGE]));
        st = submit(u->conversation->memory, messages, &text, options, u->result, reply, err);
    }
    json_decref(messages);
    return st;
}
