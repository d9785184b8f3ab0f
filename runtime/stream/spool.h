/* Bytes that pile up: in memory while they are few, and then in a temporary file that has no name. */
#ifndef KILN_STREAM_SPOOL_H
#define KILN_STREAM_SPOOL_H

#include "runtime/stream/flow.h"
#include "runtime/stream/mapping.h"

/* A zeroed one is empty. */
typedef struct KilnSpool {
    unsigned char *buffer;
    size_t buffered;
    FILE *file;
    KilnMapping *mapping;
} KilnSpool;

bool kiln_spool_append(KilnSpool *spool, const void *bytes, size_t size, KilnSide *side);
/* All that was appended. It stays valid until more is. */
bool kiln_spool_contents(KilnSpool *spool, const void **contents, KilnSide *side);
/* Leaves it empty. */
void kiln_spool_clear(KilnSpool *spool);

/* Maps the rest of a flow, by way of a temporary file. */
KilnMapping *kiln_spool_flow(KilnFlow *flow);

#endif
