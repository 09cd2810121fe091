/* Starting up, saving while idle, and shutting down. */
#include "proxy/proxy.h"

#include "base/worker.h"
#include "net/listener.h"
#include "net/url.h"
#include "proxy/child.h"
#include "proxy/front.h"
#include "proxy/usher.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TICK_MS = 50,
    IDLE_MS = 1000, /* a tool's result often comes sooner, and a save would keep it waiting */
    LAST_SAVE_MS = 120000
};

typedef struct {
    const engram_proxy_options *options;
    engram_office office;
    engram_observer patient; /* never cancelled, so that the last saves are stored */
    engram_buffer upstream, credentials;
    int listener;
    uint16_t port;
    pid_t child;
    engram_front *front;
    pthread_t keeper;
    atomic_bool is_misconfigured;
    engram_error fault;
} proxy;

static void on_event(const engram_event *event, void *ledger)
{
    if (event->kind == ENGRAM_EVENT_WARNING)
        engram_ledger_warn(ledger, ENGRAM_ON_STORE, "%s", event->text);
}

/* Clients' settings end in /v1, and are easily pasted here. */
static engram_status take_upstream(engram_buffer *out, const char *url, engram_error *err)
{
    if (!engram_is_url(url) || strpbrk(url, "?# "))
        return engram_fail(err, ENGRAM_ERR_INVALID,
                           "--upstream takes a URL such as http://127.0.0.1:8080");
    size_t n = strlen(url);
    while (url[n - 1] == '/') n--;
    if (strncmp(url + n - strlen("/v1"), "/v1", strlen("/v1")) == 0) n -= strlen("/v1");
    engram_buffer_put(out, url, n);
    return engram_buffer_status(out, err);
}

static engram_status open_spool(proxy *p, engram_error *err)
{
    const engram_proxy_options *o = p->options;
    const char *folder = o->slot_folder;
    char *usual = NULL;
    if (!folder) folder = engram_command_flag(o->command, "--slot-save-path");
    engram_status st = folder ? ENGRAM_OK : engram_cache_path("slots", &usual, err);
    if (st == ENGRAM_OK) st = engram_spool_open(&p->office.spool, folder ? folder : usual, err);
    free(usual);
    return st;
}

/* Requests bring their own keys. This one is only for the checks at start-up. */
static void find_key(proxy *p)
{
    const char *const *command = p->options->command;
    const char *keys = command ? engram_command_flag(command, "--api-key") : NULL;
    if (!keys) keys = getenv("LLAMA_API_KEY");
    if (keys && *keys)
        engram_buffer_printf(&p->credentials, "Authorization: Bearer %.*s\n",
                             (int)strcspn(keys, ",\r\n"), keys);
}

/* Tells whether there is no point in trying again. */
static bool greet(proxy *p, bool is_strict)
{
    engram_error err;
    engram_status st = engram_greet(&p->office, engram_buffer_text(&p->credentials), &err);
    bool wants_key = st == ENGRAM_ERR_NETWORK && strstr(err.message, " with 401");
    if (st == ENGRAM_ERR_INVALID && is_strict) {
        p->fault = err;
        p->is_misconfigured = true;
    } else if (st == ENGRAM_ERR_NETWORK && (wants_key || !p->options->command)) {
        engram_ledger_warn(
            &p->office.ledger, ENGRAM_ON_REACHING, "the server's set-up cannot be checked %s: %s",
            wants_key ? "before the first request, unless LLAMA_API_KEY is set" : "yet",
            err.message);
    } else if (st != ENGRAM_OK && st != ENGRAM_ERR_NETWORK && st != ENGRAM_ERR_CANCELLED) {
        engram_ledger_warn(&p->office.ledger, ENGRAM_ON_SURVEY, "nothing is cached: %s",
                           err.message);
    }
    return st != ENGRAM_ERR_NETWORK || wants_key;
}

