#include "cli/editor.h"

#include <errno.h>
#include <histedit.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { N_REMEMBERED = 1000 };

struct engram_editor {
    EditLine *line;
    History *history;
    bool continuing;
};

bool engram_editor_can_run(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

static const char *prompt_of(EditLine *line)
{
    engram_editor *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor->continuing ? "  " : "> ";
}

/* Without a UTF-8 locale, libedit drops every character that is not ASCII. */
static void speak_utf8(void)
{
    static const char *const locales[] = {"", "C.UTF-8", "en_US.UTF-8"};
    for (size_t i = 0; i < ENGRAM_COUNT(locales); i++)
        if (setlocale(LC_CTYPE, locales[i]) && strcmp(nl_langinfo(CODESET), "UTF-8") == 0) return;
}

engram_editor *engram_editor_create(void)
{
    engram_editor *editor = calloc(1, sizeof *editor);
    if (!editor) return NULL;
    speak_utf8();
    editor->line = el_init("engram", stdin, stderr, stderr);
    editor->history = history_init();
    if (!editor->line || !editor->history) {
        engram_editor_free(editor);
        return NULL;
    }
    history(editor->history, &(HistEvent){0}, H_SETSIZE, N_REMEMBERED);
    el_set(editor->line, EL_CLIENTDATA, editor);
    el_set(editor->line, EL_PROMPT, prompt_of);
    el_set(editor->line, EL_EDITOR, "emacs");
    el_set(editor->line, EL_HIST, history, editor->history);
    el_set(editor->line, EL_SIGNAL, 1); /* puts the terminal right before any signal acts */
    el_source(editor->line, NULL);
    return editor;
}

void engram_editor_free(engram_editor *editor)
{
    if (!editor) return;
    if (editor->line) el_end(editor->line);
    if (editor->history) history_end(editor->history);
    free(editor);
}

engram_status engram_editor_read(engram_editor *editor, engram_buffer *message, bool *ended,
                                 engram_error *err)
{
    engram_buffer_truncate(message, 0);
    editor->continuing = false;
    do {
        int count = 0;
        const char *line = el_gets(editor->line, &count);
        if (!line) {
            *ended = count == 0 || errno != EINTR;
            engram_buffer_truncate(message, 0);
            fputc('\n', stderr);
            return ENGRAM_OK;
        }
        size_t n = strcspn(line, "\n");
        editor->continuing = n > 0 && line[n - 1] == '\\';
        engram_buffer_put(message, line, n - editor->continuing);
        if (editor->continuing) engram_buffer_puts(message, "\n");
    } while (editor->continuing);

    if (message->size > 0) history(editor->history, &(HistEvent){0}, H_ENTER, message->data);
    return engram_buffer_status(message, err);
}
