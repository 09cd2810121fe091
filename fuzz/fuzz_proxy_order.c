#include "fuzz.h"

#include "proxy/order.h"

/* Asking for a slot leaves a body that is still read, and that has the slot. */
static void try_route(const char *path, const uint8_t *data, size_t size)
{
    const engram_proxy_route *route = engram_route_of("POST", path);
    engram_buffer body = {0};
    engram_order order, pinned;
    engram_buffer_put(&body, data, size);
    engram_order_read(&order, route, &body);
    if (!order.refusal && engram_order_takes_slot_number(&order)) {
        REQUIRE(engram_order_pin(&order, 3, NULL) == ENGRAM_OK);
        engram_order_read(&pinned, route, &body);
        REQUIRE(!pinned.refusal && pinned.slot == 3);
        engram_order_free(&pinned);
    }
    engram_order_free(&order);
    engram_buffer_free(&body);
}

/* The input is a request on every route, and also a reply. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {"/completion", "/chat/completions", "/v1/messages",
                                        "/responses"};
    for (size_t i = 0; i < ENGRAM_COUNT(paths); i++) try_route(paths[i], data, size);

    engram_counts whole = {0}, bytewise = {0};
    engram_counts_scan(&whole, (const char *)data, size);
    for (size_t i = 0; i < size; i++) engram_counts_scan(&bytewise, (const char *)data + i, 1);
    REQUIRE(whole.n_reused == bytewise.n_reused && whole.n_reused <= INT32_MAX);
    return 0;
}
