#include "compiler/driver/code.h"

#include <llvm-c/Core.h>

#include "backends/llvm/lower.h"

static const KilnStageKind text_stages[] = {[KILN_FORM_LLVM] = KILN_STAGE_LLVM,
                                            [KILN_FORM_ASSEMBLY] = KILN_STAGE_ASSEMBLY};

static const char *symbol_prefix(KilnArena *arena, int number)
{
    return number ? kiln_format(arena, "kiln%d", number) : "kiln";
}

const char *kiln_program_symbol(KilnArena *arena, int number)
{
    return kiln_format(arena, "%s_program", symbol_prefix(arena, number));
}

static KilnResult show_texts(KilnCompilation *c, const KilnUnit *unit, const KilnParts *parts)
{
    for (int i = 0; i < parts->count; i++) {
        const char *name = parts->count > 1 ? kiln_format(&c->arena, "program-part%d", i) : "program";
        for (int form = 0; form < KILN_COUNT_OF(text_stages); form++) {
            LLVMMemoryBufferRef text = parts->code[i].forms[form];
            if (text)
                KILN_TRY(kiln_show_stage(&c->audience, (KilnStage){text_stages[form], name, .program = unit->program,
                                                                   .text = LLVMGetBufferStart(text),
                                                                   .text_size = LLVMGetBufferSize(text)}));
        }
    }
    return KILN_DONE;
}

static KilnResult compile_module(KilnCompilation *c, const KilnUnit *unit, const KilnCodeRequest *request,
                                 LLVMModuleRef module, KilnParts *parts)
{
    kiln_hide_definitions(module, unit->symbol);
    KILN_TRY(kiln_add_exports(module, request->exports, request->exported_function, unit->target, c->diagnostics));
    KILN_TRY(kiln_show_work(&c->audience, "MLIR to LLVM IR"));
    unsigned forms = (unsigned)request->wants_object << KILN_FORM_OBJECT;
    for (int form = 0; form < KILN_COUNT_OF(text_stages); form++)
        forms |= (unsigned)kiln_audience_sees(&c->audience, text_stages[form]) << form;
    if (!forms)
        return KILN_DONE;
    const char *prefix = symbol_prefix(&c->arena, request->number);
    KILN_TRY(kiln_compile_parts(module, unit->target, prefix, forms, parts, c->diagnostics));
    KILN_TRY(kiln_show_work(&c->audience, "LLVM"));
    return show_texts(c, unit, parts);
}

KilnResult kiln_compile_unit(KilnCompilation *c, const KilnUnit *unit, const KilnCodeRequest *request, KilnParts *parts)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module;
    KilnResult result = kiln_lower_mlir(unit->mlir, kiln_audience_wants_lines(&c->audience), context, &module);
    if (result == KILN_DONE)
        result = compile_module(c, unit, request, module, parts);
    LLVMContextDispose(context); /* And its module. */
    return result;
}
