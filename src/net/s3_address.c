#include "net/s3_address.h"

#include "base/utf8.h"
#include "net/http.h"
#include "net/url.h"

#include <string.h>

#define SCHEME "s3://"
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define BUCKET_LETTERS HOST_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ._"

enum { MAX_NAME = 768 }; /* a key has at most 1,024 bytes */

bool engram_is_s3(const char *name)
{
    return strncmp(name, SCHEME, strlen(SCHEME)) == 0;
}

/* Servers and libcurl tidy away empty and dotted parts, and XML cannot list control characters. */
static bool is_plain_path(const char *path)
{
    for (const char *at = path; *at != '\0'; at++) {
        if ((unsigned char)*at < ' ' || strchr("?#@", *at)) return false;
        if (*at != '/' || at[1] == '\0') continue;
        size_t n = strcspn(at + 1, "/");
        if (n <= 2 && strspn(at + 1, ".") == n) return false;
    }
    return engram_utf8_valid(path);
}

engram_status engram_s3_check_name(const char *name, engram_error *err)
{
    const char *bucket = engram_is_s3(name) ? name + strlen(SCHEME) : "";
    size_t n = strcspn(bucket, "/");
    if (n > 0 && *bucket != '.' && strspn(bucket, BUCKET_LETTERS) == n &&
        is_plain_path(bucket + n) && strlen(name) <= MAX_NAME)
        return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_INVALID,
                       "expected s3://BUCKET or s3://BUCKET/PREFIX, with a plain path of up to %d "
                       "bytes; keys and the endpoint go in the AWS variables",
                       MAX_NAME);
}

static void put_as_folder(engram_buffer *out, const char *path)
{
    engram_buffer_puts(out, path);
    if (*path != '\0' && path[strlen(path) - 1] != '/') engram_buffer_puts(out, "/");
}

/* Amazon wants a bucket in the host's name, unless its certificates could not cover that. */
static void put_amazon(engram_buffer *url, const char *bucket, int n, const char *region)
{
    const char *domain = strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    if (strspn(bucket, HOST_LETTERS) == (size_t)n)
        engram_buffer_printf(url, "https://%.*s.s3.%s.%s/", n, bucket, region, domain);
    else
        engram_buffer_printf(url, "https://s3.%s.%s/%.*s/", region, domain, n, bucket);
}

engram_status engram_s3_locate(const char *name, const char *endpoint, const char *region,
                               engram_s3_address *out, engram_error *err)
{
    *out = (engram_s3_address){0};
    engram_status st = engram_s3_check_name(name, err);
    if (st != ENGRAM_OK) return st;
    if (region[strspn(region, BUCKET_LETTERS)] != '\0')
        return engram_fail(err, ENGRAM_ERR_INVALID, "AWS_REGION is not the name of a region");
    if (endpoint && (!engram_is_url(endpoint) || strpbrk(endpoint, "@?#")))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "AWS_ENDPOINT_URL must be an http or https URL, with no user or query");

    const char *bucket = name + strlen(SCHEME);
    int n = (int)strcspn(bucket, "/");
    if (endpoint) {
        put_as_folder(&out->bucket, endpoint);
        engram_buffer_printf(&out->bucket, "%.*s/", n, bucket);
    } else {
        put_amazon(&out->bucket, bucket, n, region);
    }
    put_as_folder(&out->prefix, bucket + n + (bucket[n] == '/'));
    return out->bucket.failed || out->prefix.failed ? engram_fail_nomem(err) : ENGRAM_OK;
}

void engram_s3_address_free(engram_s3_address *address)
{
    engram_buffer_free(&address->bucket);
    engram_buffer_free(&address->prefix);
}

void engram_s3_put_object_url(engram_buffer *url, const engram_s3_address *address, const char *key)
{
    engram_buffer_puts(url, address->bucket.data);
    engram_url_put_path(url, engram_buffer_text(&address->prefix));
    engram_url_put_path(url, key);
}

static void put_value(engram_buffer *url, const char *value)
{
    for (; *value != '\0'; value++) {
        if (*value == '/')
            engram_buffer_puts(url, "%2F");
        else
            engram_url_put_path(url, (char[]){*value, '\0'});
    }
}

void engram_s3_put_listing_url(engram_buffer *url, const engram_s3_address *address,
                               const char *folder, const char *token)
{
    engram_buffer_printf(url, "%s?", engram_buffer_text(&address->bucket));
    if (*token != '\0') {
        engram_buffer_puts(url, "continuation-token=");
        put_value(url, token);
        engram_buffer_puts(url, "&");
    }
    engram_buffer_puts(url, "list-type=2&prefix=");
    put_value(url, engram_buffer_text(&address->prefix));
    put_value(url, folder);
}
