#include "backends/cpu/generate.h"

#include "backends/cpu/memory.h"
#include "backends/cpu/schedule/schedule.h"
#include "passes/kernel/marks.h"
#include "passes/kernel/numbering.h"
#include "passes/kernel/stages.h"

static void schedule(KilnProgram *program)
{
    kiln_schedule_for_cpu(program, program->target);
}

static const KilnKernelStage stages[] = {
    {"fuse", kiln_lower},
    {"unroll-tiny", kiln_unroll_tiny_leaves}, /* Before merging, so that tiny leaves all have the same axes: none. */
    {"merge", kiln_merge_leaves},
    {"tile", kiln_tile},
    {"merge", kiln_merge_leaves}, /* A tile of one row can leave neighbours with the same axes. */
    {"swap", kiln_swap_carries},  /* After tiling, since threads cannot each swap a part of one buffer. */
    {"number", kiln_number_kernels},
    {"schedule", schedule},
    {"mark", kiln_mark_sections}, /* Before outlining, which pays no heed to where kernels end. */
    {"outline", kiln_bound_functions},
    {"plan-memory", kiln_plan_memory},
};

static MlirValue call_library(KilnEmitter *e, const KilnStatement *call, MlirValue record)
{
    const char *symbol = call->origin->attributes.library->symbol;
    return kiln_call_external(e, symbol, &e->m.pointer, 1, &record);
}

static const KilnEmitRules rules = {.load = kiln_emit_cpu_load,
                                    .store = kiln_emit_cpu_store,
                                    .function = kiln_call_maths,
                                    .weights = kiln_host_weights,
                                    .copy = kiln_emit_cpu_copy,
                                    .call_library = call_library};

KilnResult kiln_generate_cpu(const KilnPipeline *pipeline, const KilnKernelObserver *observer, KilnModule *module,
                             const KilnCpuTarget *target, MlirContext context, MlirModule *code,
                             const KilnProgram **result)
{
    KilnProgram *program = kiln_program_create(pipeline, module);
    program->target = target;
    KILN_TRY(kiln_run_kernel_stages(pipeline, observer, program, KILN_COUNT_OF(stages), stages));
    *code = kiln_emit_program(&(KilnEmitter){
        .m = kiln_mlir(context), .program = program, .rules = &rules, .vector_bytes = target->vector_bytes});
    *result = program;
    return KILN_DONE;
}
