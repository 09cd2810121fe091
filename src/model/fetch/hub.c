#include "model/fetch/hub.h"

#include "base/file.h"
#include "base/json.h"
#include "base/utf8.h"
#include "net/download.h"
#include "net/url.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For the reason given in base/digest.c. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

enum {
    MAX_SMALL_BYTES = 64 << 20, /* of anything held in memory; the largest tokenizers have half */
    MAX_PAGES = 100,            /* of a thousand files each */
    MAX_ACTIVITY = 256
};

struct engram_hub {
    engram_http *http;
    const engram_observer *observer;
    const char *repo, *token;
    char *endpoint;                      /* without a final slash */
    char commit[ENGRAM_SHA1_DIGITS + 1]; /* or a branch */
    engram_listing listing;
    engram_buffer url; /* of the request in hand */
};

/* Turns a refusal into advice. `path` is the file that was asked for, if any. */
static engram_status advise(const engram_hub *hub, const char *path, engram_status st,
                            engram_error *err)
{
    long code = engram_http_code(hub->http);
    if (st != ENGRAM_ERR_NETWORK) return st;
    if (code == 404)
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND, "the hub has no %s (HTTP 404)",
                           path ? path : "such repository");
    if (code == 401 && hub->token)
        return engram_fail(err, st, "the hub does not accept HF_TOKEN for it (HTTP 401)");
    if (code == 401) /* the hub does not tell strangers which of these it is */
        return engram_fail(err, ENGRAM_ERR_NOT_FOUND,
                           "no such repository, or one that needs HF_TOKEN (HTTP 401)");
    if (code == 403)
        return engram_fail(err, st,
                           "access denied (HTTP 403); if the model is gated, accept its terms on "
                           "the hub and set HF_TOKEN");
    if (code == 429)
        return engram_fail(err, st, "the hub has had too many requests (HTTP 429); try later%s",
                           hub->token ? "" : ", or set HF_TOKEN for a higher limit");
    return st;
}

/* ---- Opening -------------------------------------------------------------------------------- */

static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static engram_status open_client(engram_hub *hub, engram_error *err)
{
    const char *endpoint = setting("HF_ENDPOINT", "https://huggingface.co");
    if (strstr(endpoint, "https://") != endpoint && strstr(endpoint, "http://") != endpoint)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "HF_ENDPOINT must start with https:// or http://");
    size_t n = strlen(endpoint);
    while (endpoint[n - 1] == '/') n--;
    hub->endpoint = strndup(endpoint, n);
    if (!hub->endpoint) return engram_fail_nomem(err);

    hub->token = setting("HF_TOKEN", NULL);
    engram_http_options options = {
        .token = hub->token,
        .stall_seconds = strtol(setting("HF_HUB_DOWNLOAD_TIMEOUT", "0"), NULL, 10),
        .observer = hub->observer,
    };
    return engram_http_open(&options, &hub->http, err);
}

static engram_status get_page(engram_hub *hub, engram_buffer *body, engram_error *err)
{
    if (hub->url.failed) return engram_fail_nomem(err);
    engram_status st = engram_http_get(hub->http, hub->url.data, MAX_SMALL_BYTES, body, err);
    return advise(hub, NULL, st, err);
}

static engram_status fail_as_no_hub(const engram_hub *hub, engram_error *err)
{
    engram_buffer shown = {0};
    engram_url_put_public(&shown, hub->endpoint);
    engram_error_set(err, ENGRAM_ERR_NETWORK, "%s does not answer as a model hub does",
                     engram_buffer_text(&shown));
    engram_buffer_free(&shown);
    return ENGRAM_ERR_NETWORK;
}

static engram_status pin_commit(engram_hub *hub, engram_buffer *body, engram_error *err)
{
    engram_buffer_printf(&hub->url, "%s/api/models/%s", hub->endpoint, hub->repo);
    engram_status st = get_page(hub, body, err);
    if (st != ENGRAM_OK) return st;

    json_t *info = engram_json_load(engram_buffer_text(body), body->size, JSON_ALLOW_NUL, NULL);
    if (!info && errno == ENOMEM) return engram_fail_nomem(err);
    const char *sha = json_string_value(json_object_get(info, "sha"));
    if (sha && engram_is_hex(sha, ENGRAM_SHA1_DIGITS))
        memcpy(hub->commit, sha, sizeof hub->commit);
    else
        st = fail_as_no_hub(hub, err);
    json_decref(info);
    return st;
}

