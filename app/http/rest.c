/* The handlers of the routes that run an operation. */
#include "base/file.h"
#include "http/exchange.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static engram_status send_record_of(engram_exchange *x, int input, engram_error *err)
{
    json_t *record = NULL;
    engram_job job = {x->route->offer.op, x->args, input};
    engram_status st = engram_service_run_one(x->server->service, &x->client, &job, &record, err);
    if (st != ENGRAM_OK) return st;
    engram_metrics_note(x->server->metrics, record);
    return engram_reply_json(x, engram_client_annotate(&x->client, record), err);
}

engram_status engram_send_record(engram_exchange *x, engram_error *err)
{
    return send_record_of(x, -1, err);
}

static engram_status gather(engram_exchange *x, json_t **records, engram_error *err)
{
    engram_job job = {x->route->offer.op, x->args, -1};
    return engram_service_run(x->server->service, &x->client, &job, records, err);
}

engram_status engram_send_list(engram_exchange *x, engram_error *err)
{
    json_t *records = NULL;
    engram_status st = gather(x, &records, err);
    if (st == ENGRAM_OK) st = engram_reply_json(x, json_pack("{sO}", x->route->list, records), err);
    json_decref(records);
    return st;
}

/* One more is asked for, to learn whether there is another page. */
engram_status engram_send_page_of_list(engram_exchange *x, engram_error *err)
{
    json_int_t offset = json_integer_value(json_object_get(x->args, "offset"));
    json_int_t limit = json_integer_value(json_object_get(x->args, "limit"));
    json_t *records = NULL;
    engram_status st = json_object_set_new(x->args, "limit", json_integer(limit + 1)) == 0
                           ? gather(x, &records, err)
                           : engram_fail_nomem(err);
    bool has_more = json_array_remove(records, (size_t)limit) == 0;
    if (st == ENGRAM_OK)
        st = engram_reply_json(x,
                               json_pack("{sO so*}", x->route->list, records, "next_offset",
                                         has_more ? json_integer(offset + limit) : NULL),
                               err);
    json_decref(records);
    return st;
}

/* In the user's cache, since /tmp is often memory. Release *out with free(). */
static engram_status need_scratch_folder(char **out, engram_error *err)
{
    engram_status st = engram_cache_path("downloads", out, err);
    return st == ENGRAM_OK ? engram_folder_make(*out, err) : st;
}

engram_status engram_take_input(engram_exchange *x, engram_error *err)
{
    static const char form[] = "multipart/form-data";
    const char *type = engram_header(x, MHD_HTTP_HEADER_CONTENT_TYPE);
    if (type && strncasecmp(type, form, strlen(form)) == 0)
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "the body must be the file itself, and not a form: with curl, use "
                           "--data-binary @FILE");
    char *folder = NULL;
    int fd = -1;
    engram_status st = need_scratch_folder(&folder, err);
    if (st == ENGRAM_OK) st = engram_file_nameless(folder, &fd, err);
    if (st == ENGRAM_OK) st = engram_fd_write_at(fd, folder, x->body.data, x->body.size, 0, err);
    if (st == ENGRAM_OK) st = send_record_of(x, fd, err);
    if (fd >= 0) close(fd);
    free(folder);
    return st;
}

engram_status engram_take_file(engram_exchange *x, engram_error *err)
{
    if (json_object_set_new(x->args, "paths", json_pack("[s]", "-")) != 0)
        return engram_fail_nomem(err);
    return engram_take_input(x, err);
}

static engram_status export_to(engram_exchange *x, const char *path, engram_error *err)
{
    json_t *records = NULL;
    engram_status st = json_object_set_new(x->args, "file", json_string_nocheck(path)) == 0
                           ? gather(x, &records, err)
                           : engram_fail_nomem(err);
    json_decref(records);
    if (st != ENGRAM_OK) return st;
    x->file = open(path, O_RDONLY | O_CLOEXEC);
    if (x->file < 0) st = engram_fail_errno(err, path);
    unlink(path);
    return st;
}

engram_status engram_send_export(engram_exchange *x, engram_error *err)
{
    char *scratch = NULL, *folder = NULL, *path = NULL;
    engram_status st = need_scratch_folder(&scratch, err);
    if (st == ENGRAM_OK) folder = engram_format("%s/export-XXXXXX", scratch);
    if (st == ENGRAM_OK && !(folder && mkdtemp(folder))) st = engram_fail_errno(err, scratch);
    if (st == ENGRAM_OK) {
        path = engram_format("%s/bundle", folder);
        st = path ? export_to(x, path, err) : engram_fail_nomem(err);
        rmdir(folder);
    }
    free(path);
    free(folder);
    free(scratch);
    if (st != ENGRAM_OK) return st;
    x->status = MHD_HTTP_OK;
    x->media_type = x->route->media_type;
    x->header = "Content-Disposition";
    engram_buffer_puts(&x->header_value, "attachment; filename=\"engram.eng\"");
    return ENGRAM_OK;
}
