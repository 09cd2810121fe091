/* How the catalogue's log is locked. */
#include "support.h"

#include "store/sqlite/internal.h"

#include <stdlib.h>

static sqlite3 *connect_to(const char *folder)
{
    sqlite3 *db = NULL;
    char *path = engram_format("%s/log.db", folder);
    assert_int_equal(
        sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, engram_sqlite_vfs()),
        SQLITE_OK);
    free(path);
    assert_int_equal(sqlite3_exec(db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL), SQLITE_OK);
    return db;
}

static void run(sqlite3 *db, const char *sql)
{
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

static int checkpoint(sqlite3 *db, int mode)
{
    return sqlite3_wal_checkpoint_v2(db, "main", mode, NULL, NULL);
}

static void a_checkpoint_never_overlaps_a_writer(void **state)
{
    sqlite3 *writer = connect_to(*state), *other = connect_to(*state);
    run(other, "CREATE TABLE t(a)");
    for (int mode = SQLITE_CHECKPOINT_PASSIVE; mode <= SQLITE_CHECKPOINT_TRUNCATE; mode++) {
        run(writer, "BEGIN IMMEDIATE; INSERT INTO t VALUES(1)");
        assert_int_equal(checkpoint(other, mode), SQLITE_BUSY);
        run(writer, "COMMIT");
        assert_int_equal(checkpoint(other, mode), SQLITE_OK);
        assert_int_equal(checkpoint(writer, mode), SQLITE_OK);
    }
    sqlite3_close(writer);
    sqlite3_close(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(a_checkpoint_never_overlaps_a_writer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
