#include "memory/kv_folder.h"

#include "base/utf8.h"
#include "text/json.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_SIDECAR = 1 << 20 };

#define SIDECAR ".meta.json"

typedef struct {
    const char *root;
    engram_buffer folders, files; /* paths from the root, each with its NUL */
    size_t n_others;
} listing;

static bool ends_with(const char *name, const char *end)
{
    return strlen(name) > strlen(end) && strcmp(name + strlen(name) - strlen(end), end) == 0;
}

/* Its other folders hold only indexes. This also keeps a mistaken `import ~` short. */
static bool is_wanted(const char *folder, const char *name)
{
    return *folder || strcmp(name, "sessions") == 0 || strcmp(name, "knowledge") == 0 ||
           strcmp(name, "data") == 0;
}

static engram_status sort_out(listing *l, const char *folder, const char *name, engram_error *err)
{
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) return ENGRAM_OK;
    char *path = engram_format("%s/%s%s", l->root, folder, name);
    if (!path) return engram_fail_nomem(err);
    struct stat info;
    engram_status st = lstat(path, &info) == 0 ? ENGRAM_OK : engram_fail_errno(err, path);
    free(path);
    if (st != ENGRAM_OK) return st;

    if (S_ISDIR(info.st_mode) && is_wanted(folder, name))
        engram_buffer_printf(&l->folders, "%s%s/%c", folder, name, '\0');
    else if (S_ISREG(info.st_mode) && *folder && ends_with(name, ".eng"))
        engram_buffer_printf(&l->files, "%s%s%c", folder, name, '\0');
    else if (!S_ISREG(info.st_mode) || !ends_with(name, ".eng" SIDECAR))
        l->n_others++;
    return l->folders.failed || l->files.failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

static int descending(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*b)->d_name, (*a)->d_name);
}

static engram_status list_folder(listing *l, const char *folder, engram_error *err)
{
    struct dirent **names = NULL;
    char *path = engram_format("%s/%s", l->root, folder);
    if (!path) return engram_fail_nomem(err);
    int n = scandir(path, &names, NULL, descending);
    engram_status st = n >= 0 ? ENGRAM_OK : engram_fail_errno(err, path);
    for (int i = 0; i < n; i++) {
        if (st == ENGRAM_OK) st = sort_out(l, folder, names[i]->d_name, err);
        free(names[i]);
    }
    free(names);
    free(path);
    return st;
}

static engram_status list_all(listing *l, engram_error *err)
{
    engram_status st = list_folder(l, "", err);
    for (size_t at = 0; st == ENGRAM_OK && at < l->folders.size;) {
        char *folder = strdup(engram_buffer_text(&l->folders) + at); /* the buffer may move */
        if (!folder) return engram_fail_nomem(err);
        st = list_folder(l, folder, err);
        at += strlen(folder) + 1;
        free(folder);
    }
    if (st != ENGRAM_OK || l->files.size > 0) return st;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "not engram-kv's folder: it has no .eng file under sessions, knowledge or "
                       "data; `engram add` takes a folder of documents, and --store a backup");
}

static engram_status read_sidecar(const char *file, json_t *facts, engram_error *err)
{
    struct stat info;
    char *path = engram_format("%s" SIDECAR, file);
    engram_buffer text = {0};
    json_t *sidecar = NULL;
    engram_status st = path ? ENGRAM_OK : engram_fail_nomem(err);
    if (st == ENGRAM_OK && lstat(path, &info) == 0 && S_ISREG(info.st_mode)) {
        st = engram_file_read(path, MAX_SIDECAR, &text, err);
        if (st == ENGRAM_OK)
            st = engram_json_parse(engram_buffer_text(&text), text.size, &sidecar, err);
        if (st == ENGRAM_OK && !json_is_object(sidecar))
            st = engram_fail(err, ENGRAM_ERR_INVALID, "not a JSON object");
        if (st == ENGRAM_OK && json_object_set(facts, "sidecar", sidecar) != 0)
            st = engram_fail_nomem(err);
        if (st != ENGRAM_OK) engram_error_prefix(err, "its " SIDECAR);
    }
    json_decref(sidecar);
    engram_buffer_free(&text);
    free(path);
    return st;
}

static engram_status describe_file(const char *path, json_t **facts, engram_error *err)
{
    engram_parcel file;
    const engram_file_format *format = &engram_format_egr1;
    engram_status st = engram_parcel_open(path, UINT64_MAX, NULL, &file, err);
    if (st == ENGRAM_OK && !format->recognise(file.bytes, file.size))
        format = &engram_format_kv_tensors;
    if (st == ENGRAM_OK && !format->recognise(file.bytes, file.size))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "at byte 0: neither EGR1 nor engram-kv's KV");
    if (st == ENGRAM_OK) st = format->describe(&file, facts, err);
    engram_parcel_close(&file);
    return st;
}

static engram_status read_entry(const char *root, const char *name, json_t *entries,
                                engram_error *err)
{
    json_t *facts = NULL;
    char *path = engram_format("%s/%s", root, name);
    if (!path) return engram_fail_nomem(err);
    engram_status st = describe_file(path, &facts, err);
    if (st == ENGRAM_OK) st = read_sidecar(path, facts, err);
    char *shown = path + strlen(root) + 1;
    engram_utf8_scrub(shown, strlen(shown));
    if (st == ENGRAM_OK && (json_object_set_new(facts, "path", json_string(shown)) != 0 ||
                            json_array_append(entries, facts) != 0))
        st = engram_fail_nomem(err);
    if (st != ENGRAM_OK) engram_error_prefix(err, "%s", shown);
    json_decref(facts);
    free(path);
    return st;
}

engram_status engram_kv_folder_read(const engram_parcel *folder, engram_kv_folder *out,
                                    engram_error *err)
{
    listing l = {.root = folder->origin.data};
    engram_status st = list_all(&l, err);
    *out = (engram_kv_folder){json_array(), l.n_others};
    const char *files = engram_buffer_text(&l.files);
    for (size_t at = 0; st == ENGRAM_OK && at < l.files.size; at += strlen(files + at) + 1)
        st = read_entry(l.root, files + at, out->entries, err);
    engram_buffer_free(&l.folders);
    engram_buffer_free(&l.files);
    return st;
}
