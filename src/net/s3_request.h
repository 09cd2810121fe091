/* One signed S3 request, through all its attempts. Private to net/. */
#ifndef ENGRAM_NET_S3_REQUEST_H
#define ENGRAM_NET_S3_REQUEST_H

#include "net/easy.h"
#include "net/s3.h"
#include "net/s3_address.h"

struct engram_s3 {
    CURL *curl;
    const engram_observer *observer;
    engram_s3_address address;
    engram_buffer session; /* the header for a session token, if there is one */
    bool hurried;
    char detail[CURL_ERROR_SIZE];
};

typedef struct {
    const char *method;
    engram_buffer url;
    const void *body; /* NULL for none */
    size_t size;
    size_t expected; /* bytes of reply; an error's come on top */

    engram_buffer reply;
    engram_s3_code refusal;
} engram_s3_request;

/* Any reply but a success is ENGRAM_ERR_NETWORK. */
engram_status engram_s3_send(engram_s3 *s3, engram_s3_request *request, engram_error *err);

void engram_s3_request_free(engram_s3_request *request);

#endif
