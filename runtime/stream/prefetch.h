/* A ring of chunks that a thread keeps full. With a depth of 0 the caller's own thread fills the one chunk. */
#ifndef KILN_STREAM_PREFETCH_H
#define KILN_STREAM_PREFETCH_H

#include <pthread.h>
#include <semaphore.h>

#include "runtime/stream/reader.h"

typedef struct KilnPrefetch {
    KilnReader *reader;
    size_t chunk_count, taken;
    KilnChunk *chunks;
    /* Semaphores, because a signal handler may post them. */
    sem_t empty, full;
    bool has_thread;
    pthread_t thread;
    /* With these the caller's thread decodes backlogs. */
    KilnSide helping;
    KilnDecoder decoder;
} KilnPrefetch;

/* A zeroed one may be ended, and so may one that failed to start. */
bool kiln_start_prefetch(KilnPrefetch *prefetch, KilnReader *reader, int64_t depth);
/* Both are for after a stop has been requested. The first is safe in a signal handler. */
void kiln_wake_prefetch(KilnPrefetch *prefetch);
void kiln_end_prefetch(KilnPrefetch *prefetch);

/* Gives back the chunk before, which must have had the status KILN_OK. Returns NULL if the stream is stopped. */
const KilnChunk *kiln_next_chunk(KilnPrefetch *prefetch, KilnSide *side);

#endif
