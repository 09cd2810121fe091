#include "text/secret.h"

#include "base/error.h"

#include <fnmatch.h>
#include <string.h>

#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

enum {
    KEY_RUN = 40,     /* characters of Base64 in a row, which prose never has */
    MAX_HEADERS = 256 /* bytes between a key's first line and its body */
};

bool engram_is_named_like_secret(const char *path)
{
    static const char *const patterns[] = {"*.env",
                                           ".env.*",
                                           ".envrc",
                                           "id_rsa",
                                           "id_dsa",
                                           "id_ecdsa",
                                           "id_ed25519",
                                           "id_*_sk",
                                           "*.key",
                                           "*.ppk",
                                           "[._]netrc",
                                           ".pgpass",
                                           ".npmrc",
                                           ".pypirc",
                                           ".htpasswd",
                                           ".git-credentials",
                                           "credentials",
                                           "credentials.json",
                                           "secrets.json",
                                           "secrets.toml",
                                           "secrets.yml",
                                           "secrets.yaml",
                                           "client_secret*.json"};
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < ENGRAM_COUNT(patterns); i++)
        if (fnmatch(patterns[i], slash ? slash + 1 : path, FNM_CASEFOLD) == 0) return true;
    return false;
}

static bool leads_to_key(const char *text)
{
    for (size_t at = 0; at < MAX_HEADERS && text[at] != '\0';) {
        size_t run = strspn(text + at, BASE64);
        if (run >= KEY_RUN) return true;
        at += run > 0 ? run : 1;
    }
    return false;
}

bool engram_holds_private_key(const char *text)
{
    static const char *const openings[] = {"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----",
                                           "PuTTY-User-Key-File-", "AGE-SECRET-KEY-"};
    for (size_t i = 0; i < ENGRAM_COUNT(openings); i++)
        for (const char *at = text; (at = strstr(at, openings[i])); at++)
            if (leads_to_key(at)) return true;
    return false;
}
