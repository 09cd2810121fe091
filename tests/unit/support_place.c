/* Apart from support.c, so that the tests of libengram_vec can be built without libpq. */
#include "support.h"

#include <libpq-fe.h>
#include <stdlib.h>

int test_place_setup(void **state)
{
    *state = getenv("ENGRAM_TEST_POSTGRES");
    if (!*state) return test_folder_setup(state);
    PGconn *link = PQconnectdb(*state);
    PGresult *result = PQexec(link, "DROP SCHEMA IF EXISTS engram CASCADE");
    bool emptied = PQresultStatus(result) == PGRES_COMMAND_OK;
    PQclear(result);
    PQfinish(link);
    return emptied ? 0 : -1;
}

int test_place_teardown(void **state)
{
    return getenv("ENGRAM_TEST_POSTGRES") ? 0 : test_folder_teardown(state);
}
