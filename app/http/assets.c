/* The page's files, from app/web. */
#include "base/embedded.h"
#include "http/exchange.h"

#include <string.h>

extern const engram_embedded engram_embedded_page_html, engram_embedded_page_css,
    engram_embedded_page_js;

engram_status engram_send_asset(engram_exchange *x, engram_error *err)
{
    const engram_embedded *asset = &engram_embedded_page_html;
    if (strcmp(x->route->path, "/page.css") == 0) asset = &engram_embedded_page_css;
    if (strcmp(x->route->path, "/page.js") == 0) asset = &engram_embedded_page_js;
    engram_buffer_put(&x->bytes, asset->bytes, asset->size);
    x->status = MHD_HTTP_OK;
    x->media_type = x->route->media_type;
    return engram_buffer_status(&x->bytes, err);
}
