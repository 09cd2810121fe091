/* An order: what a client's request asks of a slot. */
#ifndef ENGRAM_PROXY_ORDER_H
#define ENGRAM_PROXY_ORDER_H

#include "proxy/route.h"
#include "proxy/tokeniser.h"

typedef struct {
    const engram_proxy_route *route;
    engram_buffer *body;         /* borrowed */
    json_t *json;                /* NULL unless the body is an object */
    json_t *chat;                /* the same as a chat completion, if it is any kind of chat */
    const char *model;           /* borrowed from `json`; may be "" */
    int slot;                    /* that the client chose, or -1 */
    engram_tokeniser *tokeniser; /* the model's; set it before asking for tokens */
    const char *refusal;         /* why it cannot be cached, or NULL */
} engram_order;

/* Free it afterwards. */
void engram_order_read(engram_order *order, const engram_proxy_route *route, engram_buffer *body);
void engram_order_free(engram_order *order);

static inline bool engram_order_takes_slot_number(const engram_order *order)
{
    return order->route->kind <= ENGRAM_ROUTE_CHAT;
}

/* Changes the body to ask for a slot. */
engram_status engram_order_pin(engram_order *order, size_t slot, engram_error *err);

/* Fills `tokens`, which is empty, with those that the server will make of an order with no refusal.
 */
engram_status engram_order_tokens(const engram_order *order, const engram_proxy_upstream *up,
                                  engram_buffer *tokens, engram_error *err);

/* How many of those come before the opening of the reply, which a template may later rewrite. */
engram_status engram_order_turn(const engram_order *order, const engram_proxy_upstream *up,
                                engram_run tokens, size_t *n, engram_error *err);

/* How many of them any other conversation with this system prompt and these tools would share. */
engram_status engram_order_preamble(const engram_order *order, const engram_proxy_upstream *up,
                                    engram_run tokens, size_t *n, engram_error *err);

/* Whether its last message is a tool's result. */
bool engram_order_is_step(const engram_order *order);

/* How many come before the text of its last message, if that is the user's. */
engram_status engram_order_history(const engram_order *order, const engram_proxy_upstream *up,
                                   engram_run tokens, size_t *n, engram_error *err);

#endif
