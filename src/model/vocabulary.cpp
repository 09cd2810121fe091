#include "model/vocabulary.h"

#include <exception>
#include <new>

bool engram_vocabulary_spell(const llama_vocab *vocab, const char *text, size_t n, bool markup,
                             engram_buffer *tokens)
{
    const size_t start = tokens->size;
    const auto length = static_cast<int32_t>(n);
    size_t n_made = 0;
    bool is_spelt = true;
    try {
        int32_t count = -length - 1; /* a negative count is the room that is needed */
        while (count < 0 && !tokens->failed) {
            engram_buffer_truncate(tokens, start);
            auto *room = static_cast<llama_token *>(
                engram_buffer_extend(tokens, static_cast<size_t>(-count) * sizeof(llama_token)));
            if (room != nullptr)
                count = llama_tokenize(vocab, text, length, room, -count, false, markup);
        }
        if (count > 0) n_made = static_cast<size_t>(count);
    } catch (const std::bad_alloc &) {
        tokens->failed = true;
    } catch (const std::exception &) {
        is_spelt = false;
    }
    engram_buffer_truncate(tokens, start + n_made * sizeof(llama_token));
    return is_spelt;
}
