#include "model/fetch/gguf_file.h"

#include "base/file.h"

#include <errno.h>
#include <gguf.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

engram_status engram_gguf_check(const char *path, const char *name, engram_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0) {
        if (errno != ENOENT) return engram_fail_errno(err, name);
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "%s: no such model file", name);
    }
    if (S_ISDIR(info.st_mode))
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: a folder; a model is a GGUF file", name);

    engram_mapping file;
    engram_status st = engram_file_map(path, &file, err);
    size_t n = strlen(GGUF_MAGIC);
    if (st == ENGRAM_OK && (file.size < n || memcmp(file.bytes, GGUF_MAGIC, n) != 0))
        st = engram_fail(err, ENGRAM_ERR_INVALID, "%s: not a GGUF file", name);
    engram_file_unmap(&file);
    return st;
}

/* '#' in the pattern stands for a digit. */
static bool matches(const char *text, const char *pattern)
{
    for (; *pattern != '\0'; text++, pattern++)
        if (*pattern == '#' ? *text < '0' || *text > '9' : *text != *pattern) return false;
    return true;
}

bool engram_gguf_name_parse(const char *path, engram_gguf_name *out)
{
    static const char split[] = "-#####-of-#####";
    const char *extension = strrchr(path, '.');
    if (!extension || strcasecmp(extension, ".gguf") != 0) return false;
    *out = (engram_gguf_name){(size_t)(extension - path), 1, 1};
    if (out->n_stem < strlen(split) || !matches(extension - strlen(split), split)) return true;

    char *rest = NULL;
    out->n_stem -= strlen(split);
    out->part = (unsigned)strtoul(path + out->n_stem + 1, &rest, 10);
    out->n_parts = (unsigned)strtoul(rest + strlen("-of-"), NULL, 10);
    return out->part >= 1 && out->part <= out->n_parts;
}

char *engram_gguf_name_format(const char *stem, engram_gguf_name name)
{
    int n = (int)name.n_stem;
    if (name.n_parts == 1) return engram_format("%.*s.gguf", n, stem);
    return engram_format("%.*s-%05u-of-%05u.gguf", n, stem, name.part, name.n_parts);
}
