/* Writes a trace in the JSON form of Chrome's Trace Event Format: complete events, on tracks that have names. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/json.h"
#include "runtime/options.h"
#include "runtime/trace/collected.h"

enum { FORMAT_VERSION = 1, MAX_NESTING = 512 };

/* The viewer groups tracks by process. */
enum { TIMELINE = 1, UNKEPT_SUMS };

typedef struct Writer {
    FILE *stream;
    const KilnTrace *trace;
    int64_t origin, end;
    int process, track; /* Those that events go to. */
} Writer;

static void open_process(Writer *writer, int process, const char *name)
{
    writer->process = process;
    fprintf(writer->stream, "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"%s\"}}",
            process == TIMELINE ? "" : ",", process, name);
}

static void open_track(Writer *writer, const char *thread, const char *part)
{
    char name[128];
    snprintf(name, sizeof name, "%s%s%s", thread, *part ? ": " : "", part);
    fprintf(writer->stream,
            ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":", writer->process,
            ++writer->track);
    kiln_print_json_string(writer->stream, name);
    fputs("}}", writer->stream);
}

static void write_microseconds(FILE *stream, const char *key, int64_t nanoseconds)
{
    fprintf(stream, ",\"%s\":%" PRId64 ".%03d", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

static void write_event(Writer *writer, const KilnProfileRow *row, int64_t begin, int64_t end, int64_t count)
{
    FILE *stream = writer->stream;
    fputs(",\n{\"ph\":\"X\",\"name\":", stream);
    kiln_print_json_string(stream, row->name);
    fputs(",\"cat\":", stream);
    kiln_print_json_string(stream, row->category);
    fprintf(stream, ",\"pid\":%d,\"tid\":%d", writer->process, writer->track);
    write_microseconds(stream, "ts", begin - writer->origin);
    write_microseconds(stream, "dur", end - begin);
    fprintf(stream, ",\"args\":{\"runs\":%" PRId64, count);
    if (row->kernel)
        fprintf(stream, ",\"kernel\":%d", row->kernel);
    fputs("}}", stream);
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_track(const KilnTraceSpan *a, const KilnTraceSpan *b)
{
    return a->row->thread != b->row->thread ? compare(a->row->thread, b->row->thread) : compare(a->lane, b->lane);
}

/* A span comes before those within it. */
static int by_track_and_nesting(const void *left, const void *right)
{
    const KilnTraceSpan *a = left, *b = right;
    if (by_track(a, b))
        return by_track(a, b);
    if (a->begin != b->begin)
        return compare(a->begin, b->begin);
    return a->duration != b->duration ? compare(b->duration, a->duration)
                                      : compare(a->row->sum.depth, b->row->sum.depth);
}

/* Viewers drop a span that sticks out of another, so it is cut to fit. Returns the first span of the next track. */
static const KilnTraceSpan *write_track(Writer *writer, const KilnTraceSpan *first, const KilnTraceSpan *last)
{
    char part[32] = "";
    if (first->lane)
        snprintf(part, sizeof part, first->lane == KILN_DEVICE_LANE ? "CUDA device" : "worker %d", (int)first->lane);
    open_track(writer, first->row->sum.thread, part);
    int64_t ends[MAX_NESTING];
    int depth = 0;
    const KilnTraceSpan *span = first;
    for (; span < last && !by_track(first, span); span++) {
        while (depth && ends[depth - 1] <= span->begin)
            depth--;
        int64_t end = span->begin + span->duration;
        if (depth && end > ends[depth - 1])
            end = ends[depth - 1];
        if (depth < MAX_NESTING)
            ends[depth++] = end;
        write_event(writer, &span->row->sum, span->begin, end, span->count);
        writer->end = end > writer->end ? end : writer->end;
    }
    return span;
}

/* Returns where it ends. */
static int64_t write_unkept(Writer *writer, const KilnTraceRow *row, int64_t begin, int64_t limit)
{
    if (!row->unkept_count)
        return begin;
    int64_t end = row->unkept_nanoseconds < limit - begin ? begin + row->unkept_nanoseconds : limit;
    write_event(writer, &row->sum, begin, end, row->unkept_count);
    for (const KilnTraceRow *child = row->children; child; child = child->sibling)
        begin = write_unkept(writer, child, begin, end);
    return end;
}

static bool share_a_track(const KilnTraceRow *a, const KilnTraceRow *b)
{
    return a->unkept_count && b->unkept_count && a->thread == b->thread &&
           strcmp(a->sum.category, b->sum.category) == 0;
}

/* They follow the spans, on a track for each thread and category, since a call's time includes that of its kernels. */
static void write_unkept_sums(Writer *writer)
{
    const KilnTraceRow *roots = writer->trace->roots;
    for (const KilnTraceRow *first = roots; first; first = first->sibling) {
        const KilnTraceRow *earliest = first->unkept_count ? roots : NULL;
        while (earliest && !share_a_track(earliest, first))
            earliest = earliest->sibling;
        if (earliest != first)
            continue;
        if (writer->process != UNKEPT_SUMS)
            open_process(writer, UNKEPT_SUMS, "the rest of the run, summed");
        open_track(writer, first->sum.thread, first->sum.category);
        int64_t begin = writer->end;
        for (const KilnTraceRow *row = first; row; row = row->sibling)
            if (share_a_track(first, row))
                begin = write_unkept(writer, row, begin, INT64_MAX);
    }
}

void kiln_trace_write(KilnTrace *trace, FILE *stream)
{
    pthread_mutex_lock(&trace->lock);
    qsort(trace->spans, trace->span_count, sizeof *trace->spans, by_track_and_nesting);
    trace->roots = kiln_sort_trace_rows(trace->roots);
    const KilnTraceSpan *last = trace->spans + trace->span_count;
    /* Perfetto takes a track with a process's number for its main thread. */
    Writer writer = {stream, trace, .origin = trace->span_count ? INT64_MAX : 0, .track = UNKEPT_SUMS};
    for (const KilnTraceSpan *span = trace->spans; span < last; span++)
        writer.origin = span->begin < writer.origin ? span->begin : writer.origin;

    fprintf(stream, "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"kiln_trace\":%d,\"lost_events\":%" PRId64 "},\n",
            FORMAT_VERSION, trace->lost_count);
    fputs("\"traceEvents\":[", stream);
    open_process(&writer, TIMELINE, "kiln");
    for (const KilnTraceSpan *span = trace->spans; span < last;)
        span = write_track(&writer, span, last);
    write_unkept_sums(&writer);
    fputs("\n]}\n", stream);
    pthread_mutex_unlock(&trace->lock);
}

static bool write_file(KilnTrace *trace, const char *path)
{
    FILE *stream = fopen(path, "we");
    if (!stream)
        return false;
    kiln_trace_write(trace, stream);
    bool failed = ferror(stream);
    return fclose(stream) == 0 && !failed;
}

int kiln_trace_save(KilnTrace *trace, const char *path, const KilnCallOptions *options)
{
    char temporary[PATH_MAX + 16];
    snprintf(temporary, sizeof temporary, "%s.%d.tmp", path, gettid());
    struct stat old;
    bool replaces = lstat(path, &old) != 0 || S_ISREG(old.st_mode);
    if (replaces ? write_file(trace, temporary) && rename(temporary, path) == 0 : write_file(trace, path))
        return KILN_OK;
    int status = kiln_report(options, KILN_BAD_ARGUMENT, "cannot write %s: %s", path, strerror(errno));
    if (replaces)
        unlink(temporary);
    return status;
}
