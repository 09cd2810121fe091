/* The tokens that an embedder reads. */
#include "model/internal.h"

#include "base/number.h"

#include <string.h>

/* Unicode numbers the Hangul syllables by their three letters, of which the last may be absent. */
enum { SYLLABLES = 0xAC00, N_INITIALS = 19, N_VOWELS = 21, N_FINALS = 28 };
enum { INITIALS = 0x1100, VOWELS = 0x1161, FINALS = 0x11A7 };

static bool is_wordpiece(const engram_model *model)
{
    return llama_vocab_type(model->vocab) == LLAMA_VOCAB_TYPE_WPM;
}

/* Unless a model says otherwise, llama.cpp strips accents if it lowers case, and it does. */
static bool strips_accents(const engram_model *model)
{
    static const char *const keys[] = {"tokenizer.ggml.normalizer.strip_accents",
                                       "tokenizer.ggml.normalizer.lowercase"};
    if (!is_wordpiece(model)) return false;
    char value[sizeof "false"];
    for (size_t i = 0; i < ENGRAM_COUNT(keys); i++)
        if (llama_model_meta_val_str(model->llama, keys[i], value, sizeof value) > 0)
            return strcmp(value, "true") == 0;
    return true;
}

static void put_letter(engram_buffer *out, unsigned code)
{
    uint8_t bytes[] = {(uint8_t)(0xE0 | code >> 12), (uint8_t)(0x80 | (code >> 6 & 0x3F)),
                       (uint8_t)(0x80 | (code & 0x3F))};
    engram_buffer_put(out, bytes, sizeof bytes);
}

/* To strip accents, llama.cpp keeps the first part of each character's decomposition. Of a Korean
 * syllable that would leave one consonant, so syllables are taken apart beforehand. */
static void spell_out_hangul(const char *text, engram_buffer *out)
{
    for (const uint8_t *p = (const uint8_t *)text; *p != '\0';) {
        unsigned code =
            *p >> 4 == 0xE ? (*p & 0xFU) << 12 | (p[1] & 0x3FU) << 6 | (p[2] & 0x3FU) : 0;
        if (code < SYLLABLES || code >= SYLLABLES + N_INITIALS * N_VOWELS * N_FINALS) {
            engram_buffer_put(out, p++, 1);
            continue;
        }
        unsigned syllable = code - SYLLABLES;
        put_letter(out, INITIALS + syllable / N_FINALS / N_VOWELS);
        put_letter(out, VOWELS + syllable / N_FINALS % N_VOWELS);
        if (syllable % N_FINALS != 0) put_letter(out, FINALS + syllable % N_FINALS);
        p += 3;
    }
}

/* Appends the text's tokens until there are `limit` in all. */
static void put_text(const engram_model *model, const char *text, size_t limit,
                     engram_buffer *tokens)
{
    engram_buffer spelt = {0};
    if (strips_accents(model)) {
        spell_out_hangul(text, &spelt);
        text = engram_buffer_text(&spelt);
    }
    engram_model_tokenise(model, text, strlen(text), limit, tokens);
    if (engram_n_tokens(tokens) > limit)
        engram_buffer_truncate(tokens, limit * sizeof(engram_token));
    tokens->failed |= spelt.failed;
    engram_buffer_free(&spelt);
}

void engram_tokenise_framed(const engram_model *model, const char *text, size_t limit,
                            engram_buffer *tokens)
{
    /* What llama.cpp makes of an empty text is the frame alone. */
    engram_token frame[2] = {0};
    int32_t count = llama_tokenize(model->vocab, "", 0, frame, ENGRAM_COUNT(frame), true, false);
    size_t n_frame = count > 0 ? (size_t)count : 0;
    size_t n_before =
        engram_min(n_frame, is_wordpiece(model) || llama_vocab_get_add_bos(model->vocab));
    size_t n_after = n_frame - n_before;

    engram_buffer_put(tokens, frame, n_before * sizeof *frame);
    put_text(model, text, limit - n_after, tokens);
    engram_buffer_put(tokens, frame + n_before, n_after * sizeof *frame);
    /* No tokens would make no vector, so any one stands for the empty text. */
    if (tokens->size == 0) engram_buffer_put(tokens, frame, sizeof *frame);
}
