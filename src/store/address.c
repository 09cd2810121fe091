#include "store/address.h"

#include "base/buffer.h"

#include <string.h>

bool engram_address_is_url(const char *address)
{
    return strstr(address, "://") != NULL;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Several parameters can hold a secret, and libpq may gain more, so only these are kept. */
static void put_parameters(engram_buffer *out, const char *query)
{
    static const char *const shown[] = {
        "host=", "hostaddr=", "port=", "user=", "dbname=", "service="};
    char separator = '?';
    for (int n = 0; *query != '\0'; query += n) {
        n = (int)strcspn(++query, "&");
        for (size_t i = 0; i < ENGRAM_COUNT(shown); i++) {
            if (!starts_with(query, shown[i])) continue;
            engram_buffer_printf(out, "%c%.*s", separator, n, query);
            separator = '&';
        }
    }
}

engram_status engram_address_name(const char *url, char **out, engram_error *err)
{
    *out = NULL;
    if (!starts_with(url, "postgresql://") && !starts_with(url, "postgres://"))
        return engram_fail(err, ENGRAM_ERR_UNSUPPORTED,
                           "%.*s://...: a store must be a local folder or a postgresql:// URL",
                           (int)strcspn(url, ":=?"), url);

    /* libpq would take part of such a password for the host or the database, and quote it. */
    const char *user = strchr(url, '/') + strlen("//"), *at = strrchr(user, '@');
    if (at && at != user + strcspn(user, "@/?"))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "the store's URL is ambiguous: in a password or a parameter, write @ as "
                           "%%40, / as %%2F and ? as %%3F");

    engram_buffer name = {0};
    const char *host = at ? at + 1 : user, *query = host + strcspn(host, "?");
    engram_buffer_put(&name, url, (size_t)(user - url));
    if (at) engram_buffer_printf(&name, "%.*s@", (int)strcspn(user, ":@"), user);
    engram_buffer_put(&name, host, (size_t)(query - host));
    put_parameters(&name, query);
    if (name.failed) engram_buffer_free(&name);
    *out = name.data;
    return *out ? ENGRAM_OK : engram_fail_nomem(err);
}
