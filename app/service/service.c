#include "service/service.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/duration.h"
#include "base/file.h"
#include "memory/hosting.h"
#include "service/keeper.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_TIMEOUT "5m"

enum { DEFAULT_MAX_BODY = 32 << 20, DEFAULT_MAX_WAITING = 64 };

struct engram_service {
    engram_service_limits limits;
    engram_fence fence;
    char *lock_path;
    engram_handle_pool *pool;
    engram_keeper *keeper;
};

static engram_status take_time(const json_t *args, const char *name, const char *usual, double *ms,
                               engram_error *err)
{
    const char *text = json_string_value(json_object_get(args, name));
    int64_t us = 0;
    engram_status st = engram_duration_parse(text ? text : usual, &us, err);
    if (st != ENGRAM_OK) engram_error_prefix(err, "--%s", name);
    *ms = us == INT64_MAX ? INFINITY : (double)us / 1e3;
    return st;
}

engram_status engram_service_check(const json_t *args, engram_error *err)
{
    double ms = 0;
    engram_status st = take_time(args, "idle", "0", &ms, err);
    if (st == ENGRAM_OK) st = take_time(args, "timeout", DEFAULT_TIMEOUT, &ms, err);
    if (st == ENGRAM_OK && ms == 0)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "--timeout cannot be 0; for none, give forever");
    return st;
}

engram_status engram_service_configure(const engram_call *call, engram_options *options,
                                       engram_buffer *kept, engram_error *err)
{
    const char *usual = getenv("ENGRAM_STORE");
    if (!options->store && usual && *usual) options->store = usual;
    const char **paths[] = {&options->store, &options->model, &options->search_model,
                            &options->embedder, &options->cold};
    for (size_t i = 0; i < ENGRAM_COUNT(paths); i++) {
        engram_put_expanded(kept, *paths[i] ? *paths[i] : "");
        engram_buffer_put(kept, "", 1);
    }
    if (kept->failed) return engram_fail_nomem(err);
    const char *next = kept->data;
    for (size_t i = 0; i < ENGRAM_COUNT(paths); i++, next += strlen(next) + 1)
        if (*paths[i]) *paths[i] = next;
    return engram_configure_upstream(call, options, kept, err);
}

engram_status engram_service_path(const engram *memory, const char *suffix, char **out,
                                  engram_error *err)
{
    const char *store = engram_store_name(memory);
    engram_digest digest = engram_digest_of(store, strlen(store));
    engram_hex hex = engram_digest_hex(&digest);
    char *folder = NULL;
    engram_status st = engram_cache_path("servers", &folder, err);
    if (st == ENGRAM_OK) st = engram_folder_make(folder, err);
    *out = st == ENGRAM_OK ? engram_format("%s/%.32s%s", folder, hex.text, suffix) : NULL;
    free(folder);
    return st == ENGRAM_OK && !*out ? engram_fail_nomem(err) : st;
}

static engram_status configure(engram_service *s, const engram_call *call, engram_error *err)
{
    const json_t *allowed = json_object_get(call->args, "allow");
    const json_t *max_body = json_object_get(call->args, "max-body");
    uint32_t max_waiting = engram_arg_count(call, "queue");
    s->limits.max_body = max_body ? (size_t)json_integer_value(max_body) : DEFAULT_MAX_BODY;
    s->limits.max_waiting = max_waiting ? max_waiting : DEFAULT_MAX_WAITING;
    engram_status st =
        take_time(call->args, "timeout", DEFAULT_TIMEOUT, &s->limits.timeout_ms, err);
    for (size_t i = 0; st == ENGRAM_OK && i < json_array_size(allowed); i++)
        st = engram_fence_allow(&s->fence, json_string_value(json_array_get(allowed, i)), err);
    return st;
}

engram_status engram_service_open(const engram_call *call, const char *usual_idle,
                                  engram_service **out, engram_error *err)
{
    engram_service *s = *out = calloc(1, sizeof *s);
    if (!s) return engram_fail_nomem(err);
    signal(SIGPIPE, SIG_IGN); /* a client may leave at any time */
    engram_service_path(call->memory, ".reading", &s->lock_path, NULL);
    engram_keeper_options chores = {!engram_arg_flag(call, "no-read"), 0,
                                    s->lock_path ? s->lock_path : "", call->observer};
    engram_status st = configure(s, call, err);
    if (st == ENGRAM_OK) st = take_time(call->args, "idle", usual_idle, &chores.idle_ms, err);
    if (st == ENGRAM_OK)
        st =
            engram_handle_pool_open(call->options, &s->fence, s->limits.max_waiting, &s->pool, err);
    return st == ENGRAM_OK ? engram_keeper_start(s->pool, &chores, &s->keeper, err) : st;
}

void engram_service_close(engram_service *service)
{
    if (!service) return;
    engram_keeper_stop(service->keeper);
    engram_handle_pool_close(service->pool);
    engram_fence_free(&service->fence);
    free(service->lock_path);
    free(service);
}

const engram_service_limits *engram_service_get_limits(const engram_service *service)
{
    return &service->limits;
}

double engram_service_deadline(const engram_service *service)
{
    return engram_now_ms() + service->limits.timeout_ms;
}

