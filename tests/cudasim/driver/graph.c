/* Capturing a stream's work, and replaying it. */
#include "driver/driver.h"

#include <stdlib.h>

static LIST(Graph *) captures;
static _Thread_local int thread_mode = CAPTURE_GLOBAL;

static void stop_capturing(Graph *graph)
{
    const Context *context = graph->object.context;
    for (size_t index = 0; index < context->streams.count; index++)
        if (context->streams.items[index]->capture == graph)
            context->streams.items[index]->capture = NULL;
    for (size_t index = 0; index < captures.count; index++)
        if (captures.items[index] == graph)
            captures.items[index] = captures.items[--captures.count];
    graph->origin = NULL;
}

static void release_graph(Object *object)
{
    Graph *graph = (Graph *)object;
    stop_capturing(graph);
    for (size_t index = 0; index < graph->nodes.count; index++)
        drop_work(graph->nodes.items[index]);
    free(graph->nodes.items);
}

static const ObjectKind graph_kind = {"graph", sizeof(Graph), release_graph, true};
static const ObjectKind executable_kind = {"executable graph", sizeof(Graph), release_graph, true};

CUresult spoil_capture(Graph *capture, CUresult result)
{
    const char *text;
    cuGetErrorString(result, &text);
    capture->is_invalidated = true;
    return refuse_call(result, "%s", text);
}

Graph *capture_behind(const Stream *stream)
{
    const Context *context = stream->object.context;
    for (size_t index = 1; stream == context->streams.items[0] && index < context->streams.count; index++)
        if (context->streams.items[index]->is_blocking && context->streams.items[index]->capture)
            return context->streams.items[index]->capture;
    return NULL;
}

CUresult check_not_captured(Stream *stream)
{
    return stream->capture ? spoil_capture(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) : CUDA_SUCCESS;
}

CUresult check_unsafe_call(void)
{
    for (size_t index = 0; thread_mode != CAPTURE_RELAXED && index < captures.count; index++) {
        Graph *capture = captures.items[index];
        if (pthread_equal(capture->thread, pthread_self())
                ? capture->mode != CAPTURE_RELAXED
                : capture->mode == CAPTURE_GLOBAL && thread_mode == CAPTURE_GLOBAL)
            return spoil_capture(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(int *mode)
{
    ENTER(NEEDS_DRIVER);
    int earlier = thread_mode;
    if (*mode < CAPTURE_GLOBAL || *mode > CAPTURE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    thread_mode = *mode;
    *mode = earlier;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(Stream *stream, int *status)
{
    ENTER(NEEDS_CONTEXT);
    TRY(identify_stream(&stream));
    if (capture_behind(stream))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *status = !stream->capture ? 0 : 1 + stream->capture->is_invalidated;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(Stream *stream, int mode)
{
    ENTER(NEEDS_CONTEXT);
    TRY(identify_stream(&stream));
    if (stream == current_context()->streams.items[0])
        return refuse_call(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the legacy stream cannot be captured");
    if (stream->capture)
        return refuse_call(CUDA_ERROR_ILLEGAL_STATE, "the stream is being captured already");
    Graph *graph = stream->capture = create_object(&graph_kind, current_context());
    graph->origin = stream;
    graph->thread = pthread_self();
    graph->mode = mode;
    APPEND(captures, graph);
    return CUDA_SUCCESS;
}

/* A capture ends even where the call is made to fail, as it does when it has been spoilt. */
CUresult cuStreamEndCapture(Stream *stream, Graph **captured)
{
    ADMIT(NEEDS_CONTEXT);
    *captured = NULL;
    if (!current_context() || !current_context()->object.is_live)
        return admission;
    TRY(identify_stream(&stream));
    Graph *graph = stream->capture;
    if (!graph || graph->origin != stream)
        return refuse_call(CUDA_ERROR_ILLEGAL_STATE, "no capture began on this stream");
    if (graph->mode != CAPTURE_RELAXED && !pthread_equal(graph->thread, pthread_self()))
        return spoil_capture(graph, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    stop_capturing(graph);
    if (admission || graph->is_invalidated) {
        destroy_object(graph, &graph_kind);
        return admission ? admission : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    }
    *captured = graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(Graph **executable, Graph *graph, unsigned long long flags)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_own_object(graph, &graph_kind));
    if (flags)
        return CUDA_ERROR_NOT_SUPPORTED;
    *executable = create_object(&executable_kind, current_context());
    for (size_t index = 0; index < graph->nodes.count; index++) {
        graph->nodes.items[index]->references++;
        APPEND((*executable)->nodes, graph->nodes.items[index]);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(Graph *executable, Stream *stream)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_own_object(executable, &executable_kind));
    TRY(find_stream(&stream));
    TRY(check_not_captured(stream));
    counts.graph_launches++;
    for (size_t index = 0; index < executable->nodes.count; index++)
        enqueue(stream, executable->nodes.items[index], true);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(Graph *graph)
{
    ENTER(NEEDS_DRIVER);
    return destroy_object(graph, &graph_kind);
}

CUresult cuGraphExecDestroy(Graph *executable)
{
    ENTER(NEEDS_DRIVER);
    return destroy_object(executable, &executable_kind);
}
