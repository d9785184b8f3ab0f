/* An event is a place in a stream, or in a capture. */
#include "driver/driver.h"

#include <time.h>

/* So that a loop that polls an event comes to an end. */
enum { POLLS_UNTIL_DONE = 100 };

struct Event {
    Object object;
    bool has_timing;
    Stream *stream; /* Of the latest record, or NULL. */
    Graph *capture;
    uint64_t serial, records;
    int polls;
    double seconds;
};

static const ObjectKind event_kind = {"event", sizeof(Event), NULL, true};

typedef struct Record {
    Work work;
    Event *event;
    uint64_t number;
} Record;

typedef struct Wait {
    Work work;
    Stream *stream;
    uint64_t serial;
} Wait;

static CUresult run_record(Work *work, Context *context, bool is_replayed)
{
    (void)context, (void)is_replayed;
    const Record *record = (Record *)work;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (record->number == record->event->records)
        record->event->seconds = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
    return CUDA_SUCCESS;
}

static CUresult run_wait(Work *work, Context *context, bool is_replayed)
{
    (void)context, (void)is_replayed;
    run_until(((Wait *)work)->stream, ((Wait *)work)->serial);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(Event **event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    *event = create_object(&event_kind, current_context());
    (*event)->has_timing = !(flags & EVENT_DISABLE_TIMING);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(Event *event)
{
    ENTER(NEEDS_DRIVER);
    return destroy_object(event, &event_kind);
}

CUresult cuEventRecord(Event *event, Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_own_object(event, &event_kind));
    TRY(find_stream(&stream));
    event->stream = stream;
    event->capture = stream->capture;
    event->polls = 0;
    Record record = {{.run = run_record}, event, ++event->records};
    if (!stream->capture)
        event->serial = enqueue(stream, duplicate(&record, sizeof record), false);
    return CUDA_SUCCESS;
}

/* A stream that waits for a captured event joins the capture. A graph replays in the order of capture. */
CUresult cuStreamWaitEvent(Stream *stream, Event *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_object(event, &event_kind));
    TRY(find_stream(&stream));
    if (flags)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!event->stream)
        return CUDA_SUCCESS;
    if (stream->capture && stream->capture != event->capture)
        return spoil_capture(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    if (event->capture && !event->capture->origin)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "the event was last recorded in a capture that has ended");
    stream->capture = event->capture;
    Wait wait = {{.run = run_wait}, event->stream, event->serial};
    return stream->capture ? CUDA_SUCCESS : submit(stream, duplicate(&wait, sizeof wait));
}

static CUresult check_for_host(const Event *event)
{
    TRY(check_object(event, &event_kind));
    if (event->capture)
        return spoil_capture(event->capture, CUDA_ERROR_CAPTURED_EVENT);
    return event->object.context->fault;
}

static bool is_reached(const Event *event)
{
    return !event->stream || !is_pending(event->stream, event->serial);
}

CUresult cuEventQuery(Event *event)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_for_host(event));
    TRY(check_unsafe_call());
    if (!is_reached(event) && ++event->polls == POLLS_UNTIL_DONE)
        run_until(event->stream, event->serial);
    return is_reached(event) ? event->object.context->fault : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(Event *event)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_for_host(event));
    TRY(check_unsafe_call());
    return event->stream ? wait_for_stream(event->stream, event->serial) : CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, Event *start, Event *end)
{
    ENTER(NEEDS_DRIVER);
    TRY(check_for_host(start));
    TRY(check_for_host(end));
    if (!start->has_timing || !end->has_timing || !start->stream || !end->stream)
        return refuse_call(CUDA_ERROR_INVALID_HANDLE, "both events must have been recorded, with timing");
    if (!is_reached(start) || !is_reached(end))
        return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)(1e3 * (end->seconds - start->seconds));
    return CUDA_SUCCESS;
}
