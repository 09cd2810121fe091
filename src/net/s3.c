#include "net/s3_request.h"

#include "net/start.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_FIT_CURL = 0x075700, /* 7.87 is the first to sign with the checksum that it is given */
    MAX_PAGE_BYTES = 16 << 20
};

/* ---- The client ---- */

/* An empty variable counts as unset. */
static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static engram_status sign_in(engram_s3 *s3, const char *region, engram_error *err)
{
    const char *id = variable("AWS_ACCESS_KEY_ID", NULL);
    const char *secret = variable("AWS_SECRET_ACCESS_KEY", NULL);
    const char *token = variable("AWS_SESSION_TOKEN", "");
    if (!id || !secret)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    if (strpbrk(id, "\r\n") || strpbrk(token, "\r\n"))
        return engram_fail(err, ENGRAM_ERR_INVALID, "the key or token for S3 holds a line break");
    if (*token) engram_buffer_printf(&s3->session, "x-amz-security-token: %s", token);

    char *scope = engram_format("aws:amz:%s:s3", region);
    CURLcode result = scope && !s3->session.failed ? CURLE_OK : CURLE_OUT_OF_MEMORY;
    if (result == CURLE_OK) result = curl_easy_setopt(s3->curl, CURLOPT_AWS_SIGV4, scope);
    if (result == CURLE_OK) result = curl_easy_setopt(s3->curl, CURLOPT_USERNAME, id);
    if (result == CURLE_OK) result = curl_easy_setopt(s3->curl, CURLOPT_PASSWORD, secret);
    free(scope);
    if (result == CURLE_OK) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_NETWORK, "libcurl: %s", curl_easy_strerror(result));
}

static engram_status configure(engram_s3 *s3, const char *name, engram_error *err)
{
    const char *region = variable("AWS_REGION", variable("AWS_DEFAULT_REGION", "us-east-1"));
    const char *endpoint = variable("AWS_ENDPOINT_URL_S3", variable("AWS_ENDPOINT_URL", NULL));
    engram_status st = engram_s3_locate(name, endpoint, region, &s3->address, err);
    if (st == ENGRAM_OK) st = engram_net_start(err);
    if (st != ENGRAM_OK) return st;
    const curl_version_info_data *curl = curl_version_info(CURLVERSION_NOW);
    if (curl->version_num < FIRST_FIT_CURL)
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED, "S3 needs libcurl 7.87, and this is %s",
                           curl->version);

    s3->curl = curl_easy_init();
    if (!s3->curl || engram_easy_configure(s3->curl, s3->observer, variable("AWS_CA_BUNDLE", NULL),
                                           s3->detail) != CURLE_OK)
        return engram_fail_nomem(err);
    engram_easy_restrict(s3->curl, s3->address.bucket.data);
    return sign_in(s3, region, err);
}

engram_status engram_s3_open(const char *name, const engram_observer *observer, engram_s3 **out,
                             engram_error *err)
{
    *out = NULL;
    engram_s3 *s3 = calloc(1, sizeof *s3);
    if (!s3) return engram_fail_nomem(err);
    s3->observer = observer;
    engram_status st = configure(s3, name, err);
    if (st == ENGRAM_OK)
        *out = s3;
    else
        engram_s3_close(s3);
    return st;
}

void engram_s3_close(engram_s3 *s3)
{
    if (!s3) return;
    curl_easy_cleanup(s3->curl);
    engram_s3_address_free(&s3->address);
    engram_buffer_free(&s3->session);
    free(s3);
}

void engram_s3_hurry(engram_s3 *s3, bool hurried)
{
    s3->hurried = hurried;
}

/* ---- Objects ---- */

static engram_status send_about(engram_s3 *s3, const char *key, engram_s3_request *request,
                                engram_error *err)
{
    engram_s3_put_object_url(&request->url, &s3->address, key);
    return engram_s3_send(s3, request, err);
}

static bool is_refusal(const engram_s3_request *request, const char *code)
{
    return strcmp(request->refusal.text, code) == 0;
}

engram_status engram_s3_put(engram_s3 *s3, const char *key, const void *bytes, size_t n,
                            engram_error *err)
{
    engram_s3_request request = {.method = "PUT", .body = bytes, .size = n};
    engram_status st = send_about(s3, key, &request, err);
    engram_s3_request_free(&request);
    return st;
}

engram_status engram_s3_get(engram_s3 *s3, const char *key, size_t expected, engram_buffer *out,
                            engram_error *err)
{
    engram_s3_request request = {.method = "GET", .expected = expected, .reply = *out};
    engram_status st = send_about(s3, key, &request, err);
    if (is_refusal(&request, "NoSuchKey"))
        st = engram_fail(err, ENGRAM_ERR_NOT_FOUND, "no such object");
    *out = request.reply;
    engram_buffer_free(&request.url);
    return st;
}

engram_status engram_s3_remove(engram_s3 *s3, const char *key, engram_error *err)
{
    engram_s3_request request = {.method = "DELETE"};
    engram_status st = send_about(s3, key, &request, err);
    if (is_refusal(&request, "NoSuchKey") || is_refusal(&request, "NoSuchBucket")) st = ENGRAM_OK;
    engram_s3_request_free(&request);
    return st;
}

/* ---- Listings ---- */

typedef struct {
    const char *start; /* of the keys that were asked for */
    engram_object_fn *visit;
    void *user;
} listing;

static engram_status relay(const char *key, uint64_t size, void *user, engram_error *err)
{
    const listing *l = user;
    size_t n = strlen(l->start);
    return strncmp(key, l->start, n) == 0 ? l->visit(key + n, size, l->user, err) : ENGRAM_OK;
}

static engram_status turn_page(engram_s3 *s3, const char *folder, listing *l, engram_buffer *token,
                               engram_error *err)
{
    engram_s3_request request = {.method = "GET", .expected = MAX_PAGE_BYTES};
    engram_buffer next = {0};
    engram_s3_put_listing_url(&request.url, &s3->address, folder, engram_buffer_text(token));
    engram_status st = engram_s3_send(s3, &request, err);
    if (st == ENGRAM_OK)
        st = engram_s3_read_page(engram_buffer_text(&request.reply), relay, l, &next, err);
    if (st == ENGRAM_OK && next.size > 0 && strcmp(next.data, engram_buffer_text(token)) == 0)
        st = engram_fail(err, ENGRAM_ERR_CORRUPT, "the listing goes round in a circle");
    if (st == ENGRAM_ERR_CORRUPT)
        engram_error_prefix(err, "S3 at %s", engram_buffer_text(&s3->address.bucket));
    engram_buffer_free(token);
    *token = next;
    engram_s3_request_free(&request);
    return st;
}

engram_status engram_s3_list(engram_s3 *s3, const char *folder, engram_object_fn *visit, void *user,
                             engram_error *err)
{
    char *start = engram_format("%s%s", engram_buffer_text(&s3->address.prefix), folder);
    if (!start) return engram_fail_nomem(err);
    engram_buffer token = {0};
    engram_status st;
    do st = turn_page(s3, folder, &(listing){start, visit, user}, &token, err);
    while (st == ENGRAM_OK && token.size > 0);
    engram_buffer_free(&token);
    free(start);
    return st;
}
