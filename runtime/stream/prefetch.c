#include "runtime/stream/prefetch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

/* Whether the steps have at most one chunk left, apart from the one that is about to be filled. */
static bool is_running_dry(KilnPrefetch *prefetch)
{
    int spare = 0;
    sem_getvalue(&prefetch->empty, &spare);
    return (size_t)spare + 2 >= prefetch->chunk_count;
}

static void *fill_ring(void *context)
{
    KilnPrefetch *prefetch = context;
    pthread_setname_np(pthread_self(), "prefetch");
    int status = KILN_OK;
    for (size_t filled = 0; status == KILN_OK; filled++) {
        bool is_ahead = sem_trywait(&prefetch->empty) != 0;
        if (is_ahead)
            wait_for(&prefetch->empty);
        if (prefetch->reader->side->stop->requested)
            break;
        KilnChunk *chunk = &prefetch->chunks[filled % prefetch->chunk_count];
        kiln_fill_chunk(prefetch->reader, chunk, !is_ahead && is_running_dry(prefetch));
        status = chunk->status;
        sem_post(&prefetch->full);
    }
    return NULL;
}

/* The program's signals go to its own threads. Faults cannot be passed on, and blocked ones would kill it. */
static int start_thread(KilnPrefetch *prefetch)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(&prefetch->thread, NULL, fill_ring, prefetch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

bool kiln_start_prefetch(KilnPrefetch *prefetch, KilnReader *reader, int64_t depth)
{
    size_t count = (size_t)depth + 1;
    KilnChunk *chunks = kiln_side_alloc(reader->side, count, sizeof *chunks);
    if (!chunks)
        return false;
    *prefetch = (KilnPrefetch){.reader = reader, .chunk_count = count, .chunks = chunks};
    sem_init(&prefetch->empty, 0, (unsigned)count);
    sem_init(&prefetch->full, 0, 0);
    prefetch->helping.trace = reader->side->trace;
    if (!kiln_open_decoder(&prefetch->decoder, reader->columns, &prefetch->helping))
        return kiln_side_fail(reader->side, KILN_NO_MEMORY, "%s", prefetch->helping.message);
    /* Where the system has no thread to spare, the stream is only slower. */
    prefetch->has_thread = depth > 0 && start_thread(prefetch) == 0;
    return true;
}

void kiln_wake_prefetch(KilnPrefetch *prefetch)
{
    if (prefetch->has_thread) {
        sem_post(&prefetch->empty);
        sem_post(&prefetch->full);
    }
}

void kiln_end_prefetch(KilnPrefetch *prefetch)
{
    if (!prefetch->chunks)
        return;
    if (prefetch->has_thread)
        pthread_join(prefetch->thread, NULL);
    for (size_t i = 0; i < prefetch->chunk_count; i++)
        kiln_free_chunk(prefetch->reader, &prefetch->chunks[i]);
    free(prefetch->chunks);
    kiln_close_decoder(&prefetch->decoder);
    sem_destroy(&prefetch->empty);
    sem_destroy(&prefetch->full);
}

/* A fault here comes before whatever the reader met later in the chunk. */
static void decode_backlog(KilnPrefetch *prefetch, KilnChunk *chunk)
{
    int64_t decoded;
    kiln_side_enter(&prefetch->helping, KILN_DECODING);
    if (!kiln_decode_backlog(&chunk->backlog, &prefetch->decoder, chunk->buffers, &decoded)) {
        chunk->rows = decoded;
        chunk->status = prefetch->helping.status;
        chunk->witness = &prefetch->helping;
    }
    kiln_side_enter(&prefetch->helping, KILN_IDLE);
}

const KilnChunk *kiln_next_chunk(KilnPrefetch *prefetch, KilnSide *side)
{
    KilnChunk *chunk = prefetch->chunks;
    kiln_side_enter(side, KILN_WAITING);
    if (prefetch->has_thread) {
        if (prefetch->taken > 0)
            sem_post(&prefetch->empty);
        wait_for(&prefetch->full);
        chunk += prefetch->taken++ % prefetch->chunk_count;
    } else {
        kiln_fill_chunk(prefetch->reader, chunk, false);
    }
    kiln_side_enter(side, KILN_IDLE);
    if (!kiln_side_may_continue(side))
        return NULL;
    if (chunk->backlog.count)
        decode_backlog(prefetch, chunk);
    return chunk;
}
