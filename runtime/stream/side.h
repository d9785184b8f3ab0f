/* A stream has two sides, input and compute, which may be two threads. Each keeps its own clock and its own fault.
 * Throughout this folder, a function that returns false or NULL has left the reason in its side. */
#ifndef KILN_STREAM_SIDE_H
#define KILN_STREAM_SIDE_H

#include <stdatomic.h>

#include "runtime/stream/stream.h"

typedef enum KilnPhase {
    KILN_IDLE,
    KILN_READING,
    KILN_DECODING,
    KILN_WAITING,
    KILN_CALLING,
    KILN_PHASE_COUNT
} KilnPhase;

typedef struct KilnStop {
    atomic_bool requested;
    int event; /* An eventfd, which becomes readable. */
} KilnStop;

typedef struct KilnSide {
    const KilnTraceSink *trace;
    const char *temporary_folder;
    const KilnStop *stop;

    KilnPhase phase;
    int64_t phase_began;
    _Atomic int64_t spent[KILN_PHASE_COUNT]; /* In nanoseconds. The other side reads these. */

    int status;
    char message[1024];
} KilnSide;

/* Accounts for the phase that ends, and returns it. */
KilnPhase kiln_side_enter(KilnSide *side, KilnPhase phase);

/* Both return false. The second puts its text before the message, to say where the fault lies. */
bool kiln_side_fail(KilnSide *side, int status, const char *format, ...) __attribute__((format(printf, 3, 4), cold));
bool kiln_side_blame(KilnSide *side, const char *format, ...) __attribute__((format(printf, 2, 3), cold));
/* Adds to the end of the message. */
void kiln_side_explain(KilnSide *side, const char *format, ...) __attribute__((format(printf, 2, 3), cold));
/* Adds to the names that were found in place of a missing one. They may hold any bytes. */
void kiln_side_mention(KilnSide *side, const unsigned char *name, size_t size);
/* Adds a shape, as in "[2,3]". */
void kiln_side_explain_shape(KilnSide *side, int rank, const int64_t *shape);
/* Fails with errno, as in "cannot `action`: No such file or directory". */
bool kiln_side_fail_to(KilnSide *side, const char *action);
/* Fails if the stream has been stopped. */
bool kiln_side_may_continue(KilnSide *side);

/* Zeroed memory, for free. */
void *kiln_side_alloc(KilnSide *side, size_t count, size_t size);
char *kiln_side_copy_text(KilnSide *side, const char *text);

#endif
