/* The page's files, from app/web. */
#include "base/embedded.h"
#include "http/exchange.h"

#include <string.h>

extern const engram_embedded engram_embedded_page_html, engram_embedded_page_css,
    engram_embedded_page_js, engram_embedded_answers_js, engram_embedded_api_js,
    engram_embedded_documents_js, engram_embedded_search_js, engram_embedded_show_js,
    engram_embedded_tiers_js, engram_embedded_upload_js;

static const struct {
    const char *path;
    const engram_embedded *file;
} assets[] = {
    {"/page.css", &engram_embedded_page_css},         {"/page.js", &engram_embedded_page_js},
    {"/answers.js", &engram_embedded_answers_js},     {"/api.js", &engram_embedded_api_js},
    {"/documents.js", &engram_embedded_documents_js}, {"/search.js", &engram_embedded_search_js},
    {"/show.js", &engram_embedded_show_js},           {"/tiers.js", &engram_embedded_tiers_js},
    {"/upload.js", &engram_embedded_upload_js},
};

engram_status engram_send_asset(engram_exchange *x, engram_error *err)
{
    const engram_embedded *asset = &engram_embedded_page_html;
    for (size_t i = 0; i < ENGRAM_COUNT(assets); i++)
        if (strcmp(x->route->path, assets[i].path) == 0) asset = assets[i].file;
    engram_buffer_put(&x->bytes, asset->bytes, asset->size);
    x->status = MHD_HTTP_OK;
    x->media_type = x->route->media_type;
    return engram_buffer_status(&x->bytes, err);
}
