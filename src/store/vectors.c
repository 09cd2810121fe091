#include "store/vectors.h"

#include "store/scope.h"

bool engram_store_searches_vectors(const engram_store *store)
{
    return store->backend->vectors != NULL;
}

engram_status engram_store_survey_vectors(engram_store *store, const engram_scope *scope,
                                          int64_t reader, engram_vector_survey *survey,
                                          engram_error *err)
{
    engram_buffer where = {0};
    engram_scope_put_conditions(&where, scope);
    engram_status st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK)
        st = store->backend->vectors->survey(store, scope->space, where.data, reader, survey, err);
    engram_buffer_free(&where);
    return st;
}

engram_status engram_store_nearest(engram_store *store, const engram_scope *scope,
                                   const engram_vector_search *search, engram_buffer *out,
                                   engram_error *err)
{
    engram_buffer where = {0};
    engram_scope_put_conditions(&where, scope);
    engram_status st = engram_buffer_status(&where, err);
    if (st == ENGRAM_OK)
        st = store->backend->vectors->nearest(store, scope->space, where.data, search, out, err);
    engram_buffer_free(&where);
    return st;
}
