/* From s3://BUCKET/PREFIX to the URLs of requests. */
#ifndef ENGRAM_NET_S3_ADDRESS_H
#define ENGRAM_NET_S3_ADDRESS_H

#include "base/buffer.h"

/* Start from {0}. */
typedef struct {
    engram_buffer bucket; /* its URL, which ends in a slash */
    engram_buffer prefix; /* of keys: empty, or ending in a slash */
} engram_s3_address;

/* Whether a name starts with s3://. */
bool engram_is_s3(const char *name);

/* A refusal does not repeat the name, in which someone may have put a secret. */
engram_status engram_s3_check_name(const char *name, engram_error *err);

/* A NULL endpoint is Amazon's for the region. Free *out, even on failure. */
engram_status engram_s3_locate(const char *name, const char *endpoint, const char *region,
                               engram_s3_address *out, engram_error *err);
void engram_s3_address_free(engram_s3_address *address);

/* These append URLs in the canonical form of a signature, since older libcurls sign them as they
 * are. `key` and `folder` follow the prefix, and `token` is empty for the first page. */
void engram_s3_put_object_url(engram_buffer *url, const engram_s3_address *address,
                              const char *key);
void engram_s3_put_listing_url(engram_buffer *url, const engram_s3_address *address,
                               const char *folder, const char *token);

#endif
