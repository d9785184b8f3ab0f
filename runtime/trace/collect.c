/* The sink: adds each event to its row, and keeps it as a span while there is room. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/trace/collected.h"

static KilnTracedThread *calling_thread(KilnTrace *trace)
{
    static _Thread_local int id;
    if (!id)
        id = gettid();
    for (int i = 0; i < trace->thread_count; i++)
        if (trace->threads[i].id == id)
            return &trace->threads[i];
    if (trace->thread_count == KILN_MAX_TRACED_THREADS)
        return NULL;
    KilnTracedThread *thread = &trace->threads[trace->thread_count++];
    thread->id = id;
    pthread_getname_np(pthread_self(), thread->name, sizeof thread->name);
    return thread;
}

static KilnTraceRow **bucket_of(KilnTrace *trace, const KilnTraceRow *key)
{
    uint32_t hash = (uint32_t)key->sum.kernel * 31 + (uint32_t)key->thread;
    for (int i = 0; i < KILN_MAX_TRACE_TEXT && key->sum.name[i]; i++)
        hash = hash * 31 + (unsigned char)key->sum.name[i];
    return &trace->buckets[hash % KILN_TRACE_BUCKETS];
}

static bool is_same_row(const KilnTraceRow *a, const KilnTraceRow *b)
{
    return a->parent == b->parent && a->thread == b->thread && a->sum.kernel == b->sum.kernel &&
           a->sum.device == b->sum.device && strncmp(a->sum.name, b->sum.name, KILN_MAX_TRACE_TEXT) == 0 &&
           strncmp(a->sum.category, b->sum.category, KILN_MAX_TRACE_TEXT) == 0;
}

static KilnTraceRow *add_row(KilnTrace *trace, const KilnTraceRow *key, KilnTraceRow **bucket)
{
    size_t name = strnlen(key->sum.name, KILN_MAX_TRACE_TEXT);
    size_t category = strnlen(key->sum.category, KILN_MAX_TRACE_TEXT);
    KilnTraceRow *row = trace->row_count < KILN_MAX_TRACE_ROWS ? calloc(1, sizeof *row + name + category + 2) : NULL;
    if (!row)
        return NULL;
    *row = *key;
    row->sum.name = memcpy(row->texts, key->sum.name, name);
    row->sum.category = memcpy(row->texts + name + 1, key->sum.category, category);
    KilnTraceRow **siblings = row->parent ? &row->parent->children : &trace->roots;
    row->sibling = *siblings;
    row->next_in_bucket = *bucket;
    trace->row_count++;
    return *siblings = *bucket = row;
}

static KilnTraceRow *row_for(KilnTrace *trace, KilnTracedThread *thread, const KilnTraceEvent *event)
{
    KilnTraceRow *parent = thread->latest;
    while (parent && parent->sum.depth >= event->depth)
        parent = parent->parent;
    KilnTraceRow key = {
        .sum = {event->name ? event->name : "", event->category ? event->category : "", thread->name, event->device,
                event->kernel, .depth = parent ? parent->sum.depth + 1 : 0},
        .parent = parent,
        .thread = (int)(thread - trace->threads),
    };
    KilnTraceRow **bucket = bucket_of(trace, &key), *row = *bucket;
    while (row && !is_same_row(row, &key))
        row = row->next_in_bucket;
    return thread->latest = row ? row : add_row(trace, &key, bucket);
}

static void add_event(KilnTrace *trace, KilnTraceRow *row, const KilnTraceEvent *event)
{
    int64_t duration = event->duration > 0 ? event->duration : 0, count = event->count > 1 ? event->count : 1;
    bool is_kept = trace->span_count < trace->most_spans && (uint32_t)event->worker < KILN_MAX_TRACED_WORKERS;
    unsigned lane = event->device == KILN_DEVICE_CPU ? (unsigned)event->worker : KILN_DEVICE_LANE;
    if (is_kept)
        trace->spans[trace->span_count++] = (KilnTraceSpan){row, event->begin, duration, (uint64_t)count, lane};
    if (event->worker) {
        row->sum.worker_nanoseconds += duration;
        return;
    }
    row->sum.count += count;
    row->sum.nanoseconds += duration;
    if (!is_kept) {
        row->unkept_count += count;
        row->unkept_nanoseconds += duration;
    }
}

static void record(void *context, const KilnTraceEvent *reported)
{
    KilnTrace *trace = context;
    KilnTraceEvent event = {0}; /* The reporter's may be of another release. */
    memcpy(&event, reported, reported->struct_size < sizeof event ? reported->struct_size : sizeof event);
    pthread_mutex_lock(&trace->lock);
    KilnTracedThread *thread = calling_thread(trace);
    KilnTraceRow *row = thread ? row_for(trace, thread, &event) : NULL;
    if (row)
        add_event(trace, row, &event);
    else
        trace->lost_count++;
    pthread_mutex_unlock(&trace->lock);
}

KilnTrace *kiln_trace_create(size_t most_events)
{
    KilnTrace *trace = calloc(1, sizeof *trace);
    KilnTraceSpan *spans = calloc(most_events ? most_events : 1, sizeof *spans); /* Untouched pages cost nothing. */
    if (!trace || !spans) {
        free(trace);
        free(spans);
        return NULL;
    }
    trace->sink = (KilnTraceSink){sizeof trace->sink, record, trace};
    trace->spans = spans;
    trace->most_spans = most_events;
    pthread_mutex_init(&trace->lock, NULL);
    return trace;
}

void kiln_trace_destroy(KilnTrace *trace)
{
    if (!trace)
        return;
    for (int i = 0; i < KILN_TRACE_BUCKETS; i++) {
        for (KilnTraceRow *row = trace->buckets[i], *next; row; row = next) {
            next = row->next_in_bucket;
            free(row);
        }
    }
    pthread_mutex_destroy(&trace->lock);
    free(trace->spans);
    free(trace);
}

const KilnTraceSink *kiln_trace_sink(KilnTrace *trace)
{
    return &trace->sink;
}

int64_t kiln_trace_begin(const KilnTraceSink *sink)
{
    return sink ? kiln_nanoseconds() : 0;
}

void kiln_trace_end(const KilnTraceSink *sink, const char *name, const char *category, int64_t begin)
{
    if (sink)
        sink->record(sink->context, &(KilnTraceEvent){sizeof(KilnTraceEvent), name, category, begin,
                                                      kiln_nanoseconds() - begin, .count = 1});
}
