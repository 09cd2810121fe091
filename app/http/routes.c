#include "http/routes.h"

// clang-format off
#define DOCUMENT_ID {"id", "document", "the document's; write a slash as %2F", true}
#define SESSION {"name", "session", "the conversation's: one line, of up to 200 bytes", true,      \
                 "{\"pattern\": \"^ *[^\\\\u0000- ][^\\\\u0000-\\\\u001f]*$\"}"}
#define SEARCH_FIELDS                                                                              \
    {"k"}, {"space"}, {"where"}, {"by"}, {"explain"}, {"candidates"}, {"exact"}, {"with"}, {"without"}
#define ANSWER_FIELDS                                                                              \
    {"max_tokens", "max-tokens"}, {"temperature", .schema = "{\"maximum\": 100}"}, {"seed"},       \
    {"think"}, {"reread"}
#define EXPIRY                                                                                     \
    "{\"anyOf\": [{\"pattern\": \"^([0-9]+[smhdwy]|0|forever)$\"}, {\"format\": \"date\"}, "  \
    "{\"format\": \"date-time\"}]}"
#define METADATA "{\"$ref\": \"#/components/schemas/Value\"}"
/* Any other that the server's iconv has is taken too, but only these can be promised. */
#define ENCODING                                                                                   \
    {"encoding", .schema = "{\"enum\": [\"utf-8\", \"utf-16le\", \"utf-16be\", \"cp1250\", "       \
     "\"cp1251\", \"cp1252\", \"cp1253\", \"cp1254\", \"cp1255\", \"cp1256\", \"cp1257\", "        \
     "\"cp1258\", \"cp437\", \"cp850\", \"cp866\", \"cp874\", \"iso-8859-2\", \"iso-8859-15\", "   \
     "\"koi8-r\", \"mac-roman\", \"shift_jis\", \"euc-jp\", \"iso-2022-jp\", \"gb18030\", "        \
     "\"big5\", \"euc-kr\"]}"}
#define ASSET(path, type)                                                                          \
    {"GET", path, "page", .flags = ENGRAM_ROUTE_PUBLIC | ENGRAM_ROUTE_UNLISTED,                    \
     .handle = engram_send_asset, .media_type = type "; charset=utf-8"}