/* Only the query of a link to the next page is used. A mirror may pass on the hub's own links, and
 * the token must not follow a link to another host. */
static engram_status list_files(engram_hub *hub, engram_buffer *body, engram_error *err)
{
    const char *query = "?recursive=true";
    for (int page = 0; page < MAX_PAGES; page++) {
        engram_buffer_truncate(&hub->url, 0);
        engram_buffer_printf(&hub->url, "%s/api/models/%s/tree/%s%s", hub->endpoint, hub->repo,
                             hub->commit, query);
        engram_status st = get_page(hub, body, err);
        if (st == ENGRAM_OK)
            st = engram_listing_add(&hub->listing, engram_buffer_text(body), body->size, err);
        query = strchr(engram_http_next_page(hub->http), '?');
        if (st != ENGRAM_OK || !query) return st;
    }
    return engram_fail(err, ENGRAM_ERR_LIMIT, "its list of files has over %d pages", MAX_PAGES);
}

/* Some mirrors serve only the branch, or name a commit that they do not have. If the branch then
 * moves during a pull, the listing's checksums refuse the newer files. */
static engram_status list_commit_or_branch(engram_hub *hub, engram_buffer *body, engram_error *err)
{
    engram_status st = list_files(hub, body, err);
    if (st != ENGRAM_ERR_NOT_FOUND || engram_http_code(hub->http) != 404) return st;
    snprintf(hub->commit, sizeof hub->commit, "main");
    engram_listing_free(&hub->listing);
    return list_files(hub, body, err);
}

engram_status engram_hub_open(const char *repo, const engram_observer *observer, engram_hub **out,
                              engram_error *err)
{
    *out = NULL;
    engram_hub *hub = calloc(1, sizeof *hub);
    if (!hub) return engram_fail_nomem(err);
    hub->repo = repo;
    hub->observer = observer;

    engram_buffer body = {0};
    engram_status st = open_client(hub, err);
    if (st == ENGRAM_OK) st = pin_commit(hub, &body, err);
    if (st == ENGRAM_OK) st = list_commit_or_branch(hub, &body, err);
    engram_buffer_free(&body);
    if (st == ENGRAM_OK)
        *out = hub;
    else
        engram_hub_close(hub);
    return st;
}

void engram_hub_close(engram_hub *hub)
{
    if (!hub) return;
    engram_http_close(hub->http);
    engram_listing_free(&hub->listing);
    engram_buffer_free(&hub->url);
    free(hub->endpoint);
    free(hub);
}

const engram_listing *engram_hub_listing(const engram_hub *hub)
{
    return &hub->listing;
}

/* ---- Files ---------------------------------------------------------------------------------- */

static engram_status aim_at(engram_hub *hub, const engram_hub_file *file, engram_error *err)
{
    if (file->checksum.text[0] == '\0')
        return engram_fail(err, ENGRAM_ERR_NETWORK,
                           "%s: the hub gives no checksum; if the model is gated, accept its terms "
                           "on the hub and set HF_TOKEN",
                           file->path);
    engram_buffer_truncate(&hub->url, 0);
    engram_buffer_printf(&hub->url, "%s/%s/resolve/%s/", hub->endpoint, hub->repo, hub->commit);
    engram_url_put_path(&hub->url, file->path);
    return engram_buffer_status(&hub->url, err);
}

