/* What a trace holds. */
#ifndef KILN_TRACE_COLLECTED_H
#define KILN_TRACE_COLLECTED_H

#include <pthread.h>
#include <stdbool.h>

#include "runtime/trace/trace.h"

enum {
    KILN_MAX_TRACED_THREADS = 1024,
    KILN_MAX_TRACED_WORKERS = 1024, /* Of one thread. Those beyond are only summed. */
    KILN_MAX_TRACE_ROWS = 1 << 17,
    KILN_TRACE_BUCKETS = 1 << 12,
    KILN_MAX_TRACE_TEXT = 1024,
    KILN_DEVICE_LANE = KILN_MAX_TRACED_WORKERS,
};

/* A node in the tree of sums. */
typedef struct KilnTraceRow {
    KilnProfileRow sum;
    int64_t unkept_count, unkept_nanoseconds; /* The part of the thread's own sum that no span holds. */
    struct KilnTraceRow *parent, *children, *sibling, *next_in_bucket;
    int thread;
    char texts[];
} KilnTraceRow;

typedef struct KilnTraceSpan {
    const KilnTraceRow *row;
    int64_t begin, duration;
    uint64_t count : 52;
    uint64_t lane : 12; /* The worker, or KILN_DEVICE_LANE. */
} KilnTraceSpan;

typedef struct KilnTracedThread {
    int id;
    char name[16];
    KilnTraceRow *latest;
} KilnTracedThread;

struct KilnTrace {
    KilnTraceSink sink;
    pthread_mutex_t lock;
    KilnTraceSpan *spans;
    size_t span_count, most_spans;
    int thread_count, row_count;
    int64_t lost_count; /* Events that found no thread or row. */
    KilnTraceRow *roots;
    KilnTraceRow *buckets[KILN_TRACE_BUCKETS];
    KilnTracedThread threads[KILN_MAX_TRACED_THREADS];
};

/* Puts every list of siblings in order, the longest first, and returns the new head. */
KilnTraceRow *kiln_sort_trace_rows(KilnTraceRow *rows);

#endif
