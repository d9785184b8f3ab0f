#include "backends/cuda/generate.h"

#include "backends/cuda/emit/emitter.h"
#include "backends/cuda/schedule/parameters.h"
#include "backends/cuda/schedule/schedule.h"
#include "passes/kernel/numbering.h"
#include "passes/kernel/stages.h"

static void schedule(KilnProgram *program)
{
    kiln_schedule_for_cuda(program);
    kiln_bound_parameters(program);
}

static const KilnKernelStage stages[] = {
    {"fuse", kiln_lower},
    {"unroll-tiny", kiln_unroll_tiny_leaves},
    {"merge", kiln_merge_leaves},
    {"tile", kiln_launch_rows},
    {"merge", kiln_merge_leaves},
    {"small-runs", kiln_launch_small_runs}, /* After the rows, as it would give a single block what many can share. */
    {"size-blocks", kiln_size_blocks},
    {"near-carries", kiln_keep_carries_near},
    {"localise", kiln_localise_temporaries},
    {"number", kiln_number_kernels},
    {"schedule", schedule},
    {"outline", kiln_bound_functions},
    {"plan-memory", kiln_plan_memory},
};

KilnResult kiln_generate_cuda(const KilnPipeline *pipeline, const KilnKernelObserver *observer, KilnModule *module,
                              MlirContext context, MlirModule *code, KilnDeviceModule *device,
                              const KilnProgram **result)
{
    KilnProgram *program = kiln_program_create(pipeline, module);
    KILN_TRY(kiln_run_kernel_stages(pipeline, observer, program, KILN_COUNT_OF(stages), stages));
    mlirContextGetOrLoadDialect(context, mlirStringRefCreateFromCString("gpu"));
    mlirContextGetOrLoadDialect(context, mlirStringRefCreateFromCString("nvvm"));
    KilnCudaEmitter emitter = {{kiln_mlir(context), program, .rules = &kiln_cuda_host_rules}, .device = device};
    emitter.parts.arena = &emitter.common.arena;
    emitter.kernels = kiln_mlir_block(&emitter.common.m, 0, NULL);
    *code = kiln_emit_program(&emitter.common);
    KilnMlir *m = &emitter.common.m;
    m->block = mlirModuleGetBody(*code);
    device->code = kiln_mlir_op(
        m, (KilnMlirOp){"gpu.module", .attributes = {{"sym_name", kiln_mlir_string(m, KILN_LOCAL_PREFIX "kernels")}},
                        .region_count = 1, .regions = &emitter.kernels});
    *result = program;
    return KILN_DONE;
}
