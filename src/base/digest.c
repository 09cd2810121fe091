#include "base/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The SHA256_ functions run the same code as EVP's, but cannot fail, and do not spend milliseconds
 * of every process on loading a configuration file and providers. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

static const char hex_digits[] = "0123456789abcdef";

engram_digest engram_digest_chain(const engram_digest *parent, const void *bytes, size_t n)
{
    engram_digest digest;
    SHA256_CTX sha;
    SHA256_Init(&sha);
    if (parent) SHA256_Update(&sha, parent->bytes, sizeof parent->bytes);
    SHA256_Update(&sha, bytes, n);
    SHA256_Final(digest.bytes, &sha);
    return digest;
}

engram_digest engram_digest_of(const void *bytes, size_t n)
{
    return engram_digest_chain(NULL, bytes, n);
}

engram_status engram_digest_file(const char *path, const char *activity,
                                 const engram_observer *observer, engram_digest *out,
                                 engram_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return engram_fail_errno(err, path);

    struct stat info;
    engram_status st = fstat(fd, &info) == 0 ? ENGRAM_OK : engram_fail_errno(err, path);
    SHA256_CTX sha;
    SHA256_Init(&sha);
    for (uint64_t done = 0; st == ENGRAM_OK;) {
        uint8_t block[1 << 16];
        ssize_t n = read(fd, block, sizeof block);
        if (n == 0) break;
        if (n > 0) {
            SHA256_Update(&sha, block, (size_t)n);
            done += (uint64_t)n;
            engram_progress(observer, activity, "bytes", done, (uint64_t)info.st_size);
        }
        st = n < 0 && errno != EINTR ? engram_fail_errno(err, path) : engram_poll(observer, err);
    }
    SHA256_Final(out->bytes, &sha);
    close(fd);
    return st;
}

bool engram_digest_equal(const engram_digest *a, const engram_digest *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

engram_hex engram_digest_hex(const engram_digest *digest)
{
    engram_hex hex = {0};
    for (size_t i = 0; i < sizeof digest->bytes; i++) {
        hex.text[2 * i] = hex_digits[digest->bytes[i] >> 4];
        hex.text[2 * i + 1] = hex_digits[digest->bytes[i] & 15];
    }
    return hex;
}

bool engram_digest_parse(const char *hex, engram_digest *out)
{
    size_t n = strspn(hex, hex_digits);
    if (n != 2 * sizeof out->bytes || hex[n] != '\0') return false;
    for (size_t i = 0; i < sizeof out->bytes; i++) {
        ptrdiff_t high = strchr(hex_digits, hex[2 * i]) - hex_digits;
        ptrdiff_t low = strchr(hex_digits, hex[2 * i + 1]) - hex_digits;
        out->bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}
