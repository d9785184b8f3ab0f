#include "backends/cuda/support/timer.h"

#include <stdlib.h>

#include "runtime/clock.h"

enum { MAX_PENDING = 256 }; /* Then the host waits and reads the events, so that they can serve again. */

typedef struct Pending {
    KilnCudaLabel label;
    CUevent begin, end;
} Pending;

typedef struct Sum {
    struct Sum *next;
    KilnTraceEvent event;
} Sum;

struct KilnCudaTimer {
    KilnCudaSession *session;
    Sum *sums; /* In the order of their first runs. */
    int pending_count;
    Pending pending[MAX_PENDING];
};

KilnCudaTimer *kiln_cuda_start_timer(KilnCudaSession *session)
{
    KilnCudaTimer *timer = kiln_cuda_allocate_host(session, sizeof *timer);
    if (timer)
        timer->session = session;
    return timer;
}

static void add(KilnCudaTimer *timer, KilnCudaLabel label, KilnDevice device, int64_t begin, int64_t duration)
{
    Sum **link = &timer->sums;
    while (*link && ((*link)->event.name != label.name || (*link)->event.kernel != label.kernel))
        link = &(*link)->next;
    if (!*link) {
        *link = kiln_cuda_allocate_host(timer->session, sizeof **link);
        if (!*link)
            return;
        (*link)->event =
            (KilnTraceEvent){sizeof(KilnTraceEvent),         label.name, label.category, begin, .device = device,
                             .kernel = (int32_t)label.kernel};
    }
    (*link)->event.duration += duration;
    (*link)->event.count++;
}

static int64_t nanoseconds_between(KilnCudaTimer *timer, CUevent begin, CUevent end)
{
    float milliseconds = 0;
    KILN_CU(timer->session, cuEventElapsedTime, &milliseconds, begin, end);
    return (int64_t)(1e6 * milliseconds);
}

/* The device has its own clock. The end of the wait for the last event ties that to the host's. */
static void collect(KilnCudaTimer *timer)
{
    if (timer->pending_count == 0)
        return;
    CUevent last = timer->pending[timer->pending_count - 1].end;
    KILN_CU(timer->session, cuEventSynchronize, last);
    int64_t now = kiln_nanoseconds();
    for (const Pending *work = timer->pending; work < timer->pending + timer->pending_count; work++) {
        int64_t begin = now - nanoseconds_between(timer, work->begin, last);
        add(timer, work->label, KILN_DEVICE_CUDA, begin, nanoseconds_between(timer, work->begin, work->end));
    }
    timer->pending_count = 0;
}

void kiln_cuda_issue_timed(KilnCudaTimer *timer, KilnCudaIssue issue, KilnCudaLabel label, const void *operands)
{
    KilnCudaSession *session = timer->session;
    if (timer->pending_count == MAX_PENDING)
        collect(timer);
    Pending *work = &timer->pending[timer->pending_count++];
    work->label = label;
    if (!work->begin) {
        work->begin = kiln_cuda_create_event(session, CU_EVENT_DEFAULT);
        work->end = kiln_cuda_create_event(session, CU_EVENT_DEFAULT);
    }
    KILN_CU(session, cuEventRecord, work->begin, session->stream);
    issue(session, operands, session->stream);
    KILN_CU(session, cuEventRecord, work->end, session->stream);
}

void kiln_cuda_note_host_work(KilnCudaTimer *timer, KilnCudaLabel label, int64_t begin)
{
    add(timer, label, KILN_DEVICE_CPU, begin, kiln_nanoseconds() - begin);
}

void kiln_cuda_finish_timer(KilnCudaTimer *timer, const KilnTraceSink *sink)
{
    collect(timer);
    int64_t end = 0;
    for (Sum *sum = timer->sums, *next; sum; sum = next) {
        next = sum->next;
        if (sum->event.begin < end) /* Sums lie end to end. */
            sum->event.begin = end;
        end = sum->event.begin + sum->event.duration;
        if (kiln_cuda_ok(timer->session))
            sink->record(sink->context, &sum->event);
        free(sum);
    }
    for (int i = 0; i < MAX_PENDING; i++) {
        kiln_cuda_destroy_event(timer->session, timer->pending[i].begin);
        kiln_cuda_destroy_event(timer->session, timer->pending[i].end);
    }
    free(timer);
}
