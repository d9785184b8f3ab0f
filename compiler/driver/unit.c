#include "compiler/driver/unit.h"

#include "backends/cpu/generate.h"
#include "compiler/library/describe.h"

KilnPipeline kiln_graph_pipeline(KilnCompilation *c)
{
    return (KilnPipeline){.diagnostics = c->diagnostics,
                          .disabled_count = c->options->disabled_count,
                          .disabled = c->options->disabled_passes,
                          .observe = kiln_show_pass,
                          .context = &c->audience,
                          .for_gpu = c->options->device == KILN_DEVICE_CUDA,
                          .weights = c->weights};
}

KilnResult kiln_generate_unit(KilnCompilation *c, KilnUnit *unit)
{
    KilnPipeline pipeline = kiln_graph_pipeline(c);
    KilnKernelObserver observer = {kiln_show_kernels, &c->audience};
    if (pipeline.for_gpu)
        KILN_TRY(kiln_generate_cuda(&pipeline, &observer, unit->module, c->mlir_context, &unit->mlir, &unit->device,
                                    &unit->program));
    else
        KILN_TRY(kiln_generate_cpu(&pipeline, &observer, unit->module, unit->target, c->mlir_context, &unit->mlir,
                                   &unit->program));
    KILN_TRY(kiln_show_work(&c->audience, "kernels to MLIR"));
    KILN_TRY(kiln_show_stage(&c->audience, (KilnStage){KILN_STAGE_PLAN, "memory", .program = unit->program}));
    return kiln_show_stage(&c->audience,
                           (KilnStage){KILN_STAGE_MLIR, "program", .program = unit->program, .mlir = unit->mlir});
}

KilnEntry *kiln_describe_unit(KilnCompilation *c, const KilnUnit *unit)
{
    const KilnMemoryPlan *plan = kiln_memory_plan(unit->program);
    KilnEntry *entry = kiln_describe_function(&c->image, unit->module, unit->name, unit->views, plan);
    kiln_image_name(&c->image, (void *)&entry->program, unit->symbol);
    kiln_image_point(&c->image, (void *)&entry->cpu, kiln_image_text(&c->image, unit->target->cpu));
    entry->features = unit->target->required_features;
    if (unit->device_code.ptx)
        kiln_describe_device_code(&c->image, &unit->device, &unit->device_code,
                                  plan->reads_weights ? c->weights->bytes : 0, entry);
    return entry;
}
