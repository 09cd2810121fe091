/* The objects under one prefix of a bucket, in any S3 service.
 *
 * The AWS variables alone say where the service is and who is asking: no file is read, and no other
 * host is asked. Requests share a connection, and are signed together with the SHA-256 of what they
 * carry. One thread at a time may use a client. */
#ifndef ENGRAM_NET_S3_H
#define ENGRAM_NET_S3_H

#include "base/observer.h"
#include "net/s3_reply.h"

typedef struct engram_s3 engram_s3;

/* `name` is s3://BUCKET/PREFIX. This sends nothing. Borrows the observer, which cancels. Release
 * *out with engram_s3_close(), which accepts NULL. */
engram_status engram_s3_open(const char *name, const engram_observer *observer, engram_s3 **out,
                             engram_error *err);
void engram_s3_close(engram_s3 *s3);

/* A failure that may pass is retried, with growing pauses, for some seconds. In a hurry, as when
 * someone is waiting for an answer, it is for half of one. */
void engram_s3_hurry(engram_s3 *s3, bool hurried);

/* Keys follow the prefix. */
engram_status engram_s3_put(engram_s3 *s3, const char *key, const void *bytes, size_t n,
                            engram_error *err);

/* Replaces the contents of `out`. ENGRAM_ERR_NOT_FOUND means that the bucket has no such object,
 * and ENGRAM_ERR_LIMIT that it is far larger than `expected` bytes. */
engram_status engram_s3_get(engram_s3 *s3, const char *key, size_t expected, engram_buffer *out,
                            engram_error *err);

/* An object that is not there, or whose bucket is not, is not an error. */
engram_status engram_s3_remove(engram_s3 *s3, const char *key, engram_error *err);

/* Visits every object whose key starts with `folder`, by the rest of that key. */
engram_status engram_s3_list(engram_s3 *s3, const char *folder, engram_object_fn *visit, void *user,
                             engram_error *err);

#endif
