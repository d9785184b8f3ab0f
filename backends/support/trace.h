/* Times the sections of a call whose caller passed a sink. passes/kernel/marks.h says what a section is. */
#ifndef KILN_BACKENDS_SUPPORT_TRACE_H
#define KILN_BACKENDS_SUPPORT_TRACE_H

#include "backends/support/run.h"

typedef struct KilnTimedSection {
    int32_t kernel;
    int32_t parent, end; /* The section around it or -1, and the first that is not within it. */
    int32_t name;        /* In bytes from the start of the table. */
} KilnTimedSection;

/* The names follow the sections. */
typedef struct KilnSectionTable {
    int32_t count;
    KilnTimedSection sections[];
} KilnSectionTable;

/* Runs `program` with the run's `tracer` set and its `trace` cleared, and then reports to the sink. */
void kiln_trace_program(KilnRun *run, const KilnSectionTable *table, const char *(*program)(KilnRun *run));
/* These need a `tracer`. Within a loop that threads share, sections count from the loop's own. So equal loops remain
 * equal code, which is compiled once. */
void kiln_trace_mark(KilnRun *run, int64_t section);
void kiln_trace_mark_in_task(KilnRun *run, int64_t offset, int64_t worker);

/* The closure of kiln_run_traced_task, a KilnTask that puts a worker's time down to the current section. */
typedef struct KilnTracedTask {
    struct KilnTracer *tracer;
    KilnTask task;
    void *closure;
} KilnTracedTask;

void kiln_run_traced_task(void *traced, int64_t begin, int64_t end, int64_t worker);

#endif
