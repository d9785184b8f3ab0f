/* Work runs as late as the rules allow: when the host waits for it, or for something that must follow it. So a missing
 * synchronisation gives a wrong result every time. */
#include "driver/driver.h"

#include <stdlib.h>

/* A device's queue is finite too. */
enum { LONGEST_QUEUE = 4096 };
enum { LEGACY_HANDLE = 1, PER_THREAD_HANDLE = 2 };

void drop_work(Work *work)
{
    if (work->references-- > 1)
        return;
    if (work->release)
        work->release(work);
    free(work);
}

bool is_pending(const Stream *stream, uint64_t serial)
{
    return stream->done < stream->queue.count && stream->queue.items[stream->done].serial <= serial;
}

/* The legacy stream and the blocking ones wait for each other. */
static void run_implied_work(const Stream *stream, uint64_t serial)
{
    const Context *context = stream->object.context;
    if (stream->is_blocking)
        run_until(context->streams.items[0], serial);
    for (size_t index = 1; stream == context->streams.items[0] && index < context->streams.count; index++)
        if (context->streams.items[index]->is_blocking)
            run_until(context->streams.items[index], serial);
}

void run_until(Stream *stream, uint64_t serial)
{
    Context *context = stream->object.context;
    while (is_pending(stream, serial)) {
        run_implied_work(stream, stream->queue.items[stream->done].serial - 1);
        Queued queued = stream->queue.items[stream->done++];
        if (stream->done == stream->queue.count)
            stream->done = stream->queue.count = 0;
        if (!context->fault)
            context->fault = queued.work->run(queued.work, context, queued.is_replayed);
        drop_work(queued.work);
    }
}

/* The newest streams go first, since programs tend to count on the opposite. */
void finish_context(Context *context)
{
    for (size_t index = context->streams.count; index > 0; index--)
        run_until(context->streams.items[index - 1], UINT64_MAX);
}

CUresult wait_for_stream(Stream *stream, uint64_t serial)
{
    counts.synchronisations++;
    run_until(stream, serial);
    return stream->object.context->fault;
}

CUresult wait_for_context(Context *context)
{
    counts.synchronisations++;
    finish_context(context);
    return context->fault;
}

uint64_t enqueue(Stream *stream, Work *work, bool is_replayed)
{
    static uint64_t last_serial;
    work->references++;
    counts.launches += work->is_launch;
    if (stream->queue.count >= LONGEST_QUEUE)
        run_until(stream, UINT64_MAX);
    APPEND(stream->queue, (Queued){work, ++last_serial, is_replayed});
    return last_serial;
}

CUresult submit(Stream *stream, Work *work)
{
    if (!stream->capture) {
        enqueue(stream, work, false);
        return CUDA_SUCCESS;
    }
    work->references++;
    APPEND(stream->capture->nodes, work);
    return stream->capture->is_invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

static void release_stream(Object *object)
{
    Stream *stream = (Stream *)object;
    Context *context = object->context;
    run_until(stream, UINT64_MAX);
    free(stream->queue.items);
    size_t index = 0;
    while (context->streams.items[index] != stream)
        index++;
    context->streams.items[index] = context->streams.items[--context->streams.count];
}

static const ObjectKind stream_kind = {"stream", sizeof(Stream), release_stream, true};
static const ObjectKind default_stream_kind = {"default stream", sizeof(Stream), release_stream, false};

static Stream *add_stream(const ObjectKind *kind, Context *context, bool is_blocking)
{
    Stream *stream = create_object(kind, context);
    stream->is_blocking = is_blocking;
    APPEND(context->streams, stream);
    return stream;
}

void add_legacy_stream(Context *context)
{
    add_stream(&default_stream_kind, context, false);
}

static Stream *stream_of_thread(Context *context)
{
    for (size_t index = 0; index < context->streams.count; index++) {
        Stream *stream = context->streams.items[index];
        if (stream->is_per_thread && pthread_equal(stream->thread, pthread_self()))
            return stream;
    }
    Stream *stream = add_stream(&default_stream_kind, context, true);
    stream->is_per_thread = true;
    stream->thread = pthread_self();
    return stream;
}

CUresult identify_stream(Stream **stream)
{
    uintptr_t handle = (uintptr_t)*stream;
    if (handle > PER_THREAD_HANDLE)
        return check_own_object(*stream, &stream_kind);
    *stream = handle <= LEGACY_HANDLE ? current_context()->streams.items[0] : stream_of_thread(current_context());
    return CUDA_SUCCESS;
}

CUresult find_stream(Stream **stream)
{
    TRY(identify_stream(stream));
    Graph *capture = capture_behind(*stream);
    return capture ? spoil_capture(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) : CUDA_SUCCESS;
}

CUresult cuStreamCreate(Stream **stream, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags > STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    *stream = add_stream(&stream_kind, current_context(), flags != STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(Stream *stream)
{
    ENTER(NEEDS_DRIVER);
    return destroy_object((uintptr_t)stream > PER_THREAD_HANDLE ? stream : NULL, &stream_kind);
}

CUresult cuStreamSynchronize(Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    TRY(find_stream(&stream));
    TRY(check_not_captured(stream));
    if (stream == current_context()->streams.items[0])
        run_implied_work(stream, UINT64_MAX);
    return wait_for_stream(stream, UINT64_MAX);
}
