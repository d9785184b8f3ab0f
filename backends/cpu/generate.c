#include "backends/cpu/generate.h"

#include <string.h>

#include "backends/cpu/schedule/schedule.h"
#include "backends/emit/emitter.h"
#include "ir/clock.h"
#include "passes/kernel/stages.h"

typedef struct Stage {
    const char *name;
    void (*run)(KilnProgram *program); /* NULL for the one stage that needs the target. */
} Stage;

static const Stage stages[] = {
    {"fuse", kiln_lower},
    {"unroll-tiny", kiln_unroll_tiny_leaves}, /* Before merging, so that tiny leaves all have the same axes: none. */
    {"merge", kiln_merge_leaves},
    {"tile", kiln_tile},
    {"merge", kiln_merge_leaves}, /* A tile of one row can leave neighbours with the same axes. */
    {"swap", kiln_swap_carries},  /* After tiling, since threads cannot each swap a part of one buffer. */
    {"schedule", NULL},
    {"outline", kiln_bound_functions},
    {"plan-memory", kiln_plan_memory},
};

const char *const kiln_optional_kernel_stages[] = {"unroll-tiny", "merge", "tile", "swap", "outline", NULL};

static bool is_disabled(const KilnPipeline *pipeline, const char *name)
{
    for (int i = 0; i < pipeline->disabled_count; i++)
        if (!strcmp(pipeline->disabled[i], name))
            return true;
    return false;
}

KilnResult kiln_generate_cpu(const KilnPipeline *pipeline, const KilnKernelObserver *observer, KilnModule *module,
                             const KilnCpuTarget *target, MlirContext context, MlirModule *code,
                             const KilnProgram **result)
{
    KilnProgram *program = kiln_program_create(module);
    for (const Stage *stage = stages; stage < stages + KILN_COUNT_OF(stages); stage++) {
        if (is_disabled(pipeline, stage->name))
            continue;
        double start = kiln_seconds();
        if (stage->run)
            stage->run(program);
        else
            kiln_schedule_for_cpu(program, target);
        if (module->exprs.overflowed || program->too_many_axes)
            return kiln_fail(pipeline->diagnostics, NULL,
                             "the graph's index arithmetic is too large or too involved to compile");
        if (observer && observer->observe)
            KILN_TRY(observer->observe(observer->context, stage->name, program, kiln_seconds() - start));
    }
    *code = kiln_emit_program(program, target->vector_bytes, context);
    *result = program;
    return KILN_DONE;
}
