#include "fuzz.h"

#include "mcp/protocol.h"

/* No store can be made there, so each tool gets as far as its operation, and changes nothing. */
static engram_service *start(void)
{
    static engram_options options = {sizeof options, "/dev/null/store"};
    static engram_observer observer;
    static engram_call call = {.observer = &observer, .options = &options};
    static engram_service *service;
    if (service) return service;
    call.args = json_pack("{sb}", "no-read", true);
    REQUIRE(engram_open(&options, &call.memory, NULL) == ENGRAM_OK);
    REQUIRE(engram_service_open(&call, "forever", &service, NULL) == ENGRAM_OK);
    return service;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (int imitates = 0; imitates <= 1; imitates++) {
        engram_mcp mcp;
        engram_mcp_peer peer = {.socket = -1};
        engram_mcp_init(&mcp, start(), NULL);
        if (imitates) mcp.tools = &engram_tools_of_engram_kv;
        engram_mcp_reply reply =
            engram_mcp_answer(engram_mcp_accept(&mcp, &peer, (const char *)data, size));
        REQUIRE(reply.message ? reply.http_status != 202 : reply.http_status == 202);
        json_decref(reply.message);
        engram_mcp_free(&mcp);
    }
    return 0;
}
