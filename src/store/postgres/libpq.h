/* libpq, loaded when a store first needs it. Linking it would load Kerberos and LDAP into every
 * process, and make it a requirement for those who never use a server. */
#ifndef ENGRAM_STORE_POSTGRES_LIBPQ_H
#define ENGRAM_STORE_POSTGRES_LIBPQ_H

#include "base/error.h"

#include <libpq-fe.h>

/* clang-format off */
#define ENGRAM_LIBPQ_FUNCTIONS(X)                                                                  \
    X(conninfoParse) X(conninfoFree) X(connectdbParams) X(finish) X(status) X(transactionStatus)   \
    X(parameterStatus) X(errorMessage) X(setNoticeProcessor) X(socket)                             \
    X(sendQuery) X(sendPrepare) X(sendQueryPrepared) X(isBusy) X(consumeInput) X(getResult)        \
    X(enterPipelineMode) X(pipelineSync) X(exitPipelineMode)                                       \
    X(resultStatus) X(resultErrorField) X(cmdTuples) X(ntuples) X(ftype) X(getvalue) X(getlength)  \
    X(getisnull) X(clear)
/* clang-format on */

typedef struct {
#define ENGRAM_LIBPQ_MEMBER(name) __typeof__(PQ##name) *(name);
    ENGRAM_LIBPQ_FUNCTIONS(ENGRAM_LIBPQ_MEMBER)
} engram_libpq;

/* Filled in, for the life of the process, once engram_libpq_load() has succeeded. */
extern engram_libpq engram_pq;

/* Thread-safe. */
engram_status engram_libpq_load(engram_error *err);

#endif
