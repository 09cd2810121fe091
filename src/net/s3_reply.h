/* Reading S3's two kinds of XML reply: a page of a listing, and an error.
 *
 * They have no mixed content, and the elements that matter have no attributes, so finding tags
 * takes the place of an XML library. */
#ifndef ENGRAM_NET_S3_REPLY_H
#define ENGRAM_NET_S3_REPLY_H

#include "base/buffer.h"

/* Borrows the key. A status other than ENGRAM_OK stops the listing. */
typedef engram_status engram_object_fn(const char *key, uint64_t size, void *user,
                                       engram_error *err);

/* Visits a page's objects, and replaces `token` with that of the next page, or after the last with
 * nothing. What is not a whole page is ENGRAM_ERR_CORRUPT, lest it pass for an empty bucket. */
engram_status engram_s3_read_page(const char *xml, engram_object_fn *visit, void *user,
                                  engram_buffer *token, engram_error *err);

typedef struct {
    char text[48];
} engram_s3_code;

/* Such as "NoSuchKey", or else empty. The rest of an error may repeat the request's credentials. */
engram_s3_code engram_s3_read_error(const char *xml);

#endif
