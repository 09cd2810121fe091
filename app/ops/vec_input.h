/* The files of vectors and of ids that the vec operations read. The path "-" is the call's input.
 */
#ifndef ENGRAM_OPS_VEC_INPUT_H
#define ENGRAM_OPS_VEC_INPUT_H

#include "exchange/ids.h"
#include "exchange/vectors.h"
#include "ops/call.h"

/* The bytes of floats to read at once: enough for every thread, and little beside an index. */
enum { ENGRAM_CHUNK_SIZE = 16 << 20 };

/* Refuses arguments in which "-" stands for two files, or for the index. */
engram_status engram_check_streams(const json_t *args, engram_error *err);

/* Opens the file that an argument names. Release *out with engram_vectors_close(). */
engram_status engram_arg_vectors(const engram_call *call, const char *name, engram_vectors **out,
                                 engram_error *err);

/* Reads the file that an argument names, .npy or text. ids->data then is not NULL, even if the file
 * has no ids; it stays NULL if the argument was not given. */
engram_status engram_arg_ids(const engram_call *call, const char *name, engram_buffer *ids,
                             engram_error *err);

/* Names the file in an error that its content has caused, and returns `st`. */
engram_status engram_blame(const char *path, engram_status st, engram_error *err);

#endif
