/* The operations, for many clients at once: what `mcp` and `serve` share. Safe in any thread. */
#ifndef ENGRAM_SERVICE_SERVICE_H
#define ENGRAM_SERVICE_SERVICE_H

#include "ops/asking.h"
#include "service/client.h"

// clang-format off
#define ENGRAM_SERVICE_PARAMS(idle)                                                                \
    {"allow", ENGRAM_PARAM_TEXTS, "DIR", "a folder from which clients may add; may be repeated"},  \
    {"no-read", ENGRAM_PARAM_FLAG, NULL, "have the model read nothing in the background"},         \
    {"idle", ENGRAM_PARAM_TEXT, "TIME", "until an unused model is freed (default: " idle ")"},     \
    {"timeout", ENGRAM_PARAM_TEXT, "TIME", "the longest that a request may take (default: 5m)"},   \
    {"queue", ENGRAM_PARAM_COUNT, "N", "the most requests that may wait in a queue (default: 64)"}, \
    {"max-body", ENGRAM_PARAM_BYTES, "SIZE", "the largest message (default: 32M)"},                \
    ENGRAM_UPSTREAM_PARAMS
// clang-format on

/* An operation's `check` and `configure`, for those. The second expands "~" in any path. */
engram_status engram_service_check(const json_t *args, engram_error *err);
engram_status engram_service_configure(const engram_call *call, engram_options *options,
                                       engram_buffer *kept, engram_error *err);

typedef struct engram_service engram_service;

typedef struct {
    size_t max_body, max_waiting;
    double timeout_ms; /* may be infinite */
} engram_service_limits;

/* For a call with those parameters, which it borrows. This opens no store and loads no model. Close
 * *out, even on failure. */
engram_status engram_service_open(const engram_call *call, const char *usual_idle,
                                  engram_service **out, engram_error *err);

/* No work is in hand. Accepts NULL. */
void engram_service_close(engram_service *service);

const engram_service_limits *engram_service_get_limits(const engram_service *service);

/* When a request that starts now is too late: a client's deadline_ms. */
double engram_service_deadline(const engram_service *service);

typedef struct {
    const engram_op *op;
    const json_t *args;
    int input; /* these two are as in engram_call */
    engram_buffer *attachment;
} engram_job;

/* Makes an array of the job's records. Release it with json_decref(), even on failure. */
engram_status engram_service_run(engram_service *service, engram_client *client,
                                 const engram_job *job, json_t **records, engram_error *err);

/* The same, for a job that makes one record. It is NULL on failure. */
engram_status engram_service_run_one(engram_service *service, engram_client *client,
                                     const engram_job *job, json_t **record, engram_error *err);

/* The same, and takes over the arguments. NULL means that making them ran out of memory. */
engram_status engram_service_call(engram_service *service, engram_client *client,
                                  const engram_op *op, json_t *args, json_t **record,
                                  engram_error *err);

/* The path of a file through which the processes of one store find each other. Makes its folder,
 * in the user's cache. Release *out with free(). */
engram_status engram_service_path(const engram *memory, const char *suffix, char **out,
                                  engram_error *err);

#endif
