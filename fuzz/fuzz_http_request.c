#include "fuzz.h"

#include "http/guard.h"
#include "http/routes.h"
#include "http/target.h"
#include "text/json.h"

#include <string.h>

static void take(const engram_route *route, json_t *fields, engram_rigour rigour)
{
    json_t *args = NULL;
    engram_error err;
    if (engram_offer_take(&route->offer, fields, rigour, &args, &err) != ENGRAM_OK)
        REQUIRE(*err.message);
    json_decref(args);
}

/* The input stands for a target, for each header that is parsed, and for a body. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    json_t *body = NULL;
    engram_json_parse((const char *)data, size, &body, NULL);
    if (engram_is_loopback(text)) REQUIRE(!strpbrk(text, "/@ -"));
    REQUIRE(!engram_is_own_origin(text, text) && !engram_bears_token(text, text));

    const engram_route *route = NULL;
    for (size_t i = 0; (route = engram_route_at(i)); i++) {
        json_t *fields = json_object();
        if (engram_target_fits(text, route->path) &&
            engram_target_take_path(text, route->path, fields, NULL) == ENGRAM_OK &&
            engram_target_take_query(text, fields, NULL) == ENGRAM_OK)
            take(route, fields, ENGRAM_FROM_TEXT);
        if (body) take(route, body, ENGRAM_STRICTLY);
        json_decref(fields);
    }
    json_decref(body);
    free(text);
    return 0;
}
