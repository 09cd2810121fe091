#include "cli/arguments.h"
#include "cli/editor.h"
#include "cli/events.h"
#include "cli/help.h"
#include "cli/json.h"
#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static _Atomic(engram *) running;
static engram_observer observer;
static volatile sig_atomic_t caught;

static void on_signal(int number)
{
    int saved = errno;
    caught = number;
    observer.cancelled = true;
    engram *memory = running;
    if (memory) engram_cancel(memory);
    /* Ends any wait for standard input. */
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing > STDIN_FILENO) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
    errno = saved;
}

static void on_interruption(int number)
{
    (void)number;
    engram *memory = running;
    if (memory) engram_cancel(memory);
}

/* The first signal stops the work cleanly, and a second stops the process. */
static void catch_signals(void)
{
    struct sigaction once = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < ENGRAM_COUNT(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], &once, &before);
        bool under_nohup = numbers[i] == SIGHUP && before.sa_handler == SIG_IGN;
        if (under_nohup) sigaction(SIGHUP, &before, NULL);
    }
}

typedef struct {
    const engram_command *command;
    engram_display display;
    bool json;
    engram_editor *editor;
} output;

/* From the first prompt on, Ctrl-C stops only what is in hand. */
static engram_status prompt(engram_buffer *message, bool *ended, void *user, engram_error *err)
{
    output *out = user;
    if (!out->editor) out->editor = engram_editor_create();
    if (!out->editor) return engram_fail_nomem(err);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interruption}, NULL);
    out->display.hushed = true;
    engram_status st = engram_editor_read(out->editor, message, ended, err);
    out->display.hushed = false;
    return st;
}

static void print_record(const json_t *record, void *user)
{
    output *out = user;
    engram_display_clear(&out->display);
    if (out->json)
        engram_print_json(record);
    else
        out->command->render(record);
    if (out->command->op->is_watched) fflush(stdout);
}

static engram_status run_on_store(const engram_op *op, engram_call *call, engram_error *err)
{
    engram_options options = engram_global_options(call->args);
    options.on_event = call->observer->on_event;
    options.user = call->observer->user;
    engram_buffer kept = {0};
    engram_status st = op->configure ? op->configure(call, &options, &kept, err) : ENGRAM_OK;
    if (st == ENGRAM_OK) st = engram_open(&options, &call->memory, err);
    if (st == ENGRAM_OK) {
        call->options = &options;
        running = call->memory;
        catch_signals();
        st = engram_command_run(op, call, err);
        running = NULL;
        call->options = NULL;
    }
    engram_close(call->memory);
    engram_buffer_free(&kept);
    return st;
}

static engram_status run(const engram_invocation *invocation, engram_error *err)
{
    const engram_op *op = invocation->command->op;
    bool json = json_object_get(invocation->args, "json");
    output out = {invocation->command, {.stream_answer = !json}, json};
    if (op->warns_once) out.display.warned = json_object();
    observer.on_event = engram_display_event;
    observer.user = &out.display;
    engram_call call = {.observer = &observer,
                        .args = invocation->args,
                        .input = STDIN_FILENO,
                        .emit = print_record,
                        .user = &out,
                        .prompt = op->converses && engram_editor_can_run() ? prompt : NULL};
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like any other */
    engram_status st = op->storeless ? op->run(&call, err) : run_on_store(op, &call, err);
    engram_display_clear(&out.display);
    engram_editor_free(out.editor);
    json_decref(out.display.warned);
    observer.user = NULL;
    return st;
}

static void print_error(const engram_error *err)
{
    fputs("engram: ", stderr);
    engram_print_line(stderr, err->message);
    fputc('\n', stderr);
}

int main(int argc, char **argv)
{
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    engram_error err;
    engram_invocation invocation;
    if (engram_arguments_parse(argv + 1, argc > 0 ? (size_t)argc - 1 : 0, &invocation, &err) !=
        ENGRAM_OK) {
        const char *topic = invocation.group ? invocation.group->name : "";
        if (invocation.command) topic = invocation.command->op->name;
        print_error(&err);
        json_decref(invocation.args);
        if (err.code == ENGRAM_ERR_NOMEM) return EXIT_FAILURE;
        fprintf(stderr, "Try `engram %s%s--help`.\n", topic, *topic ? " " : "");
        return EXIT_USAGE;
    }

    engram_status st = ENGRAM_OK;
    if (json_object_get(invocation.args, "help"))
        engram_print_help(invocation.group, invocation.command);
    else if (json_object_get(invocation.args, "version"))
        printf("engram %s\n", engram_version());
    else
        st = run(&invocation, &err);
    json_decref(invocation.args);

    if (st == ENGRAM_OK) st = engram_json_check_printed(&err);
    if ((fflush(stdout) != 0 || ferror(stdout)) && st == ENGRAM_OK)
        st = engram_fail_errno(&err, "standard output");
    if (st != ENGRAM_OK) print_error(&err);
    if (caught) raise(caught); /* so that a shell's loop stops too */
    return st == ENGRAM_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