static void announce(proxy *p)
{
    const engram_proxy_options *o = p->options;
    engram_buffer url = {0}, shown = {0};
    char port[8];
    snprintf(port, sizeof port, "%u", p->port);
    engram_put_address(&url, o->host, port);
    engram_url_put_public(&shown, p->office.url);
    pthread_mutex_lock(&p->office.ledger.lock);
    o->on_listening(engram_buffer_text(&url), engram_buffer_text(&shown), o->user);
    pthread_mutex_unlock(&p->office.ledger.lock);
    engram_buffer_free(&url);
    engram_buffer_free(&shown);
}

/* Its calls may wait long on the server, so it is not the thread that heeds signals. */
static void *keep(void *user)
{
    proxy *p = user;
    engram_office *office = &p->office;
    bool is_greeted = !p->options->command && greet(p, true);
    if (!p->is_misconfigured) announce(p);
    while (!office->observer.cancelled && !p->is_misconfigured) {
        poll(NULL, 0, TICK_MS);
        if (!is_greeted) is_greeted = greet(p, p->options->command != NULL);
        if (engram_ledger_idle_ms(&office->ledger) >= IDLE_MS)
            engram_save_all(office, ENGRAM_WHILE_IDLE, SIZE_MAX,
                            (engram_patron){&office->observer, -1});
    }
    return NULL;
}

static engram_status start(proxy *p, const engram *memory, engram_error *err)
{
    const engram_proxy_options *o = p->options;
    engram_office *office = &p->office;
    engram_status st = o->command ? ENGRAM_OK : take_upstream(&p->upstream, o->upstream, err);
    if (st == ENGRAM_OK) st = open_spool(p, err);
    if (st == ENGRAM_OK) st = engram_listen(o->host, &p->port, &p->listener, err);
    if (st == ENGRAM_OK) st = engram_depot_open(memory, &p->patient, &office->depot, err);
    if (st == ENGRAM_OK && o->command)
        st = engram_child_start(o->command, office->spool.path, &p->child, &p->upstream, err);
    office->url = engram_buffer_text(&p->upstream);
    find_key(p);
    if (st == ENGRAM_OK)
        st = engram_scribe_start(office->depot, &office->spool, &office->ledger, &office->scribe,
                                 err);
    if (st != ENGRAM_OK) return st;
    int listener = p->listener;
    p->listener = -1;
    return engram_front_start(office, listener, &p->front, err);
}

static engram_status serve(proxy *p, engram_error *err)
{
    engram_status st = engram_worker_start(&p->keeper, keep, p, err);
    if (st != ENGRAM_OK) return st;
    while (st == ENGRAM_OK && !engram_cancelled(p->options->observer)) {
        poll(NULL, 0, TICK_MS);
        st = engram_child_check(&p->child, err);
        if (p->is_misconfigured) st = engram_fail(err, ENGRAM_ERR_INVALID, "%s", p->fault.message);
    }
    p->office.observer.cancelled = true;
    pthread_join(p->keeper, NULL);
    return st;
}

static void stop(proxy *p)
{
    engram_office *office = &p->office;
    office->observer.cancelled = true;
    engram_front_stop(p->front);
    engram_save_all(office, ENGRAM_BEFORE_EXIT, SIZE_MAX,
                    (engram_patron){NULL, -1, engram_now_ms() + LAST_SAVE_MS});
    engram_child_stop(p->child);
    engram_desks_free(office);
    engram_scribe_stop(office->scribe);
    engram_depot_close(office->depot);
    engram_spool_close(&office->spool);
    if (p->listener >= 0) close(p->listener);
    engram_buffer_free(&p->upstream);
    engram_buffer_free(&p->credentials);
}

engram_status engram_proxy_run(const engram *memory, const engram_proxy_options *options,
                               engram_error *err)
{
    proxy p = {
        options, {.spool = {.folder = -1, .lock = -1}}, .listener = -1, .port = options->port};
    p.office.observer.on_event = p.patient.on_event = on_event;
    p.office.observer.user = p.patient.user = &p.office.ledger;
    engram_ledger_init(&p.office.ledger, options);
    engram_monitor_init(&p.office.monitor);
    signal(SIGPIPE, SIG_IGN);

    engram_status st = start(&p, memory, err);
    if (st == ENGRAM_OK) st = serve(&p, err);
    stop(&p);
    engram_monitor_free(&p.office.monitor);
    engram_ledger_free(&p.office.ledger);
    return st;
}
