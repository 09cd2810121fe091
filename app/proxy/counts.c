#include "proxy/counts.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool is_key(const engram_counts *c, const char *name)
{
    return c->key_size == strlen(name) && memcmp(c->key, name, c->key_size) == 0;
}

static void take_number(engram_counts *c)
{
    c->number[c->number_size] = '\0';
    double value = strtod(c->number, NULL);
    if (!(value >= 0 && value <= INT32_MAX)) return;
    if (is_key(c, "cache_n") || is_key(c, "cached_tokens") ||
        is_key(c, "cache_read_input_tokens")) {
        c->has_reused = true;
        c->n_reused = (size_t)value;
    }
    if (is_key(c, "predicted_n") || is_key(c, "completion_tokens") || is_key(c, "output_tokens"))
        c->n_generated = (size_t)value;
    if (is_key(c, "prompt_n")) c->n_evaluated = (size_t)value;
    if (is_key(c, "prompt_ms")) c->evaluating_ms = value;
}

static void scan_string(engram_counts *c, char byte)
{
    if (byte == '"' && !c->escaped) {
        c->in_string = false;
        return;
    }
    c->escaped = byte == '\\' && !c->escaped;
    if (c->key_size < sizeof c->key) c->key[c->key_size++] = byte;
}

static void scan_outside(engram_counts *c, char byte)
{
    if (c->in_value && byte != '\0' && strchr("0123456789.eE+-", byte)) {
        if (c->number_size + 1 < sizeof c->number) c->number[c->number_size++] = byte;
        return;
    }
    if (c->number_size > 0) take_number(c);
    c->in_value = byte == ':' || (byte == ' ' && c->in_value && c->number_size == 0);
    c->number_size = 0;
    c->in_string = byte == '"';
    if (!c->in_value) c->key_size = 0;
}

void engram_counts_scan(engram_counts *counts, const char *bytes, size_t n)
{
    for (size_t i = 0; i < n; i++)
        (counts->in_string ? scan_string : scan_outside)(counts, bytes[i]);
}
