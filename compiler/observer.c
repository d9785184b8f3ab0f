#include "compiler/observer.h"

#include <stdlib.h>

#include "backends/llvm/lower.h"
#include "ir/clock.h"
#include "ir/text.h"

bool kiln_audience_sees(const KilnAudience *audience, KilnStageKind kind)
{
    KILN_EACH(observer, audience->observers)
        if (observer->sees & 1U << kind)
            return true;
    return false;
}

bool kiln_audience_needs(const KilnAudience *audience, KilnStageKind kind)
{
    KILN_EACH(observer, audience->observers)
        if (observer->needs >= kind)
            return true;
    return false;
}

bool kiln_audience_wants_lines(const KilnAudience *audience)
{
    KILN_EACH(observer, audience->observers)
        if (observer->wants_lines)
            return true;
    return false;
}

KilnResult kiln_show_stage(KilnAudience *audience, KilnStage stage)
{
    stage.function = audience->subject.function;
    stage.label = audience->subject.label;
    stage.target = audience->subject.target;
    stage.module = audience->subject.module;
    KILN_EACH(observer, audience->observers)
        if (observer->sees & 1U << stage.kind)
            KILN_TRY(observer->observe(observer->context, &stage));
    audience->resumed = kiln_seconds();
    return KILN_DONE;
}

KilnResult kiln_show_work(KilnAudience *audience, const char *name)
{
    return kiln_show_stage(audience,
                           (KilnStage){KILN_STAGE_WORK, name, kiln_seconds() - audience->resumed, .changed = true});
}

KilnResult kiln_dismiss_audience(const KilnAudience *audience)
{
    KILN_EACH(observer, audience->observers)
        if (observer->finish)
            KILN_TRY(observer->finish(observer->context));
    return KILN_DONE;
}

KilnResult kiln_show_pass(void *audience, const char *pass, const KilnModule *module, bool changed, double seconds)
{
    (void)module;
    return kiln_show_stage(audience, (KilnStage){KILN_STAGE_GRAPH, pass, seconds, .changed = changed});
}

KilnResult kiln_show_kernels(void *audience, const char *stage, const KilnProgram *program, double seconds)
{
    return kiln_show_stage(audience, (KilnStage){KILN_STAGE_KERNELS, stage, seconds, true, .program = program});
}

void kiln_print_stage(FILE *stream, const KilnStage *stage)
{
    switch (stage->kind) {
    case KILN_STAGE_GRAPH:
    case KILN_STAGE_OPTIMISED:
    case KILN_STAGE_VIEWS:
        kiln_print_module(stream, stage->module);
        break;
    case KILN_STAGE_KERNELS:
        kiln_print_program(stream, stage->program);
        break;
    case KILN_STAGE_PLAN:
        kiln_print_memory_plan(stream, stage->program);
        break;
    case KILN_STAGE_MLIR:
        kiln_print_mlir(stream, stage->mlir);
        break;
    case KILN_STAGE_PTX:
    case KILN_STAGE_LLVM:
    case KILN_STAGE_ASSEMBLY:
        fwrite(stage->text, 1, stage->text_size, stream);
        break;
    case KILN_STAGE_LIBRARY:
    case KILN_STAGE_WORK:
        break;
    }
}

char *kiln_stage_text(const KilnStage *stage, size_t *size)
{
    char *text = NULL;
    FILE *stream = open_memstream(&text, size);
    if (!stream)
        return NULL;
    kiln_print_stage(stream, stage);
    bool failed = ferror(stream);
    if (fclose(stream) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}
