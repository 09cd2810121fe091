/* The OpenAPI description, made from the routes and the operations' own parameters. */
#include "base/embedded.h"
#include "base/json.h"
#include "http/exchange.h"
#include "net/events.h"
#include "ops/records.h"

#include <ctype.h>
#include <string.h>

/* All that the routes do not say. */
extern const engram_embedded engram_embedded_openapi_json;

static bool is_in_path(const engram_route *route, const engram_offer_field *field)
{
    const char *brace = strchr(route->path, '{');
    size_t n = strlen(field->name);
    return brace && strncmp(brace + 1, field->name, n) == 0 && brace[n + 1] == '}';
}

static json_t *describe_parameters(const engram_route *route)
{
    json_t *list = json_array();
    for (const engram_offer_field *field = route->offer.fields; field && field->name; field++) {
        bool in_path = is_in_path(route, field);
        if (!in_path && route->body == ENGRAM_BODY_JSON) continue;
        list = engram_json_append(
            list, json_pack("{ss ss sb so}", "name", field->name, "in", in_path ? "path" : "query",
                            "required", field->is_required, "schema",
                            engram_field_schema(&route->offer, field, ENGRAM_STRICTLY)));
    }
    return list;
}

/* A field that is in the path comes first, and is required. */
static json_t *describe_json_body(const engram_route *route)
{
    engram_offer rest = route->offer;
    rest.fields += is_in_path(route, rest.fields);
    return engram_offer_schema(&rest, ENGRAM_STRICTLY);
}

static json_t *content(const char *media_type, json_t *schema)
{
    return json_pack("{s{so}}", media_type, "schema", schema);
}

static json_t *describe_body(const engram_route *route)
{
    json_t *kinds = NULL;
    if (route->body == ENGRAM_BODY_JSON)
        kinds = content("application/json", describe_json_body(route));
    if (route->body == ENGRAM_BODY_BYTES)
        kinds = content("application/octet-stream", engram_record_reference("File"));
    if (route->body == ENGRAM_BODY_FORM)
        kinds = content("multipart/form-data", engram_record_reference("Form"));
    return json_pack("{sb so}", "required", true, "content", kinds);
}

static json_t *describe_success(const engram_route *route)
{
    if (route->media_type) return json_pack("{s{}}", route->media_type);
    json_t *schema =
        engram_record_reference(route->record ? route->record : route->offer.op->record);
    if (route->list) {
        bool is_paged = route->handle == engram_send_page_of_list;
        schema = json_pack("{ss s[s] s{s{ss so} so*}}", "type", "object", "required", route->list,
                           "properties", route->list, "type", "array", "items", schema,
                           "next_offset", is_paged ? engram_record_reference("NextOffset") : NULL);
    }
    json_t *kinds = content("application/json", schema);
    if (!(route->flags & ENGRAM_ROUTE_STREAMS)) return kinds;
    return engram_json_merge(kinds,
                             content(ENGRAM_EVENT_STREAM, engram_record_reference("Events")));
}

static json_t *describe(const engram_route *route)
{
    static const char *const failure = "#/components/responses/Failure";
    json_t *operation = json_pack(
        "{ss ss s[s] so s{s{ss so} s{ss} s{ss}}}", "operationId", route->name, "summary",
        route->summary, "tags", route->flags & ENGRAM_ROUTE_FOREIGN ? "engram-kv" : "engram",
        "parameters", describe_parameters(route), "responses", "200", "description", "Done",
        "content", describe_success(route), "4XX", "$ref", failure, "5XX", "$ref", failure);
    if (route->body == ENGRAM_BODY_NONE) return operation;
    return engram_json_merge(operation, json_pack("{so}", "requestBody", describe_body(route)));
}

static json_t *describe_path(const engram_route *route)
{
    char method[sizeof "delete"] = "";
    for (size_t i = 0; i + 1 < sizeof method && route->method[i]; i++)
        method[i] = (char)tolower(route->method[i]);
    return json_pack("{s{s{so}}}", "paths", route->path, method, describe(route));
}

/* Takes over both. */
static json_t *blend(json_t *whole, json_t *part)
{
    bool ok = json_object_update_recursive(whole, part) == 0;
    json_decref(part);
    if (!ok) json_decref(whole);
    return ok ? whole : NULL;
}

engram_status engram_send_openapi(engram_exchange *x, engram_error *err)
{
    json_t *whole = engram_json_load(engram_embedded_openapi_json.bytes,
                                     engram_embedded_openapi_json.size, 0, NULL);
    whole = blend(whole, json_pack("{s{ss} s{so}}", "info", "version", engram_version(),
                                   "components", "schemas", engram_record_schemas()));
    if (x->server->token) whole = blend(whole, json_pack("{s[{s[]}]}", "security", "token"));
    const engram_route *route = NULL;
    for (size_t i = 0; (route = engram_route_at(i)); i++)
        if (!(route->flags & ENGRAM_ROUTE_UNLISTED)) whole = blend(whole, describe_path(route));
    return engram_reply_json(x, whole, err);
}
