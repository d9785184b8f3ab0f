/* Each worker keeps a tally for each section, and the calling thread reports them all once the program has ended.
 * So a call makes the same number of events however many steps its loops take. */
#include "backends/support/trace.h"

#include <stdlib.h>

#include "runtime/abi.h"
#include "runtime/clock.h"

enum {
    OUTSIDE = -1, /* The parent of the outermost sections. */
    /* A section's first runs are all timed. After that, quick ones are sampled about once in the time of 50 readings
     * of the clock. */
    UNSAMPLED_RUNS = 16,
    MOST_READINGS_APART = 100,
    CACHE_LINE_BYTES = 128,
};

typedef struct Tally {
    int64_t first, began; /* The latter is 0 during a run that is not timed. */
    int64_t runs, next_timed;
    int64_t nanoseconds, covered; /* A timed run stands for the runs skipped before it, too. */
} Tally;

typedef struct Worker {
    int64_t now; /* Read at most once for each mark. */
    int current; /* Its innermost open section. */
    Tally tallies[];
} Worker;

typedef struct KilnTracer {
    const KilnSectionTable *table;
    const KilnTraceSink *sink;
    char *workers;
    size_t worker_bytes;
    int64_t clock_cost;
    int shared; /* The latest section to start outside a task, to which tasks belong. */
} KilnTracer;

static Worker *worker_of(const KilnTracer *tracer, int64_t number)
{
    return (Worker *)(tracer->workers + (size_t)number * tracer->worker_bytes);
}

static int64_t read_clock(Worker *worker)
{
    return worker->now ? worker->now : (worker->now = kiln_nanoseconds());
}

static void open_section(Worker *worker, int section)
{
    Tally *tally = &worker->tallies[section];
    worker->current = section;
    tally->began = tally->runs++ == tally->next_timed ? read_clock(worker) : 0;
}

/* The gaps vary, so that they fall into step with no pattern in the program. */
static int64_t runs_to_skip(const KilnTracer *tracer, const Tally *tally)
{
    int64_t mean = tally->nanoseconds / tally->runs, cost = tracer->clock_cost;
    int64_t most = tally->runs < UNSAMPLED_RUNS ? 0 : MOST_READINGS_APART * cost / (mean + cost);
    return (int64_t)((uint64_t)tally->runs * UINT64_C(0x9E3779B97F4A7C15) >> 40) % (most + 1);
}

static void close_within(const KilnTracer *tracer, Worker *worker, int outer)
{
    worker->now = 0;
    for (; worker->current != outer; worker->current = tracer->table->sections[worker->current].parent) {
        Tally *tally = &worker->tallies[worker->current];
        if (!tally->began)
            continue;
        int64_t taken = read_clock(worker) - tally->began - tracer->clock_cost;
        if (!tally->covered)
            tally->first = tally->began;
        tally->nanoseconds += (taken > 0 ? taken : 1) * (tally->runs - tally->covered);
        tally->covered = tally->runs;
        tally->next_timed = tally->runs + runs_to_skip(tracer, tally);
    }
}

static void start_section(const KilnTracer *tracer, Worker *worker, int section)
{
    close_within(tracer, worker, tracer->table->sections[section].parent);
    open_section(worker, section);
}

void kiln_trace_mark(KilnRun *run, int64_t section)
{
    run->tracer->shared = (int)section;
    start_section(run->tracer, worker_of(run->tracer, 0), (int)section);
}

void kiln_trace_mark_in_task(KilnRun *run, int64_t offset, int64_t worker)
{
    start_section(run->tracer, worker_of(run->tracer, worker), run->tracer->shared + (int)offset);
}

static void open_with_outer(const KilnTracer *tracer, Worker *worker, int section)
{
    if (section == OUTSIDE)
        return;
    open_with_outer(tracer, worker, tracer->table->sections[section].parent);
    open_section(worker, section);
}

/* Worker 0 is in the section already, and stays there while it waits for the others. */
void kiln_run_traced_task(void *traced, int64_t begin, int64_t end, int64_t worker)
{
    const KilnTracedTask *task = traced;
    Worker *own = worker_of(task->tracer, worker);
    own->now = 0;
    if (worker > 0)
        open_with_outer(task->tracer, own, task->tracer->shared);
    task->task(task->closure, begin, end, worker);
    close_within(task->tracer, own, worker > 0 ? OUTSIDE : task->tracer->shared);
}

static int64_t estimate(const Tally *tally)
{
    return tally->covered ? tally->nanoseconds + tally->nanoseconds / tally->covered * (tally->runs - tally->covered)
                          : 0;
}

/* Reports the sections within `outer`, whose own stretch is that of `around`. Each starts as near to its first run as
 * the others leave room for, and estimates that add up to too much shrink to fit. */
static void report_within(const KilnTracer *tracer, int outer, const KilnTraceEvent *around)
{
    const KilnTimedSection *sections = tracer->table->sections;
    const Tally *tallies = worker_of(tracer, around->worker)->tallies;
    int end = outer == OUTSIDE ? tracer->table->count : sections[outer].end;
    int64_t total = 0, cursor = around->begin;
    for (int i = outer + 1; i < end; i = sections[i].end)
        total += estimate(&tallies[i]);
    double scale = total > around->duration ? (double)around->duration / (double)total : 1;
    for (int i = outer + 1; i < end; i = sections[i].end) {
        if (!tallies[i].runs)
            continue;
        int64_t latest = around->begin + around->duration - total;
        int64_t begin = tallies[i].first < latest ? tallies[i].first : latest;
        KilnTraceEvent event = {.struct_size = sizeof event,
                                .name = (const char *)tracer->table + sections[i].name,
                                .category = "kernel",
                                .begin = begin > cursor ? begin : cursor,
                                .duration = (int64_t)((double)estimate(&tallies[i]) * scale),
                                .count = tallies[i].runs,
                                .worker = around->worker,
                                .kernel = sections[i].kernel,
                                .depth = around->depth + 1};
        tracer->sink->record(tracer->sink->context, &event);
        report_within(tracer, i, &event);
        cursor = event.begin + event.duration;
        total -= estimate(&tallies[i]);
    }
}

static int64_t measure_clock(void)
{
    int64_t a = kiln_nanoseconds(), b = kiln_nanoseconds(), c = kiln_nanoseconds();
    int64_t least = b - a < c - b ? b - a : c - b;
    return least > 0 ? least : 1;
}

void kiln_trace_program(KilnRun *run, const KilnSectionTable *table, const char *(*program)(KilnRun *run))
{
    size_t worker_bytes = sizeof(Worker) + (size_t)table->count * sizeof(Tally) + CACHE_LINE_BYTES;
    KilnTracer tracer = {table, run->trace, calloc((size_t)run->worker_count, worker_bytes), worker_bytes,
                         .clock_cost = measure_clock()};
    run->trace = NULL;
    if (!tracer.workers) {
        program(run);
        return;
    }
    for (int64_t i = 0; i < run->worker_count; i++)
        worker_of(&tracer, i)->current = OUTSIDE;
    run->tracer = &tracer;
    kiln_trace_mark(run, 0);
    Worker *caller = worker_of(&tracer, 0);
    KilnTraceEvent call = {.begin = caller->now, .depth = -1};
    program(run);
    close_within(&tracer, caller, OUTSIDE);
    run->tracer = NULL;
    call.duration = caller->now - call.begin;
    for (; call.worker < run->worker_count; call.worker++)
        report_within(&tracer, OUTSIDE, &call);
    free(tracer.workers);
}
