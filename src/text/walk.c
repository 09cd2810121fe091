#include "text/walk.h"

#include "base/utf8.h"
#include "text/git.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const engram_observer *observer;
    engram_walk_fn *visit;
    void *user;
    engram_buffer path; /* of the entry in hand */
} walker;

/* Events are UTF-8 even where names are not, so this may spoil the last name in the path. */
static engram_status report(walker *walk, engram_event_kind kind, const char *text)
{
    engram_utf8_scrub(walk->path.data, walk->path.size);
    engram_notify(walk->observer, kind, walk->path.data, text);
    return ENGRAM_OK;
}

static engram_status report_errno(walker *walk, engram_error *err)
{
    engram_error why;
    if (engram_fail_errno(&why, walk->path.data) == ENGRAM_ERR_NOMEM) return engram_fail_nomem(err);
    return report(walk, ENGRAM_EVENT_FAILED, why.message);
}

static engram_status report_failure(walker *walk, const char *cause)
{
    engram_error why;
    engram_error_set(&why, ENGRAM_ERR_INVALID, "%s: %s", engram_buffer_text(&walk->path), cause);
    return report(walk, ENGRAM_EVENT_FAILED, why.message);
}

static engram_status report_bad_name(walker *walk)
{
    return report_failure(walk, "the name is not UTF-8; rename it");
}

/* NULL unless the entry is left out by its name. */
static const char *reason_to_ignore(const engram_ignore *ignore, const char *path, bool is_folder)
{
    const char *name = strrchr(path, '/') + 1;
    if (strcmp(name, ".git") == 0 || strcmp(name, ".hg") == 0 || strcmp(name, ".svn") == 0)
        return "version control";
    if (engram_ignore_excludes(ignore, path, is_folder)) return "ignored by git's rules";
    return name[0] == '.' ? "hidden" : NULL;
}

/* Whether a link to a folder lies inside that folder. */
static bool leads_back(const char *link)
{
    char target[PATH_MAX];
    if (!realpath(link, target)) return false;
    size_t n = strlen(target);
    return strncmp(link, target, n) == 0 && (n == 1 || link[n] == '/');
}

/* What is neither a folder nor a file, nor a link to a file. */
static engram_status report_oddity(walker *walk)
{
    struct stat target;
    bool is_broken = stat(walk->path.data, &target) != 0;
    if (is_broken && errno == EACCES)
        return report_failure(walk, "a link that may not be followed");
    if (is_broken ? errno == ELOOP : S_ISDIR(target.st_mode) && leads_back(walk->path.data))
        return report_failure(walk, "a link loop, which was skipped");
    if (is_broken) return report(walk, ENGRAM_EVENT_SKIPPED, "broken link");
    if (S_ISFIFO(target.st_mode)) return report_failure(walk, ENGRAM_PIPE_CAUSE);
    return report(walk, ENGRAM_EVENT_SKIPPED,
                  S_ISDIR(target.st_mode) ? "link to a folder" : "not a regular file");
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* alphasort() would follow the locale. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static engram_status end_with_slash(engram_buffer *path, engram_error *err)
{
    if (strcmp(engram_buffer_text(path), "/") != 0) engram_buffer_puts(path, "/");
    return engram_buffer_status(path, err);
}

/* NOLINTBEGIN(misc-no-recursion): the system's limit on a path's length bounds the depth */

static engram_status walk_folder(walker *walk, engram_ignore *ignore, engram_error *err);

static engram_status walk_entry(walker *walk, engram_ignore *ignore, engram_error *err)
{
    if (walk->path.failed) return engram_fail_nomem(err);
    const char *path = walk->path.data;
    struct stat info;
    if (lstat(path, &info) != 0) return report_errno(walk, err);

    bool is_folder = S_ISDIR(info.st_mode);
    const char *reason = reason_to_ignore(ignore, path, is_folder);
    if (reason) return report(walk, ENGRAM_EVENT_SKIPPED, reason);
    bool is_file = S_ISREG(info.st_mode) ||
                   (S_ISLNK(info.st_mode) && stat(path, &info) == 0 && S_ISREG(info.st_mode));
    if (!is_folder && !is_file) return report_oddity(walk);
    if (!engram_utf8_valid(path)) return report_bad_name(walk);
    return is_folder ? walk_folder(walk, ignore, err) : walk->visit(path, walk->user, err);
}

static engram_status walk_entries(walker *walk, engram_ignore *ignore, struct dirent **entries,
                                  int n_entries, engram_error *err)
{
    /* A repository inside another has only its own rules. */
    engram_ignore own = {0};
    if (engram_git_is_top(walk->path.data)) ignore = &own;

    size_t base = walk->path.size;
    engram_status st = engram_git_load(ignore, walk->path.data, walk->observer, err);
    for (int i = 0; i < n_entries && st == ENGRAM_OK; i++) {
        engram_buffer_truncate(&walk->path, base);
        engram_buffer_puts(&walk->path, entries[i]->d_name);
        st = engram_poll(walk->observer, err);
        if (st == ENGRAM_OK) st = walk_entry(walk, ignore, err);
    }
    engram_ignore_leave(ignore, base);
    engram_ignore_free(&own);
    return st;
}

static engram_status walk_folder(walker *walk, engram_ignore *ignore, engram_error *err)
{
    struct dirent **entries = NULL;
    int n_entries = scandir(walk->path.data, &entries, is_child, by_name);
    if (n_entries < 0) return report_errno(walk, err);

    engram_status st = end_with_slash(&walk->path, err);
    if (st == ENGRAM_OK) st = walk_entries(walk, ignore, entries, n_entries, err);
    for (int i = 0; i < n_entries; i++) free(entries[i]);
    free(entries);
    return st;
}

/* NOLINTEND(misc-no-recursion) */

engram_status engram_walk(const char *root, const engram_observer *observer, engram_walk_fn *visit,
                          void *user, engram_error *err)
{
    if (root[0] != '/')
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: not an absolute path", root);
    walker walk = {.observer = observer, .visit = visit, .user = user};
    engram_ignore ignore = {0};

    engram_buffer_puts(&walk.path, root);
    engram_status st = end_with_slash(&walk.path, err);
    if (st == ENGRAM_OK) st = engram_git_load_above(&ignore, walk.path.data, observer, err);
    engram_buffer_truncate(&walk.path, strlen(root));
    if (st == ENGRAM_OK)
        st = engram_utf8_valid(root) ? walk_folder(&walk, &ignore, err) : report_bad_name(&walk);

    engram_ignore_free(&ignore);
    engram_buffer_free(&walk.path);
    return st;
}
