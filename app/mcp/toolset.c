/* Tools as the protocol spells them. */
#include "mcp/tools.h"

#include "ops/records.h"

#include <string.h>

static json_t *output_schema(const engram_tool *tool)
{
    if (tool->offer.op) return engram_selection_schema(tool->offer.op->record, tool->selection);
    return json_pack("{ss s{s{ss}} s[s]}", "type", "object", "properties", "result", "type",
                     "string", "required", "result");
}

static json_t *describe(const engram_tool *tool)
{
    return json_pack("{ss ss ss so so s{ss sb sb sb sb}}", "name", tool->name, "title", tool->title,
                     "description", tool->description, "inputSchema",
                     engram_offer_schema(&tool->offer, ENGRAM_LENIENTLY), "outputSchema",
                     output_schema(tool), "annotations", "title", tool->title, "readOnlyHint",
                     tool->effect == ENGRAM_TOOL_LOOKS, "destructiveHint",
                     tool->effect == ENGRAM_TOOL_REMOVES, "idempotentHint", true, "openWorldHint",
                     false);
}

json_t *engram_toolset_list(const engram_toolset *set)
{
    json_t *tools = json_array();
    for (const engram_tool *tool = set->tools; tool->name; tool++)
        tools = engram_json_append(tools, describe(tool));
    return json_pack("{so}", "tools", tools);
}

const engram_tool *engram_toolset_find(const engram_toolset *set, const char *name)
{
    for (const engram_tool *tool = set->tools; tool->name; tool++)
        if (strcmp(tool->name, name) == 0) return tool;
    return NULL;
}

/* Takes over `structured`, and frees the text. */
static json_t *result_of(engram_buffer *text, json_t *structured, bool is_error)
{
    json_t *result = json_pack("{s[{ss so}] so* sb}", "content", "type", "text", "text",
                               text->failed ? NULL : engram_json_path(engram_buffer_text(text)),
                               "structuredContent", structured, "isError", is_error);
    engram_buffer_free(text);
    return result;
}

static json_t *succeed(const engram_tool *tool, const engram_client *client, json_t *record)
{
    engram_buffer text = {0};
    if (tool->offer.op) {
        record = engram_client_annotate(client, record);
        engram_select(record, tool->selection);
    }
    engram_put_json(&text, record);
    if (!tool->offer.op) {
        json_decref(record);
        record = json_pack("{ss}", "result", engram_buffer_text(&text));
    }
    text.failed |= !record;
    return result_of(&text, record, false);
}

static json_t *fail(const engram_client *client, const engram_error *cause)
{
    engram_buffer text = {0};
    engram_buffer_puts(&text, cause->message);
    for (size_t i = 0; i < json_array_size(client->warnings); i++) {
        const char *warning = json_string_value(json_array_get(client->warnings, i));
        if (strcmp(warning, cause->message) != 0) engram_buffer_printf(&text, "\n%s", warning);
    }
    return result_of(&text, NULL, true);
}

json_t *engram_tool_use(const engram_tool *tool, engram_service *service, engram_client *client,
                        json_t *arguments)
{
    engram_error cause;
    engram_tool_call call = {service, client};
    json_t *record = NULL;
    engram_status st =
        engram_offer_take(&tool->offer, arguments, ENGRAM_LENIENTLY, &call.args, &cause);
    if (st == ENGRAM_OK && tool->run)
        st = tool->run(&call, &record, &cause);
    else if (st == ENGRAM_OK)
        st = engram_service_call(service, client, tool->offer.op, json_incref(call.args), &record,
                                 &cause);
    json_decref(call.args);
    if (st == ENGRAM_OK) return succeed(tool, client, record);
    json_decref(record);
    return fail(client, &cause);
}