/* Git names a file by the SHA-1 of "blob SIZE", a NUL and its bytes. */
static engram_hex git_blob_id(const void *bytes, size_t n)
{
    char header[sizeof "blob 18446744073709551615"];
    snprintf(header, sizeof header, "blob %zu", n);
    engram_digest digest = {0};
    SHA_CTX sha;
    SHA1_Init(&sha);
    SHA1_Update(&sha, header, strlen(header) + 1);
    SHA1_Update(&sha, bytes, n);
    SHA1_Final(digest.bytes, &sha);
    engram_hex hex = engram_digest_hex(&digest);
    hex.text[ENGRAM_SHA1_DIGITS] = '\0';
    return hex;
}

static engram_status verify(const engram_hub_file *file, engram_hex found, engram_error *err)
{
    if (strcmp(found.text, file->checksum.text) == 0) return ENGRAM_OK;
    return engram_fail(
        err, ENGRAM_ERR_CORRUPT,
        "%s: checksum mismatch, so the download was discarded: expected %s, found %s", file->path,
        file->checksum.text, found.text);
}

engram_status engram_hub_peek(engram_hub *hub, const engram_hub_file *file, size_t n,
                              engram_buffer *out, engram_error *err)
{
    engram_status st = aim_at(hub, file, err);
    if (st != ENGRAM_OK) return st;
    st = engram_http_get_start(hub->http, hub->url.data, n < file->size ? n : (size_t)file->size,
                               out, err);
    return advise(hub, file->path, st, err);
}

engram_status engram_hub_read(engram_hub *hub, const engram_hub_file *file, engram_buffer *out,
                              engram_error *err)
{
    if (file->size > MAX_SMALL_BYTES)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "%s: larger than the limit of %d bytes",
                           file->path, MAX_SMALL_BYTES);
    engram_status st = engram_hub_peek(hub, file, (size_t)file->size, out, err);
    if (st != ENGRAM_OK) return st;
    if (!file->lfs) return verify(file, git_blob_id(out->data, out->size), err);
    engram_digest digest = engram_digest_of(out->data, out->size);
    return verify(file, engram_digest_hex(&digest), err);
}

static engram_status download_small(engram_hub *hub, const engram_hub_file *file, const char *path,
                                    engram_error *err)
{
    engram_buffer bytes = {0};
    engram_status st = engram_hub_read(hub, file, &bytes, err);
    if (st == ENGRAM_OK) st = engram_file_replace(path, bytes.data, bytes.size, err);
    engram_buffer_free(&bytes);
    return st;
}

static void name_activity(char out[static MAX_ACTIVITY], const char *verb,
                          const engram_hub_file *file)
{
    snprintf(out, MAX_ACTIVITY, "%s %s", verb, file->path);
    out[engram_utf8_whole(out, strlen(out))] = '\0';
}

static engram_status download_large(engram_hub *hub, const engram_hub_file *file, const char *path,
                                    engram_error *err)
{
    char activity[MAX_ACTIVITY];
    name_activity(activity, "downloading", file);
    engram_download download = {hub->url.data, path, file->size, activity, hub->observer};
    engram_status st = advise(hub, file->path, engram_download_run(hub->http, &download, err), err);
    if (st != ENGRAM_OK) return st;

    engram_digest digest;
    name_activity(activity, "checking", file);
    st = engram_digest_file(path, activity, hub->observer, &digest, err);
    if (st == ENGRAM_OK) st = verify(file, engram_digest_hex(&digest), err);
    if (st == ENGRAM_ERR_CORRUPT) unlink(path);
    return st;
}

engram_status engram_hub_download(engram_hub *hub, const engram_hub_file *file, const char *folder,
                                  char **path, engram_error *err)
{
    *path = engram_format("%s/%s", folder, file->checksum.text);
    engram_status st = *path ? aim_at(hub, file, err) : engram_fail_nomem(err);
    if (st != ENGRAM_OK) return st;
    if (!file->lfs) return download_small(hub, file, *path, err);

    bool resumed = access(*path, F_OK) == 0;
    st = download_large(hub, file, *path, err);
    if (st != ENGRAM_ERR_CORRUPT || !resumed) return st;
    /* The fault may lie with the old part, which a power cut can leave with holes. */
    engram_warn(hub->observer, "%s: the resumed download is damaged; starting again", file->path);
    return download_large(hub, file, *path, err);
}
