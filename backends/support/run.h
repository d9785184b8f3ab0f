/* Where generated code meets the support code that is linked beside it. */
#ifndef KILN_BACKENDS_SUPPORT_RUN_H
#define KILN_BACKENDS_SUPPORT_RUN_H

#include <stdint.h>

#define KILN_WEIGHTS_SYMBOL "kiln_weights"
#define KILN_PROGRAM_SYMBOL "kiln_program"

/* One call of a library. Generated code reads these fields, each a word; the support code keeps more behind them.
 * Outside a library, `KilnRun run = {.worker_count = 1}` serves routines and keeps them on the calling thread. */
typedef struct KilnRun {
    void *const *buffers; /* The entry function's parameters, then all of its results. */
    const int64_t *sizes;
    char *workspace;     /* Aligned to 64 bytes. */
    char *worker_memory; /* The same: one block of the program's `worker_bytes` for each worker. */
    int64_t worker_count;
    const struct KilnTraceSink *trace; /* The caller's, or NULL. */
    const char *failure;               /* The first that a library call or the device reported. */
    const char *device_weights;        /* Where `kiln_weights` lies on the device, in a CUDA library. */
    struct KilnTracer *tracer;         /* Takes the place of `trace` while a program on a CPU is timed. */
} KilnRun;

/* Generated. Returns the run's `failure`. */
const char *kiln_program(KilnRun *run);

/* Does items [begin, end). No two tasks with the same `worker`, which is below `worker_count`, run at once. */
typedef void (*KilnTask)(void *closure, int64_t begin, int64_t end, int64_t worker);

/* Covers [0, count) in ranges of any size and returns when all are done. Never called from within a task.
 * Calls with equal counts tend to give a worker the same items, which keeps them in its cache. */
void kiln_parallel_for(KilnRun *run, KilnTask task, void *closure, int64_t count);

#endif
