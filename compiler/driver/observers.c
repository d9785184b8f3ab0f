#include "compiler/driver/observers.h"

#include "compiler/report/dot.h"
#include "compiler/report/dump.h"
#include "compiler/report/page.h"

static KilnObserver observer_of(KilnStageKind kind, KilnResult (*observe)(void *, const KilnStage *), void *context)
{
    return (KilnObserver){.observe = observe, .context = context, .sees = 1U << kind, .needs = kind};
}

static KilnResult print_text(void *stream, const KilnStage *stage)
{
    if (*stage->label)
        fprintf(stream, "%s ----- %s\n", stage->kind == KILN_STAGE_LLVM ? ";" : "//", stage->label);
    kiln_print_stage(stream, stage);
    return KILN_DONE;
}

static KilnResult draw(void *stream, const KilnStage *stage)
{
    kiln_write_dot(stream, stage->function, stage->program);
    return KILN_DONE;
}

KilnResult kiln_choose_observers(KilnArena *arena, const KilnCompileOptions *options, FILE *output,
                                 KilnAudience *audience, KilnDiagnostics *diagnostics)
{
    static const KilnStageKind texts[] = {[KILN_EMIT_IR] = KILN_STAGE_OPTIMISED,
                                          [KILN_EMIT_MLIR] = KILN_STAGE_MLIR,
                                          [KILN_EMIT_LLVM] = KILN_STAGE_LLVM,
                                          [KILN_EMIT_ASM] = KILN_STAGE_ASSEMBLY,
                                          [KILN_EMIT_PTX] = KILN_STAGE_PTX};
    if (options->dump_folder) {
        KilnObserver dump;
        KILN_TRY(kiln_dump_observer(arena, options->dump_folder, &dump, diagnostics));
        KILN_PUSH(arena, &audience->observers, dump);
    }
    if (options->observer)
        KILN_PUSH(arena, &audience->observers, *options->observer);
    if (!output || options->emit == KILN_EMIT_LIBRARY)
        return KILN_DONE;
    if (options->emit == KILN_EMIT_HTML)
        KILN_PUSH(arena, &audience->observers, kiln_page_observer(arena, output, diagnostics));
    else if (options->emit == KILN_EMIT_DOT)
        KILN_PUSH(arena, &audience->observers, observer_of(KILN_STAGE_PLAN, draw, output));
    else
        KILN_PUSH(arena, &audience->observers, observer_of(texts[options->emit], print_text, output));
    return KILN_DONE;
}
