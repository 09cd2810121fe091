/* Prints the longest start of a file's text that the model reads as at most N tokens. */
#include "tool.h"

#include "base/utf8.h"
#include "memory/prompt.h"

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 2, "FILE N");
    size_t wanted = tool_number(argv[TOOL_ARGS + 1]), fits = 0;
    engram_buffer text = {0}, start = {0}, tokens = {0};
    must(engram_file_read(argv[TOOL_ARGS], SIZE_MAX, &text, &tool_error));

    for (size_t too_long = text.size; too_long - fits > 1;) {
        size_t middle = (fits + too_long) / 2;
        engram_buffer_truncate(&start, 0);
        engram_buffer_truncate(&tokens, 0);
        engram_buffer_put(&start, text.data, engram_utf8_whole(text.data, middle));
        must(engram_prompt_tokens(memory->engine.model, "", start.data, wanted, &tokens,
                                  &tool_error));
        *(engram_n_tokens(&tokens) <= wanted ? &fits : &too_long) = middle;
    }
    tool_print(json_pack("{ss%}", "text", text.data, engram_utf8_whole(text.data, fits)));
    engram_close(memory);
    return 0;
}
