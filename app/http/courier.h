/* The command line as a client of its store's server, where the model is already loaded. */
#ifndef ENGRAM_HTTP_COURIER_H
#define ENGRAM_HTTP_COURIER_H

#include "ops/ops.h"

/* Has the server do a search or answer a question, with the events and the record that the
 * operation would give. Leaves *is_done false if the caller has to do it: there is no such server,
 * it has other options, or no model is needed; or, with a warning, it failed to take the work. */
engram_status engram_courier_run(const engram_op *op, const engram_call *call, bool *is_done,
                                 engram_error *err);

#endif
