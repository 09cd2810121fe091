/* The FlashHadamard note's gates: reading a block, and finding the five nearest sketches. Engram's
 * store takes turns with bare SQL on plain tables of the same rows, through libpq.
 *
 * With BLOCKS 0 it measures what the store holds; otherwise it first stores that many of noise. */
#include "tool.h"

#include "base/number.h"
#include "base/random.h"
#include "sketch/vector.h"
#include "store/documents.h"
#include "store/postgres/wire.h"
#include "store/readings.h"
#include "store/vectors.h"

#include <arpa/inet.h>
#include <libpq-fe.h>
#include <stdlib.h>

enum { SKETCH_DIM = 64, MAX_DIM = 4096, TOP = 5, ROUNDS = 1000, BINARY = 1 };

static uint64_t seed = 1;

static void draw(float *vector, size_t dim)
{
    for (size_t i = 0; i < dim; i++) vector[i] = (float)(int8_t)engram_random(&seed);
}

static void put_block(engram_store *store, int64_t reader, size_t number, size_t size)
{
    char name[24];
    snprintf(name, sizeof name, "%zu", number);
    engram_stored_document document = {.name = name, .space = "s", .title = "", .metadata = "{}"};
    must(engram_store_put_document(store, &document, &tool_error));
    engram_digest digest = engram_digest_of(&number, sizeof number);
    engram_stored_passage passage = {
        .document = document.id, .digest = digest, .title = "", .text = name, .size = strlen(name)};
    must(engram_store_put_passage(store, &passage, &tool_error));

    float sketch[SKETCH_DIM];
    engram_buffer bytes = {0};
    draw(sketch, SKETCH_DIM);
    must(engram_vector_encode(&(engram_vector_space){.dim = SKETCH_DIM}, &digest, sketch, &bytes,
                              &tool_error));
    must(engram_store_put_reading(store, reader, &digest, 0, &bytes, &tool_error));

    engram_buffer_free(&bytes);
    while (bytes.size < size && !bytes.failed)
        engram_buffer_put(&bytes, &(uint64_t){engram_random(&seed)}, sizeof(uint64_t));
    engram_kv_entry entry = {.key = digest, .passage = &digest};
    must(engram_store_put_kv(store, &entry, &bytes, &tool_error, &tool_error));
    must(tool_error.code);
    engram_buffer_free(&bytes);
}

static void fill(engram_store *store, size_t n_blocks, size_t size)
{
    int64_t reader = 0;
    must(engram_store_begin(store, ENGRAM_TO_WRITE, &tool_error));
    must(engram_store_put_reader(store, &(engram_digest){0}, &(engram_buffer){"-", 1}, &reader,
                                 &tool_error));
    for (size_t i = 0; i < n_blocks; i++) put_block(store, reader, i, size);
    must(engram_store_end(store, ENGRAM_OK, &tool_error));
}

static PGresult *checked(PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK)
        must(engram_fail(&tool_error, ENGRAM_ERR_IO, "%s", PQresultErrorMessage(result)));
    return result;
}

static PGconn *connect_bare(const char *url)
{
    static const char *const steps[] = {
        "CREATE TABLE blocks(id serial PRIMARY KEY, key bytea, kv bytea STORAGE EXTERNAL)",
        ("INSERT INTO blocks(key, kv) SELECT key, bytes FROM engram.blobs"
         " JOIN engram.kv USING (key) WHERE kind = 0"),
        "CREATE TABLE sketches(id serial PRIMARY KEY, sketch vector STORAGE MAIN)",
        "INSERT INTO sketches(sketch) SELECT numbers FROM engram.vectors",
        "VACUUM ANALYZE",
        "CHECKPOINT",
        "PREPARE block(integer) AS SELECT kv FROM blocks WHERE id = $1",
        "PREPARE nearest(vector) AS SELECT id FROM sketches ORDER BY sketch <=> $1 LIMIT 5",
    };
    PGconn *link = PQconnectdb(url);
    for (size_t i = 0; i < ENGRAM_COUNT(steps); i++) PQclear(checked(PQexec(link, steps[i])));
    return link;
}

static double time_bare(PGconn *link, const char *statement, const void *value, size_t size)
{
    double start = engram_now_ms();
    PQclear(checked(PQexecPrepared(link, statement, 1, &(const char *){value}, &(int){(int)size},
                                   &(int){BINARY}, BINARY)));
    return engram_now_ms() - start;
}

/* The two read different blocks of their own tables, so neither warms a cache for the other. */
static void time_reads(engram_store *store, PGconn *link)
{
    PGresult *keys = checked(PQexecParams(link, "SELECT key FROM blocks", 0, 0, 0, 0, 0, BINARY));
    uint32_t n = (uint32_t)PQntuples(keys);
    for (int round = 0; round < ROUNDS; round++) {
        engram_digest key;
        engram_mapping kv;
        memcpy(&key, PQgetvalue(keys, (int)(engram_random(&seed) % n), 0), sizeof key);
        double start = engram_now_ms();
        must(engram_store_get_kv(store, &key, &kv, &(double){0}, &tool_error));
        json_int_t size = (json_int_t)kv.size;
        engram_file_unmap(&kv);
        double ours = engram_now_ms() - start;
        uint32_t id = htonl(1 + (uint32_t)(engram_random(&seed) % n));
        tool_print(json_pack("{ss sI sf sf}", "job", "read", "size", size, "ours", ours, "bare",
                             time_bare(link, "block", &id, sizeof id)));
    }
    PQclear(keys);
}

static void time_searches(engram_store *store, PGconn *link)
{
    static float query[MAX_DIM];
    PGresult *shape =
        checked(PQexec(link, "SELECT reader, vector_dims(numbers) FROM engram.vectors LIMIT 1"));
    engram_vector_search search = {(int64_t)tool_number(PQgetvalue(shape, 0, 0)),
                                   engram_min(MAX_DIM, tool_number(PQgetvalue(shape, 0, 1))), TOP,
                                   query};
    PQclear(shape);
    for (int round = 0; round < ROUNDS; round++) {
        engram_buffer hits = {0}, vector = {0};
        draw(query, search.dim);
        double start = engram_now_ms();
        must(engram_store_nearest(store, &(engram_scope){0}, &search, &hits, &tool_error));
        double ours = engram_now_ms() - start;
        engram_wire_put_vector(&vector, query, search.dim);
        tool_print(json_pack("{ss sI sf sf}", "job", "search", "size", (json_int_t)search.dim,
                             "ours", ours, "bare",
                             time_bare(link, "nearest", vector.data, vector.size)));
        engram_buffer_free(&hits);
        engram_buffer_free(&vector);
    }
}

int main(int argc, char **argv)
{
    engram *memory = tool_open(argc, argv, 2, "BLOCKS BYTES");
    size_t n_blocks = tool_number(argv[TOOL_ARGS]);
    must(engram_need_store(memory, true, &tool_error));
    if (n_blocks > 0) fill(memory->store, n_blocks, tool_number(argv[TOOL_ARGS + 1]));
    PGconn *link = connect_bare(memory->url);
    time_reads(memory->store, link);
    time_searches(memory->store, link);
    PQfinish(link);
    engram_close(memory);
    return 0;
}