static const engram_route routes[] = {
    {"POST", "/v1/search", "search", "Find passages",
     {&engram_op_search, ENGRAM_FIELDS({"query", NULL, "plain text, with no operators", true}, SEARCH_FIELDS)},
     ENGRAM_BODY_JSON, ENGRAM_ROUTE_STREAMS},
    {"POST", "/v1/ask", "ask", "Answer a question from what is stored",
     {&engram_op_ask, ENGRAM_FIELDS({"question", NULL, "what to answer", true}, SEARCH_FIELDS, {"in"}, ANSWER_FIELDS)},
     ENGRAM_BODY_JSON, ENGRAM_ROUTE_STREAMS},
    {"POST", "/v1/feedback", "feedback", "Mark a document as the right or the wrong answer",
     {&engram_op_feedback, ENGRAM_FIELDS({"question", NULL, "what was searched for", true},
                                         {"id", "document", "the document's", true},
                                         {"verdict", NULL, NULL, true}, {"space"})},
     ENGRAM_BODY_JSON},

    {"GET", "/v1/documents", "list_documents", "List documents, by space and id",
     {&engram_op_list, ENGRAM_FIELDS({"space"}, {"offset"},
                                     {"limit", .schema = "{\"default\": 100, \"maximum\": 10000}"})},
     .handle = engram_send_page_of_list, .list = "documents"},
    {"POST", "/v1/documents", "add_document", "Store a text. It is durable and searchable on return",
     {&engram_op_remember, ENGRAM_FIELDS({"text", NULL, "kept word for word", true}, {"id"}, {"title"},
                                         {"space"}, {"metadata", .schema = METADATA}, {"supersedes"},
                                         {"expires", .schema = EXPIRY})},
     ENGRAM_BODY_JSON},
    {"GET", "/v1/documents/{id}", "get_document", "Fetch a document, with its text",
     {&engram_op_show, ENGRAM_FIELDS(DOCUMENT_ID, {"space"}, {"line"}, {"offset"}, {"limit"})}},
    {"DELETE", "/v1/documents/{id}", "forget_document",
     "Remove a document, or all that came from a file, a folder or an import",
     {&engram_op_forget, ENGRAM_FIELDS(DOCUMENT_ID, {"space"})}},
    {"POST", "/v1/files", "add_file", "Store the file that is the body, as `engram add` would",
     {&engram_op_add, ENGRAM_FIELDS({"name", "id", "the file's, which becomes its id", true}, {"space"}, ENCODING)},
     ENGRAM_BODY_BYTES, .handle = engram_take_file},
    {"POST", "/v1/paths", "add_path", "Store a file or folder of the server's, within its --allow",
     {&engram_op_add, ENGRAM_FIELDS({"path", "paths", "on the server", true}, {"space"}, ENCODING)},
     ENGRAM_BODY_JSON, ENGRAM_ROUTE_STREAMS},

    {"GET", "/v1/conversations", "list_conversations", "List the conversations",
     {&engram_op_session_list}, .handle = engram_send_list, .list = "conversations"},
    {"GET", "/v1/conversations/{name}", "get_conversation", "Fetch a conversation's messages",
     {&engram_op_session_show, ENGRAM_FIELDS(SESSION)}, .handle = engram_send_list, .list = "messages"},
    {"DELETE", "/v1/conversations/{name}", "forget_conversation", "Remove a conversation",
     {&engram_op_session_forget, ENGRAM_FIELDS(SESSION)}},
    {"POST", "/v1/conversations/{name}/messages", "say", "Take a turn in a conversation, or begin one",
     {&engram_op_chat, ENGRAM_FIELDS(SESSION, {"message", .is_required = true}, {"system"},
                                     {"window", .schema = "{\"minimum\": 256}"},
                                     SEARCH_FIELDS, ANSWER_FIELDS)},
     ENGRAM_BODY_JSON, ENGRAM_ROUTE_STREAMS},

    {"GET", "/v1/export", "export", "Download a bundle of documents",
     {&engram_op_export, ENGRAM_FIELDS({"space"}, {"id", "document"}, {"keys"}, {"kv"})},
     .handle = engram_send_export, .media_type = "application/octet-stream"},
    {"POST", "/v1/import", "import", "Take in the export that is the body, all or none",
     {&engram_op_import, ENGRAM_FIELDS({"name", "upload", NULL, true}, {"space"})},
     ENGRAM_BODY_BYTES, .handle = engram_take_input},

    {"GET", "/v1/stats", "stats", "What the store holds, and what the server is doing", {&engram_op_stats}},
    {"GET", "/metrics", "metrics", "The same and counts of requests, for Prometheus",
     .handle = engram_send_figures, .media_type = "text/plain; version=0.0.4; charset=utf-8"},
    {"GET", "/openapi.json", "openapi", .flags = ENGRAM_ROUTE_PUBLIC | ENGRAM_ROUTE_UNLISTED,
     .handle = engram_send_openapi},
    {"POST", "/mcp", "mcp", .body = ENGRAM_BODY_MCP,
     .flags = ENGRAM_ROUTE_STREAMS | ENGRAM_ROUTE_UNLISTED, .handle = engram_speak_mcp},
    ASSET("/", "text/html"),
    ASSET("/page.css", "text/css"),
    ASSET("/page.js", "text/javascript"),
    ASSET("/answers.js", "text/javascript"),
    ASSET("/api.js", "text/javascript"),
    ASSET("/documents.js", "text/javascript"),
    ASSET("/search.js", "text/javascript"),
    ASSET("/show.js", "text/javascript"),
    ASSET("/tiers.js", "text/javascript"),
    ASSET("/upload.js", "text/javascript"),
};
// clang-format on

const engram_route *engram_route_at(size_t number)
{
    if (number < ENGRAM_COUNT(routes)) return &routes[number];
    const engram_route *route = engram_routes_of_engram_kv;
    for (number -= ENGRAM_COUNT(routes); number > 0 && route->method; number--) route++;
    return route->method ? route : NULL;
}
