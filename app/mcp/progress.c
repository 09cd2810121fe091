#include "mcp/progress.h"

enum { EVERY_MS = 250 };

/* The number must always rise, though one call may download, read and answer, each from 0. So it
 * counts the notifications, and the message says how far things are. */
void engram_mcp_report(const engram_event *event, void *user)
{
    engram_mcp_progress *p = user;
    bool is_progress = event->kind == ENGRAM_EVENT_PROGRESS;
    bool is_due = p->n_sent == 0 || engram_now_ms() - p->sent_ms >= EVERY_MS ||
                  (is_progress && event->done >= event->total);
    if ((!is_progress && event->kind != ENGRAM_EVENT_ANSWER) || !is_due ||
        engram_cancelled(p->observer))
        return;

    engram_buffer text = {0};
    if (is_progress)
        engram_buffer_printf(&text, "%s: %llu of %llu %s", event->text,
                             (unsigned long long)event->done, (unsigned long long)event->total,
                             event->subject);
    else
        engram_buffer_puts(&text, "answering");
    json_t *notification =
        json_pack("{ss ss s{sO sI so}}", "jsonrpc", "2.0", "method", "notifications/progress",
                  "params", "progressToken", p->token, "progress", ++p->n_sent, "message",
                  engram_json_path(engram_buffer_text(&text)));
    if (notification) p->peer->notify(notification, p->peer->user);
    p->sent_ms = engram_now_ms();
    json_decref(notification);
    engram_buffer_free(&text);
}
