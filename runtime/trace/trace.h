/* Collects what libraries, streams and the program itself report to a KilnTraceSink. It writes a Chrome trace, which
 * Perfetto opens, and sums the events into a profile. Its memory is bounded however long the run.
 *
 * All but kiln_trace_destroy may be called from several threads at once. A thread appears under the name that
 * pthread_setname_np gave it before its first event. */
#ifndef KILN_TRACE_H
#define KILN_TRACE_H

#include <stdio.h>

#include "runtime/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_TRACE_DEFAULT_EVENTS 200000 /* 6.4 MB in memory, and some 25 MB of JSON. */

typedef struct KilnTrace KilnTrace;

/* Keeps the first `most_events` events, and only the sums of later ones. NULL where memory runs out. */
KilnTrace *kiln_trace_create(size_t most_events);
/* No call that reports to it may be under way. NULL is ignored. */
void kiln_trace_destroy(KilnTrace *trace);
/* For KilnCallOptions. It copies the texts of events, so a trace may outlive the libraries that reported to it. */
const KilnTraceSink *kiln_trace_sink(KilnTrace *trace);

/* Report a stretch of the calling thread's own time to any sink, or do nothing where it is NULL. Names should come
 * from a small set: each has a row in the profile. */
int64_t kiln_trace_begin(const KilnTraceSink *sink);
void kiln_trace_end(const KilnTraceSink *sink, const char *name, const char *category, int64_t begin);

/* A failure to write shows in the stream's error flag. */
void kiln_trace_write(KilnTrace *trace, FILE *stream);
/* Replaces a plain file whole or not at all, and writes through a link, a pipe or a device. Returns a KilnStatus, with
 * its reason in the options' message. */
int kiln_trace_save(KilnTrace *trace, const char *path, const KilnCallOptions *options);

/* The sum of one thread's events of one name. */
typedef struct KilnProfileRow {
    const char *name, *category, *thread;
    int32_t device, kernel, depth; /* As in KilnTraceEvent. */
    int64_t count;
    int64_t nanoseconds;
    int64_t worker_nanoseconds; /* What the thread's workers spent on it besides. */
} KilnProfileRow;

/* Calls `visit` with each row, the longest first, and with the rows that are part of one straight after it.
 * `visit` must not use the trace. The texts live as long as the trace. */
void kiln_trace_profile(KilnTrace *trace, void (*visit)(void *context, const KilnProfileRow *row), void *context);

#ifdef __cplusplus
}
#endif

#endif
