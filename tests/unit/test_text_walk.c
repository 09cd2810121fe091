#include "support.h"

#include "text/ignore.h"
#include "text/walk.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void rules_match_as_in_git(void **state)
{
    (void)state;
    static const struct {
        const char *rules, *excluded, *kept;
    } cases[] = {
        {"*.o", "src/a.o", "a.o.c"},
        {"/a", "a", "src/a"},
        {"doc/*.txt", "doc/a.txt", "doc/old/a.txt"},
        {"doc/a", "doc/a", "src/doc/a"},
        {"**/a/b", "x/a/a/b", "xa/b"},
        {"a/**/b", "a/b", "a/xb"},
        {"a/**/b*c/d", "a/bc/x/bxc/d", "a/bx/c/d"},
        {"a/**", "a/b/c", "a"},
        {"/a**b", "axb", "a/b"},
        {"/a?b", "a.b", "a/b"},
        {"*.log\n!keep.log", "a.log", "keep.log"},
        {"a/\nb", "b", "a"},
        {"#a\n\\#b", "#b", "#a"},
        {"\\!a", "!a", "a"},
        {"\\*", "*", "a"},
        {"a  \r\n", "a", "a  "},
        {"a\\  ", "a ", "a"},
        {"\uFEFFa", "a", "\uFEFFa"},
        {"[]a-c-]", "-", "d"},
        {"[![:digit:]x]", "a", "7"},
        {"[a\nb\\\nc", "c", "[a"},
        {"*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaab",
         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"},
    };
    for (size_t i = 0; i < ENGRAM_COUNT(cases); i++) {
        engram_ignore ignore = {0};
        assert_ok(
            engram_ignore_add(&ignore, cases[i].rules, strlen(cases[i].rules), 0, &test_error));
        if (!engram_ignore_excludes(&ignore, cases[i].excluded, false) ||
            engram_ignore_excludes(&ignore, cases[i].kept, false))
            fail_msg("%s", cases[i].rules);
        engram_ignore_free(&ignore);
    }
}

/* A line for each visit and event, with paths relative to the root. */
typedef struct {
    size_t root_length;
    char text[2048];
    engram_observer observer;
} journal;

static void note(journal *log, const char *path, const char *what)
{
    size_t used = strlen(log->text);
    snprintf(log->text + used, sizeof log->text - used, "%s: %s\n", path + log->root_length, what);
}

static void note_event(const engram_event *event, void *user)
{
    note(user, event->subject, event->kind == ENGRAM_EVENT_SKIPPED ? event->text : "failed");
}

static engram_status note_visit(const char *path, void *user, engram_error *err)
{
    journal *log = user;
    note(log, path, "visited");
    if (strstr(path, "/cancel")) log->observer.cancelled = true;
    return strstr(path, "/refuse") ? engram_fail(err, ENGRAM_ERR_FULL, "refused") : ENGRAM_OK;
}

static engram_status walk(const char *root, const char *want)
{
    journal log = {.root_length = strlen(root), .observer = {.on_event = note_event, .user = &log}};
    engram_status st = engram_walk(root, &log.observer, note_visit, &log, &test_error);
    assert_string_equal(log.text, want);
    return st;
}

static void put(const char *folder, const char *name, const char *text)
{
    test_write(folder, name, text, strlen(text));
}

static void nested_rules_stay_in_their_folder(void **state)
{
    put(*state, ".gitignore", ".gitignore\n*.log\nbuild/\n!build/kept");
    put(*state, "a/.gitignore", "!*.log\n/x");
    static const char *const files[] = {"b/x",        "b/b.log", "a/x",    "a/a.log",
                                        "build/kept", "Z",       "b/build"};
    for (size_t i = 0; i < ENGRAM_COUNT(files); i++) put(*state, files[i], "");
    assert_ok(walk(*state, "/.gitignore: ignored by git's rules\n"
                           "/Z: visited\n"
                           "/a/.gitignore: ignored by git's rules\n"
                           "/a/a.log: visited\n"
                           "/a/x: ignored by git's rules\n"
                           "/b/b.log: ignored by git's rules\n"
                           "/b/build: visited\n"
                           "/b/x: visited\n"
                           "/build: ignored by git's rules\n"));
}

static void rules_above_count_up_to_the_repository(void **state)
{
    put(*state, ".gitignore", "a");
    put(*state, "top/.git/info/exclude", "b\nc");
    put(*state, "top/.gitignore", "!c\nroot/\n/root/d");
    put(*state, "top/.git/worktrees/w/commondir", "../..\n");
    put(*state, "top/root/w/.git", "gitdir: ../../.git/worktrees/w\n");
    static const char *const files[] = {"a", "b", "c", "d", "w/c", "w/root/e"};
    for (size_t i = 0; i < ENGRAM_COUNT(files); i++)
        put(test_path(*state, "top/root"), files[i], "");
    assert_ok(walk(test_path(*state, "top/root"), "/a: visited\n"
                                                  "/b: ignored by git's rules\n"
                                                  "/c: visited\n"
                                                  "/d: ignored by git's rules\n"
                                                  "/w/.git: version control\n"
                                                  "/w/c: ignored by git's rules\n"
                                                  "/w/root/e: visited\n"));
}

static void only_regular_files_are_visited(void **state)
{
    put(*state, ".svn/entries", "");
    put(*state, "file", "");
    put(*state, "sub/.notes", "");
    require(mkfifo(test_path(*state, ".gitignore"), 0600) == 0);
    require(mkfifo(test_path(*state, "pipe"), 0600) == 0);
    require(symlink("nowhere", test_path(*state, "gone")) == 0);
    require(symlink("sub", test_path(*state, "subway")) == 0);
    require(symlink("file", test_path(*state, "link")) == 0);
    require(symlink("loop", test_path(*state, "loop")) == 0);
    require(symlink(".", test_path(*state, "up")) == 0);
    assert_ok(walk(*state, "/.gitignore: hidden\n"
                           "/.svn: version control\n"
                           "/file: visited\n"
                           "/gone: broken link\n"
                           "/link: visited\n"
                           "/loop: failed\n"
                           "/pipe: failed\n"
                           "/sub/.notes: hidden\n"
                           "/subway: link to a folder\n"
                           "/up: failed\n"));
}

static void a_failure_does_not_stop_the_walk(void **state)
{
    assert_ok(walk(test_path(*state, "missing"), ": failed\n"));
    put(*state, "z", "");
    if (mkdir(test_path(*state, "caf\xE9"), 0700) != 0) skip(); /* macOS allows no such name */
    assert_ok(walk(*state, "/caf?: failed\n/z: visited\n"));
}

static void the_caller_can_stop_the_walk(void **state)
{
    put(*state, "refuse", "");
    put(*state, "z", "");
    assert_fails(walk(*state, "/refuse: visited\n"), ENGRAM_ERR_FULL, "refused");
    put(*state, "cancel", "");
    assert_fails(walk(*state, "/cancel: visited\n"), ENGRAM_ERR_CANCELLED, "interrupted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_match_as_in_git),
        test_in_folder(nested_rules_stay_in_their_folder),
        test_in_folder(rules_above_count_up_to_the_repository),
        test_in_folder(only_regular_files_are_visited),
        test_in_folder(a_failure_does_not_stop_the_walk),
        test_in_folder(the_caller_can_stop_the_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
