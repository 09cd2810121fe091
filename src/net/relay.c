#include "net/relay.h"

#include "base/clock.h"
#include "base/number.h"
#include "net/start.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { POLL_MS = 100, CONNECT_SECONDS = 10, MAX_HEADERS = 1 << 20, FIRST_FINAL_CODE = 200 };

struct engram_relay {
    CURLM *multi;
    CURL *curl;
    struct curl_slist *sent;
    engram_patron patron;
    bool patron_spoke; /* so its socket stays readable, and cannot be waited on */

    long code;
    engram_buffer headers, body;
    size_t n_taken; /* of `body` */
    bool has_headers, is_done;
    CURLcode result;
    char detail[CURL_ERROR_SIZE];
};

static bool has_hung_up(int socket)
{
    char byte = 0;
    ssize_t n = recv(socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    return n == 0 || (n < 0 && errno != EAGAIN && errno != EINTR);
}

engram_status engram_patron_poll(const engram_patron *patron, engram_error *err)
{
    if (patron->socket >= 0 && has_hung_up(patron->socket))
        return engram_fail(err, ENGRAM_ERR_CANCELLED, "the client left");
    if (patron->deadline_ms > 0 && engram_now_ms() > patron->deadline_ms)
        return engram_fail(err, ENGRAM_ERR_CANCELLED, "it took too long");
    return engram_poll(patron->observer, err);
}

static size_t on_header(const char *line, size_t one, size_t size, void *user)
{
    engram_relay *relay = user;
    size_t n = one * size;
    while (n > 0 && (line[n - 1] == '\n' || line[n - 1] == '\r')) n--;
    if (relay->has_headers) return size; /* a trailer */
    if (n == 0) {
        curl_easy_getinfo(relay->curl, CURLINFO_RESPONSE_CODE, &relay->code);
        relay->has_headers = relay->code >= FIRST_FINAL_CODE;
        if (!relay->has_headers) engram_buffer_truncate(&relay->headers, 0);
    } else if (strncmp(line, "HTTP/", strlen("HTTP/")) != 0) {
        engram_buffer_put(&relay->headers, line, n);
        engram_buffer_puts(&relay->headers, "\n");
    }
    return relay->headers.failed || relay->headers.size > MAX_HEADERS ? 0 : size;
}

static size_t on_body(const char *bytes, size_t one, size_t n, void *user)
{
    engram_relay *relay = user;
    engram_buffer_put(&relay->body, bytes, one * n);
    return relay->body.failed ? 0 : n;
}

static bool add_header(engram_relay *relay, const char *line)
{
    struct curl_slist *longer = line ? curl_slist_append(relay->sent, line) : NULL;
    if (longer) relay->sent = longer;
    return longer != NULL;
}

static bool set_headers(engram_relay *relay, const char *lines)
{
    /* An empty value keeps libcurl from adding its own. */
    static const char *const ours[] = {"Connection: close", "Expect:", "Accept:", "Content-Type:"};
    bool ok = true;
    while (ok && *lines) {
        size_t n = strcspn(lines, "\n");
        char *line = strndup(lines, n);
        ok = add_header(relay, line);
        free(line);
        lines += n + (lines[n] == '\n');
    }
    for (size_t i = 0; ok && i < ENGRAM_COUNT(ours); i++) ok = add_header(relay, ours[i]);
    curl_easy_setopt(relay->curl, CURLOPT_HTTPHEADER, relay->sent);
    return ok;
}

static bool set_up(engram_relay *relay, const engram_request *request)
{
    CURL *curl = relay->curl;
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, relay->detail);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, relay);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, relay);
    if (strcmp(request->method, "HEAD") == 0) {
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    } else if (request->size > 0 || strcmp(request->method, "GET") != 0) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->size > 0 ? request->body : "");
    }
    return curl_easy_setopt(curl, CURLOPT_URL, request->url) == CURLE_OK &&
           curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method) == CURLE_OK &&
           curl_easy_setopt(curl, CURLOPT_PROXY, "") == CURLE_OK &&
           set_headers(relay, request->headers) &&
           curl_multi_add_handle(relay->multi, curl) == CURLM_OK;
}