/* A search waits neither for a download, nor for a model that has read nothing yet. */
static engram_status search_lane(engram_service *s, engram_client *client, const json_t *args,
                                 engram_lane *lane, engram_error *err)
{
    const char *by = engram_json_text(args, "by");
    *lane = strcmp(by, "words") == 0 ? ENGRAM_LANE_LOOK : ENGRAM_LANE_MODEL;
    if (*by != '\0' && strcmp(by, "auto") != 0) return ENGRAM_OK;

    engram *memory = NULL;
    bool needs_model = false, is_here = false;
    engram_status st = engram_handle_pool_take(s->pool, ENGRAM_LANE_LOOK, client, &memory, err);
    if (st != ENGRAM_OK) return st;
    st = engram_search_needs_model(memory, &needs_model, err);
    if (st == ENGRAM_OK && needs_model) st = engram_models_are_here(memory, &is_here, err);
    engram_handle_pool_give_back(s->pool, memory);

    if (!is_here) *lane = ENGRAM_LANE_LOOK;
    if (st == ENGRAM_OK && needs_model && !is_here) {
        engram_warn(&(engram_observer){engram_client_hear, client},
                    "the model is not on this machine yet; searching by words alone");
        engram_keeper_note(s->keeper, ENGRAM_CHORE_FETCH);
    }
    return st;
}

static engram_status choose_lane(engram_service *s, engram_client *client, const engram_job *job,
                                 engram_lane *lane, engram_error *err)
{
    if (job->op == &engram_op_search) return search_lane(s, client, job->args, lane, err);
    *lane = job->op->traits & ENGRAM_WRITES ? ENGRAM_LANE_WRITE : ENGRAM_LANE_LOOK;
    if (job->op->traits & ENGRAM_RUNS_MODEL) *lane = ENGRAM_LANE_MODEL;
    return ENGRAM_OK;
}

static void gather(const json_t *record, void *user)
{
    json_t **records = user;
    *records = engram_json_append(*records, json_incref((json_t *)record));
}

static engram_status run_in(engram_service *s, engram_lane lane, engram_client *client,
                            const engram_job *job, json_t **records, engram_error *err)
{
    engram_observer observer = {engram_client_hear, client};
    engram_call call = {.observer = &observer,
                        .args = job->args,
                        .input = job->input,
                        .emit = gather,
                        .user = records,
                        .is_served = true,
                        .attachment = job->attachment};
    engram_status st = engram_handle_pool_take(s->pool, lane, client, &call.memory, err);
    if (st != ENGRAM_OK) return st;
    st = engram_release_stale_models(call.memory, err);
    if (st == ENGRAM_OK) st = job->op->run(&call, err);
    engram_handle_pool_give_back(s->pool, call.memory);

    unsigned chores = (lane == ENGRAM_LANE_MODEL ? ENGRAM_CHORE_FREE : 0U) |
                      (job->op->traits & ENGRAM_LEAVES_UNREAD ? ENGRAM_CHORE_READ : 0U);
    if (chores) engram_keeper_note(s->keeper, chores);
    return st == ENGRAM_OK && !*records ? engram_fail_nomem(err) : st;
}

static bool is_given(const engram_job *job, const char *name)
{
    const json_t *value = name ? json_object_get(job->args, name) : NULL;
    return value && !json_is_false(value);
}

/* The command line refuses these, but a model's client can follow no schema that would say so. */
static void warn_of_idle_fields(engram_client *client, const engram_job *job)
{
    const engram_observer ears = {engram_client_hear, client};
    for (const engram_param *param = job->op->params; param && param->name; param++)
        if (is_given(job, param->name) && is_given(job, param->excludes))
            engram_warn(&ears, "\"%s\" has no effect together with \"%s\"", param->name,
                        param->excludes);
}

engram_status engram_service_run(engram_service *service, engram_client *client,
                                 const engram_job *job, json_t **records, engram_error *err)
{
    engram_lane lane = ENGRAM_LANE_LOOK;
    *records = json_array();
    engram_status st = engram_client_poll(client, err);
    if (st == ENGRAM_OK && job->op->check) st = job->op->check(job->args, err);
    if (st == ENGRAM_OK) st = choose_lane(service, client, job, &lane, err);
    if (st == ENGRAM_OK) st = run_in(service, lane, client, job, records, err);
    if (st == ENGRAM_OK) warn_of_idle_fields(client, job);
    if (st == ENGRAM_OK && job->op == &engram_op_stats &&
        json_object_set_new(json_array_get(*records, 0), "server",
                            engram_keeper_describe(service->keeper)) != 0)
        st = engram_fail_nomem(err);
    if (st != ENGRAM_ERR_CANCELLED || engram_now_ms() < client->deadline_ms) return st;
    client->refusal = ENGRAM_TOO_LATE;
    return engram_fail(err, st, "it took longer than the limit of %.0f s (--timeout)",
                       service->limits.timeout_ms / 1e3);
}

engram_status engram_service_run_one(engram_service *service, engram_client *client,
                                     const engram_job *job, json_t **record, engram_error *err)
{
    json_t *records = NULL;
    engram_status st = engram_service_run(service, client, job, &records, err);
    *record = st == ENGRAM_OK ? json_incref(json_array_get(records, 0)) : NULL;
    json_decref(records);
    return st;
}

engram_status engram_service_call(engram_service *service, engram_client *client,
                                  const engram_op *op, json_t *args, json_t **record,
                                  engram_error *err)
{
    *record = NULL;
    if (!args) return engram_fail_nomem(err);
    engram_status st =
        engram_service_run_one(service, client, &(engram_job){op, args, -1}, record, err);
    json_decref(args);
    return st;
}
