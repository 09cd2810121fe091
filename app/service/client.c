#include "service/client.h"

#include "ops/call.h"

enum { MAX_WARNINGS = 20 };

void engram_client_free(engram_client *client)
{
    json_decref(client->warnings);
    client->warnings = NULL;
}

engram_status engram_client_poll(const engram_client *client, engram_error *err)
{
    return engram_patron_poll(
        &(engram_patron){&client->observer, client->socket, client->deadline_ms}, err);
}

static void keep_warning(engram_client *client, const engram_event *event)
{
    if (client->n_warnings++ >= MAX_WARNINGS) return;
    engram_buffer text = {0};
    if (event->kind == ENGRAM_EVENT_SKIPPED)
        engram_buffer_printf(&text, "skipped %s: ", event->subject);
    engram_buffer_puts(&text, event->text);
    if (!client->warnings) client->warnings = json_array();
    json_array_append_new(client->warnings, engram_json_path(engram_buffer_text(&text)));
    engram_buffer_free(&text);
}

void engram_client_hear(const engram_event *event, void *user)
{
    engram_client *client = user;
    if (event->kind != ENGRAM_EVENT_PROGRESS && event->kind != ENGRAM_EVENT_ANSWER)
        keep_warning(client, event);
    if (client->observer.on_event) client->observer.on_event(event, client->observer.user);
}

json_t *engram_client_annotate(const engram_client *client, json_t *record)
{
    if (client->n_warnings == 0) return record;
    json_t *list = json_copy(client->warnings);
    if (client->n_warnings > MAX_WARNINGS)
        list = engram_json_append(list,
                                  json_sprintf("and %zu more", client->n_warnings - MAX_WARNINGS));
    return engram_json_merge(record, json_pack("{so}", "warnings", list));
}
