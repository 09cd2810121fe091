#include "model/fetch/locate.h"

#include "base/buffer.h"
#include "model/fetch/cache.h"
#include "model/fetch/gguf_file.h"
#include "model/fetch/pull.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static bool looks_like_path(const char *name)
{
    const char *extension = strrchr(name, '.');
    if (extension && strcasecmp(extension, ".gguf") == 0) return true;
    return strspn(name, "/.~") > 0 || strchr(name, '/') != strrchr(name, '/');
}

bool engram_model_is_file(const char *name)
{
    struct stat info;
    if (stat(name, &info) != 0) return looks_like_path(name);
    if (!S_ISDIR(info.st_mode) || strchr(name, '/')) return true;
    /* A folder that happens to be called smollm2-360m must not hide the default model. */
    engram_model_name short_name;
    return engram_model_name_parse(name, &short_name, NULL) != ENGRAM_OK;
}

/* Resolves the folder only. llama.cpp finds the parts of a split model by the first one's name, and
 * in the hub's own cache that name is a symbolic link to a blob. */
static engram_status make_absolute(const char *name, char **path, engram_error *err)
{
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    char *folder = engram_format("%.*s.", (int)(base - name), name);
    char *real = folder ? realpath(folder, NULL) : NULL;
    if (real) *path = engram_format("%s/%s", strcmp(real, "/") == 0 ? "" : real, base);
    engram_status st = *path ? ENGRAM_OK : engram_fail_errno(err, name);
    free(real);
    free(folder);
    return st;
}

static engram_status locate_file(const char *name, char **path, engram_error *err)
{
    engram_status st = engram_gguf_check(name, name, err);
    return st == ENGRAM_OK ? make_absolute(name, path, err) : st;
}

static engram_status locate_on_hub(const char *text, const engram_observer *observer, char **path,
                                   engram_error *err)
{
    engram_model_name name;
    engram_status st = engram_model_name_parse(text, &name, err);
    if (st == ENGRAM_OK) st = engram_cache_find(&name, path, err);
    if (st != ENGRAM_OK || *path) return st;

    st = engram_model_pull(&name, observer, err);
    if (st == ENGRAM_OK) st = engram_cache_find(&name, path, err);
    if (st == ENGRAM_OK && !*path)
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "removed as soon as it was fetched");
    if (st != ENGRAM_OK && st != ENGRAM_ERR_CANCELLED) engram_error_prefix(err, "%s", name.repo);
    return st;
}

engram_status engram_model_locate(const char *name, const engram_observer *observer, char **path,
                                  engram_error *err)
{
    *path = NULL;
    if (engram_model_is_file(name)) return locate_file(name, path, err);
    return locate_on_hub(name, observer, path, err);
}

bool engram_model_is_here(const char *name)
{
    struct stat info;
    if (engram_model_is_file(name)) return stat(name, &info) == 0;
    engram_model_name parsed;
    char *path = NULL;
    bool is_here = engram_model_name_parse(name, &parsed, NULL) == ENGRAM_OK &&
                   engram_cache_find(&parsed, &path, NULL) == ENGRAM_OK && path;
    free(path);
    return is_here;
}
