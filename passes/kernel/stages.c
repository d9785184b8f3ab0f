#include "passes/kernel/stages.h"

#include "ir/clock.h"

const char *const kiln_optional_kernel_stages[] = {"unroll-tiny", "merge", "tile",    "small-runs", "near-carries",
                                                   "swap",        "mark",  "outline", NULL};

KilnResult kiln_run_kernel_stages(const KilnPipeline *pipeline, const KilnKernelObserver *observer,
                                  KilnProgram *program, int count, const KilnKernelStage *stages)
{
    for (const KilnKernelStage *stage = stages; stage < stages + count; stage++) {
        if (kiln_is_disabled(pipeline, stage->name))
            continue;
        double start = kiln_seconds();
        stage->run(program);
        if (program->exprs->overflowed || program->too_many_axes)
            return kiln_fail(pipeline->diagnostics, NULL,
                             "the graph's index arithmetic is too large or too involved to compile");
        if (observer && observer->observe)
            KILN_TRY(observer->observe(observer->context, stage->name, program, kiln_seconds() - start));
    }
    return KILN_DONE;
}
