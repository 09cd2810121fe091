/* The tools that an MCP server offers. */
#ifndef ENGRAM_MCP_TOOLS_H
#define ENGRAM_MCP_TOOLS_H

#include "ops/offer.h"
#include "service/service.h"

typedef enum { ENGRAM_TOOL_LOOKS, ENGRAM_TOOL_ADDS, ENGRAM_TOOL_REMOVES } engram_tool_effect;

typedef struct {
    engram_service *service;
    engram_client *client;
    json_t *args; /* the operation's, if the tool has one */
} engram_tool_call;

typedef struct {
    const char *name; /* NULL ends a list */
    const char *title, *description;
    engram_tool_effect effect;
    engram_offer offer;
    /* The fields of the operation's record that are worth a model's context, as ops/records.h
     * spells them. Without an operation, the result is {"result"}: JSON in a string. */
    const char *selection;
    /* Takes the place of simply running the operation; may be NULL. */
    engram_status (*run)(const engram_tool_call *call, json_t **out, engram_error *err);
} engram_tool;

typedef struct {
    const char *instructions;
    const engram_tool *tools;
} engram_toolset;

extern const engram_toolset engram_tools, engram_tools_of_engram_kv;

/* The result of tools/list; NULL if out of memory. */
json_t *engram_toolset_list(const engram_toolset *set);

const engram_tool *engram_toolset_find(const engram_toolset *set, const char *name);

/* The result of tools/call, in which a failure is a message for the model; NULL if out of memory.
 */
json_t *engram_tool_use(const engram_tool *tool, engram_service *service, engram_client *client,
                        json_t *arguments);

#endif
