/* Not every thinking model has a switch. For those, the reply is begun past the thought. That
 * leaves the start of the prompt alone, and so all the KV that was made behind it. */
#include "model/reply.h"

#include "base/suffix.h"

#include <string.h>

typedef struct {
    const char *sign, *start;
} rule;

/* The prompt's last words open a thought. */
static const rule begun[] = {
    {"<|START_THINKING|>", "<|END_THINKING|>"},                               /* Cohere */
    {"<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>"}, /* Kimi K3 */
};

/* The prompt tells the model how to think. */
static const rule instructed[] = {
    {"[BEGIN FINAL RESPONSE]", "[BEGIN FINAL RESPONSE]\n"}, /* Apriel */
    {"[/THINK]", "[THINK][/THINK]"},                        /* Ministral */
};

/* The template can write the thoughts of earlier turns. */
static const rule remembered[] = {
    {"</think>", "<think>\n\n</think>\n\n"},
    {"<|channel|>final<|message|>", "<|channel|>final<|message|>"},                   /* gpt-oss */
    {"</seed:think>", "<seed:think></seed:think>"},                                   /* Seed */
    {"</mm:think>", "</mm:think>"},                                                   /* MiniMax */
    {"assistant to=self<|message|>", " to=user<|message|>"},                          /* Muse */
    {"<|begin|>assistant<|think|>", "<|think|><|end|><|begin|>assistant<|content|>"}, /* Solar */
};

/* A switch of another name shows by its effect. */
static bool has_switch(const engram_chat *chat, const char *prompt)
{
    if (strstr(chat->source, "enable_thinking")) return true;
    engram_chat thinking = *chat;
    thinking.think = true;
    engram_buffer other = {0};
    bool differs = engram_template_render(&thinking, &other, NULL) == ENGRAM_OK &&
                   strcmp(engram_buffer_text(&other), prompt) != 0;
    engram_buffer_free(&other);
    return differs;
}

static const char *past_thought(const engram_chat *chat, const char *prompt, const char *closing)
{
    if (strstr(closing, "</think>")) return "";
    if (strstr(closing, "<think>")) return "\n</think>\n\n";
    for (size_t i = 0; i < ENGRAM_COUNT(begun); i++)
        if (engram_ends_with(closing, strlen(closing), begun[i].sign)) return begun[i].start;
    for (size_t i = 0; i < ENGRAM_COUNT(instructed); i++)
        if (strstr(prompt, instructed[i].sign)) return instructed[i].start;
    for (size_t i = 0; i < ENGRAM_COUNT(remembered); i++)
        if (strstr(chat->source, remembered[i].sign))
            return has_switch(chat, prompt) ? "" : remembered[i].start;
    return "";
}

const char *engram_reply_start(const engram_chat *chat, const char *prompt, const char *closing)
{
    if (engram_ends_with(closing, strlen(closing), "\n>>>"))
        return "all\n"; /* Functionary first says whom it addresses */
    return chat->think ? "" : past_thought(chat, prompt, closing);
}

/* Command R+ has a template for tool use that ends with the form of a call, to be filled in. */
bool engram_reply_must_call_tools(const char *closing)
{
    return strstr(closing, "\"tool_name\":") != NULL;
}
