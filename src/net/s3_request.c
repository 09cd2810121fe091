#include "net/s3_request.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/random.h"

#include <string.h>

enum { FIRST_PAUSE_MS = 100, MAX_ATTEMPTS = 6, MAX_ERROR_BYTES = 1 << 16 };

typedef struct {
    long silence_seconds; /* after which an attempt has failed */
    double retrying_ms;   /* after which no other starts */
} patience;

static const patience in_a_hurry = {2, 500}, at_leisure = {15, 20000};

/* A service that only trickles is as good as down. */
#define LEAST_BYTES_A_SECOND 4096L

static size_t on_body(const char *bytes, size_t one, size_t n, void *user)
{
    engram_s3_request *r = user;
    if (r->reply.size + one * n > r->expected + MAX_ERROR_BYTES) return 0;
    engram_buffer_put(&r->reply, bytes, one * n);
    return r->reply.failed ? 0 : n;
}

static bool add_header(struct curl_slist **headers, const char *line)
{
    struct curl_slist *longer = curl_slist_append(*headers, line);
    if (longer) *headers = longer;
    return longer != NULL;
}

static bool add_headers(const engram_s3 *s3, const engram_s3_request *r,
                        struct curl_slist **headers)
{
    engram_digest digest = engram_digest_of(r->body ? r->body : "", r->size);
    engram_hex hex = engram_digest_hex(&digest);
    char checksum[sizeof "x-amz-content-sha256: " + sizeof hex];
    snprintf(checksum, sizeof checksum, "x-amz-content-sha256: %s", hex.text);
    return add_header(headers, checksum) &&
           (!r->body || add_header(headers, "content-type: application/octet-stream")) &&
           (s3->session.size == 0 || add_header(headers, s3->session.data));
}

static CURLcode prepare(CURL *curl, engram_s3_request *r, const patience *p)
{
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, p->silence_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, p->silence_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, LEAST_BYTES_A_SECOND);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, r);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)r->size);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, r->body);
    if (!r->body) curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    CURLcode result = curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, r->method);
    return result == CURLE_OK ? curl_easy_setopt(curl, CURLOPT_URL, r->url.data) : result;
}

static CURLcode attempt(engram_s3 *s3, engram_s3_request *r, long *code)
{
    engram_buffer_truncate(&r->reply, 0);
    s3->detail[0] = '\0';
    CURLcode result = curl_easy_perform(s3->curl);
    curl_easy_getinfo(s3->curl, CURLINFO_RESPONSE_CODE, code);
    bool refused = result == CURLE_OK && *code >= 300;
    r->refusal = engram_s3_read_error(refused ? engram_buffer_text(&r->reply) : "");
    return refused ? CURLE_HTTP_RETURNED_ERROR : result;
}

/* From half of the full pause to all of it, so that clients which failed together part ways. */
static double pause_after(int n_failures)
{
    uint64_t seed = (uint64_t)engram_epoch_us();
    unsigned half = FIRST_PAUSE_MS / 2U << (n_failures - 1);
    return (double)(half + engram_random(&seed) % half);
}

static CURLcode persist(engram_s3 *s3, engram_s3_request *r, const patience *p, long *code)
{
    double deadline = engram_now_ms() + p->retrying_ms;
    for (int n_attempts = 1; !engram_cancelled(s3->observer); n_attempts++) {
        CURLcode result = attempt(s3, r, code);
        bool may_pass = engram_easy_unreachable(result) || engram_easy_may_pass(result, *code) ||
                        strcmp(r->refusal.text, "RequestTimeout") == 0;
        double pause = pause_after(n_attempts);
        if (!may_pass || n_attempts == MAX_ATTEMPTS || engram_now_ms() + pause > deadline)
            return result;
        engram_easy_pause(s3->observer, pause);
    }
    return CURLE_ABORTED_BY_CALLBACK;
}

static const char *advice(const engram_s3_request *r, long code)
{
    if (code / 100 == 3 || strcmp(r->refusal.text, "AuthorizationHeaderMalformed") == 0)
        return "; check AWS_REGION";
    if (strcmp(r->refusal.text, "NoSuchBucket") == 0) return "; create the bucket first";
    if (strcmp(r->refusal.text, "RequestTimeTooSkewed") == 0) return "; check this machine's clock";
    return code == 403 ? "; check the AWS keys and their rights" : "";
}

static engram_status explain(const engram_s3 *s3, const engram_s3_request *r, CURLcode result,
                             long code, engram_error *err)
{
    const char *bucket = s3->address.bucket.data;
    if (result == CURLE_OUT_OF_MEMORY || r->reply.failed) return engram_fail_nomem(err);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return engram_fail(err, ENGRAM_ERR_CANCELLED, "interrupted");
    if (result == CURLE_WRITE_ERROR)
        return engram_fail(err, ENGRAM_ERR_LIMIT, "S3 at %s sent far more than was expected",
                           bucket);
    if (result == CURLE_HTTP_RETURNED_ERROR)
        return engram_fail(err, ENGRAM_ERR_NETWORK, "S3 at %s answered HTTP %ld%s%s%s", bucket,
                           code, *r->refusal.text ? " " : "", r->refusal.text, advice(r, code));
    return engram_fail(err, ENGRAM_ERR_NETWORK, "S3 at %s: %s", bucket,
                       s3->detail[0] ? s3->detail : curl_easy_strerror(result));
}

engram_status engram_s3_send(engram_s3 *s3, engram_s3_request *request, engram_error *err)
{
    const patience *p = s3->hurried ? &in_a_hurry : &at_leisure;
    struct curl_slist *headers = NULL;
    long code = 0;
    bool whole = !request->url.failed && add_headers(s3, request, &headers);
    curl_easy_setopt(s3->curl, CURLOPT_HTTPHEADER, headers);
    CURLcode result = whole ? prepare(s3->curl, request, p) : CURLE_OUT_OF_MEMORY;
    if (result == CURLE_OK) result = persist(s3, request, p, &code);
    curl_easy_setopt(s3->curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    return result == CURLE_OK ? ENGRAM_OK : explain(s3, request, result, code, err);
}

void engram_s3_request_free(engram_s3_request *request)
{
    engram_buffer_free(&request->url);
    engram_buffer_free(&request->reply);
}
