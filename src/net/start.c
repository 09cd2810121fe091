#include "net/start.h"

#include <curl/curl.h>
#include <pthread.h>

static CURLcode result;

static void start(void)
{
    result = curl_global_init(CURL_GLOBAL_DEFAULT);
}

engram_status engram_net_start(engram_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    if (result == CURLE_OK) return ENGRAM_OK;
    return engram_fail(err, ENGRAM_ERR_NETWORK, "libcurl: %s", curl_easy_strerror(result));
}
