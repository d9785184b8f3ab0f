/* A call whose sizes are known, and the steps of serving it that are the same on every device. */
#ifndef KILN_BACKENDS_SUPPORT_REQUEST_H
#define KILN_BACKENDS_SUPPORT_REQUEST_H

#include <stdbool.h>

#include "backends/support/entry.h"

#define KILN_NOT_DENSE "%s must be dense: pack it, or compile with --strided %s"

typedef struct KilnRequest {
    const KilnEntry *entry;
    const int64_t *values;
    void **buffers;              /* As the caller knows them. At first, only the arguments are in place. */
    const KilnTensor *arguments; /* NULL for the typed entry. */
    KilnResultSlot *results;
    const KilnCallOptions *options;
    bool *is_view; /* For each result: it stays in its base and is not written. */
    int64_t workers;
    size_t workspace_bytes;
} KilnRequest;

static inline int kiln_buffer_count(const KilnEntry *entry)
{
    return entry->info.argument_count + entry->info.result_count + entry->hidden_count;
}

static inline bool kiln_accepts_view(const KilnResultSlot *slot)
{
    return slot->shape && slot->strides;
}

/* Checks the caller's arguments, results and workspace, and points `buffers` at the lowest byte of the first two. */
int kiln_place_buffers(const KilnRequest *request);
void kiln_place_hidden_results(const KilnRequest *request, char *workspace);

/* Gives the i64 that one of a run's buffers holds. */
typedef int64_t (*KilnReadInteger)(KilnRun *run, int buffer);

/* A result whose sizes the data decide is computed with the strides of its bound. */
typedef struct KilnPadded {
    KilnTensor tensor;
    int64_t shape[KILN_MAX_TENSOR_RANK], strides[KILN_MAX_TENSOR_RANK];
} KilnPadded;

/* Fills in a result's slot after the run. True where its buffer has gaps that must be closed, as `padded` says. */
bool kiln_deliver_result(const KilnRequest *request, int index, KilnRun *run, KilnReadInteger read, KilnPadded *padded);

#endif