static void advance(engram_relay *relay)
{
    int n_running = 0;
    CURLMcode code = curl_multi_perform(relay->multi, &n_running);
    if (code == CURLM_OK && n_running > 0) return;
    const CURLMsg *message = curl_multi_info_read(relay->multi, &n_running);
    relay->is_done = true;
    relay->result = message ? message->data.result : CURLE_RECV_ERROR;
}

static engram_status await(engram_relay *relay, engram_error *err)
{
    struct curl_waitfd client = {relay->patron.socket, CURL_WAIT_POLLIN, 0};
    bool watches = client.fd >= 0 && !relay->patron_spoke;
    curl_multi_poll(relay->multi, &client, watches, POLL_MS, NULL);
    relay->patron_spoke |= client.revents != 0;
    engram_status st = engram_patron_poll(&relay->patron, err);
    if (st == ENGRAM_OK) advance(relay);
    return st;
}

static engram_status explain(const engram_relay *relay, engram_error *err)
{
    if (relay->body.failed || relay->headers.failed) return engram_fail_nomem(err);
    return engram_fail(err, ENGRAM_ERR_NETWORK, "%s",
                       *relay->detail ? relay->detail : curl_easy_strerror(relay->result));
}

engram_status engram_relay_start(const engram_request *request, engram_relay **out,
                                 engram_error *err)
{
    engram_relay *relay = *out = calloc(1, sizeof *relay);
    if (!relay) return engram_fail_nomem(err);
    engram_status st = engram_net_start(err);
    if (st == ENGRAM_OK) st = engram_patron_poll(&request->patron, err);
    if (st != ENGRAM_OK) return st;
    relay->patron = request->patron;
    relay->multi = curl_multi_init();
    relay->curl = curl_easy_init();
    if (!relay->multi || !relay->curl || !set_up(relay, request)) return engram_fail_nomem(err);

    advance(relay);
    while (st == ENGRAM_OK && !relay->has_headers && !relay->is_done) st = await(relay, err);
    return st != ENGRAM_OK || relay->has_headers ? st : explain(relay, err);
}

void engram_relay_close(engram_relay *relay)
{
    if (!relay) return;
    if (relay->multi && relay->curl) curl_multi_remove_handle(relay->multi, relay->curl);
    curl_easy_cleanup(relay->curl);
    if (relay->multi) curl_multi_cleanup(relay->multi);
    curl_slist_free_all(relay->sent);
    engram_buffer_free(&relay->headers);
    engram_buffer_free(&relay->body);
    free(relay);
}

unsigned engram_relay_code(const engram_relay *relay)
{
    return (unsigned)relay->code;
}

int64_t engram_relay_length(const engram_relay *relay)
{
    curl_off_t length = -1;
    curl_easy_getinfo(relay->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    return length;
}

const char *engram_relay_headers(const engram_relay *relay)
{
    return engram_buffer_text(&relay->headers);
}

engram_status engram_relay_read(engram_relay *relay, void *bytes, size_t capacity, size_t *n,
                                engram_error *err)
{
    engram_status st = ENGRAM_OK;
    *n = 0;
    if (relay->n_taken == relay->body.size) {
        engram_buffer_truncate(&relay->body, 0);
        relay->n_taken = 0;
    }
    while (st == ENGRAM_OK && relay->body.size == 0 && !relay->is_done) st = await(relay, err);
    if (st != ENGRAM_OK) return st;
    if (relay->body.size == 0) return relay->result == CURLE_OK ? ENGRAM_OK : explain(relay, err);

    *n = engram_min(capacity, relay->body.size - relay->n_taken);
    memcpy(bytes, (const char *)relay->body.data + relay->n_taken, *n);
    relay->n_taken += *n;
    return ENGRAM_OK;
}

engram_status engram_relay_read_all(engram_relay *relay, size_t limit, engram_buffer *out,
                                    engram_error *err)
{
    char block[CURL_MAX_WRITE_SIZE];
    engram_status st = ENGRAM_OK;
    for (size_t n = 1; st == ENGRAM_OK && n > 0;) {
        st = engram_relay_read(relay, block, sizeof block, &n, err);
        engram_buffer_put(out, block, n);
        if (out->size > limit)
            return engram_fail(err, ENGRAM_ERR_LIMIT, "the reply is over %zu bytes", limit);
    }
    return st == ENGRAM_OK ? engram_buffer_status(out, err) : st;
}
