#include "tool.h"

#include "memory/result.h"

#include <stdlib.h>

engram_error tool_error;

static _Noreturn void die(const char *what, const char *detail)
{
    fprintf(stderr, "%s%s\n", what, detail);
    exit(EXIT_FAILURE);
}

void must(engram_status status)
{
    if (status != ENGRAM_OK) die("", tool_error.message);
}

/* A warning means that something other than the intended path is being measured. */
static void on_event(const engram_event *event, void *user)
{
    (void)user;
    if (event->kind == ENGRAM_EVENT_WARNING) die("warning: ", event->text);
}

size_t tool_number(const char *text)
{
    return strtoul(text, NULL, 10);
}

engram *tool_open(int argc, char **argv, int n_own, const char *usage)
{
    if (argc != TOOL_ARGS + n_own) die("arguments: STORE MODEL THREADS ", usage);
    engram_options options = {
        .size = sizeof options,
        .store = argv[1],
        .model = argv[2],
        .n_threads = (uint32_t)tool_number(argv[3]),
        .on_event = on_event,
    };
    engram *memory = NULL;
    must(engram_open(&options, &memory, &tool_error));
    must(engram_need_model(&memory->engine, &tool_error));
    return memory;
}

json_t *tool_load(const char *path)
{
    json_error_t error;
    json_t *value = json_load_file(path, 0, &error);
    if (!value) die("", error.text);
    return value;
}

void tool_print(json_t *record)
{
    if (json_dumpf(record, stdout, 0) != 0) die("cannot print a record", "");
    putchar('\n');
    fflush(stdout);
    json_decref(record);
}

engram_question tool_question(engram *memory, const char *text, const engram_ask_options *options)
{
    engram_question q = {.memory = memory, .result = engram_result_create()};
    must(q.result ? engram_question_start(&q, text, options, &tool_error)
                  : engram_fail_nomem(&tool_error));
    return q;
}

void tool_question_free(engram_question *q)
{
    engram_question_free(q);
    engram_result_free(q->result);
}
