#include "net/listener.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool open_socket(const struct addrinfo *address, uint16_t *port, int *fd)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = {.v6 = {0}};
    *fd = socket(address->ai_family, SOCK_STREAM, 0);
    bool ok = *fd >= 0 && fcntl(*fd, F_SETFD, FD_CLOEXEC) == 0 &&
              setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
              bind(*fd, address->ai_addr, address->ai_addrlen) == 0 &&
              listen(*fd, SOMAXCONN) == 0 &&
              getsockname(*fd, &bound.any, &(socklen_t){sizeof bound}) == 0;
    if (ok) *port = ntohs(address->ai_family == AF_INET6 ? bound.v6.sin6_port : bound.v4.sin_port);
    return ok;
}

engram_status engram_listen(const char *host, uint16_t *port, int *fd, engram_error *err)
{
    char service[8], subject[300];
    snprintf(service, sizeof service, "%u", *port);
    snprintf(subject, sizeof subject, "cannot listen on %.255s, port %s", host, service);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found = NULL;
    *fd = -1;
    int code = getaddrinfo(host, service, &hints, &found);
    if (code != 0)
        return engram_fail(err, ENGRAM_ERR_INVALID, "%s: %s", subject, gai_strerror(code));
    engram_status st = open_socket(found, port, fd) ? ENGRAM_OK : engram_fail_errno(err, subject);
    freeaddrinfo(found);
    if (st != ENGRAM_OK && *fd >= 0) close(*fd);
    if (st != ENGRAM_OK) *fd = -1;
    return st;
}

void engram_put_address(engram_buffer *url, const char *host, const char *port)
{
    if (strcmp(host, "0.0.0.0") == 0) host = "127.0.0.1";
    if (strcmp(host, "::") == 0) host = "::1";
    engram_buffer_printf(url, strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
}
