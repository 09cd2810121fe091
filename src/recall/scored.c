#include "recall/scored.h"

#include <string.h>

engram_status engram_name_contents(engram_store *store, const engram_scope *scope,
                                   const engram_digest *maker, engram_digest *out,
                                   engram_error *err)
{
    int64_t numbers[] = {0, scope->space != NULL};
    engram_status st = engram_store_generation(store, &numbers[0], err);
    *out = engram_digest_chain(maker, numbers, sizeof numbers);
    if (scope->space) *out = engram_digest_chain(out, scope->space, strlen(scope->space));
    const char *condition = scope->where;
    for (size_t i = 0; i < scope->n_where; i++, condition += strlen(condition) + 1)
        *out = engram_digest_chain(out, condition, strlen(condition));
    return st;
}
