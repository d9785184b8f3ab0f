/* The properties that every random program must have. A failure is explained through the diagnostics. */
#ifndef KILN_TESTS_RANDOM_CHECK_H
#define KILN_TESTS_RANDOM_CHECK_H

#include "compiler/compile.h"
#include "tests/random/program.h"

/* One run of a program: its arguments, and the results that the evaluator gives for it as it was generated. */
typedef struct Run {
    const Program *program;
    const int64_t *sizes;
    void **arguments, **expected;
} Run;

int64_t bytes_in_run(const Run *run, const KilnType *type);
/* Fills the program's `run_count` runs. */
KilnResult prepare_runs(const Program *program, Run *runs, KilnDiagnostics *diagnostics);
KilnResult compare_results(const Run *run, void *const *results, const char *source, KilnDiagnostics *diagnostics);

/* Printing, reading back and optimising the program leaves the evaluator's answers as they were. */
KilnResult check_passes(const Run *runs, bool for_gpu, KilnDiagnostics *diagnostics);
/* Compiled code gives those answers within its buffers, and on a CPU the same bits at any thread count.
 * Optimises the module. */
KilnResult check_compiled(const Run *runs, KilnCompileOptions target, KilnDiagnostics *diagnostics);

#endif
