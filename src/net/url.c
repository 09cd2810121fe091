#include "net/url.h"

#include "base/digest.h"

#include <string.h>
#include <strings.h>

enum { N_DIGITS = 8 };

bool engram_is_url(const char *name)
{
    return strncasecmp(name, "http://", 7) == 0 || strncasecmp(name, "https://", 8) == 0;
}

static void put_query(engram_buffer *out, const char *query, size_t n)
{
    engram_digest digest = engram_digest_of(query, n);
    engram_hex hex = engram_digest_hex(&digest);
    bool done =
        n == 1 + N_DIGITS && *query == '~' && strspn(query + 1, "0123456789abcdef") == N_DIGITS;
    engram_buffer_printf(out, "?~%.*s", N_DIGITS, done ? query + 1 : hex.text);
}

void engram_url_put_public(engram_buffer *out, const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *host = scheme_end ? scheme_end + 3 : url;
    engram_buffer_put(out, url, (size_t)(host - url));
    const char *start = host;
    for (const char *at = start; *at != '\0' && *at != '/'; at++)
        if (*at == '@') host = at + 1;
    /* Either a password holds a '?' or '#', or a query holds an '@'. So no part is safe to show. */
    if (start + strcspn(start, "?#") < host) {
        put_query(out, start, strlen(start));
        return;
    }
    size_t n = strcspn(host, "?#");
    engram_buffer_put(out, host, n);
    if (host[n] == '?') put_query(out, host + n + 1, strcspn(host + n + 1, "#"));
}

engram_status engram_url_fail_too_large(const char *url, uint64_t limit, engram_error *err)
{
    engram_buffer shown = {0};
    engram_url_put_public(&shown, url);
    engram_error_set(err, ENGRAM_ERR_LIMIT, "%s: larger than the limit of %llu bytes",
                     engram_buffer_text(&shown), (unsigned long long)limit);
    engram_buffer_free(&shown);
    return ENGRAM_ERR_LIMIT;
}

void engram_url_put_path(engram_buffer *url, const char *path)
{
    static const char safe[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
    for (; *path != '\0'; path++)
        engram_buffer_printf(url, strchr(safe, *path) ? "%c" : "%%%02X", (unsigned char)*path);
}
