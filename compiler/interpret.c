#include "compiler/interpret.h"

#include "compiler/library/describe.h"

typedef struct Interpreter {
    const KilnModule *module;
    const KilnLibraries *libraries;
    KilnDiagnostics *diagnostics;
    KilnJitter *jitter;
} Interpreter;

static const char *evaluate(KilnRun *run)
{
    const Interpreter *interpreter = ((const KilnCall *)run)->entry->context;
    const KilnModule *module = interpreter->module;
    KilnEvaluation evaluation = {run->sizes, kiln_run_library, (void *)interpreter->libraries, interpreter->diagnostics,
                                 interpreter->jitter};
    KilnResult result = kiln_evaluate(module, &evaluation, (const void *const *)run->buffers,
                                      run->buffers + module->signature.arguments.count);
    return result == KILN_DONE ? NULL : "the evaluation failed";
}

const KilnFunctionInfo *kiln_jittered_function(KilnModule *module, const KilnLibraries *libraries, KilnJitter *jitter,
                                               KilnDiagnostics *diagnostics)
{
    KilnImage image = kiln_image(&module->arena);
    KilnViews views = kiln_no_views(module);
    KilnMemoryPlan plan = {.workspace_bytes = kiln_expr(&module->exprs, 0),
                           .worker_bytes = kiln_expr(&module->exprs, 0)};
    KilnEntry *entry = kiln_describe_function(&image, module, module->entry->name, &views, &plan);
    entry->program = evaluate;
    entry->context =
        KILN_COPY(&module->arena, Interpreter, (&(Interpreter){module, libraries, diagnostics, jitter}), 1);
    return &entry->info;
}

const KilnFunctionInfo *kiln_interpreted_function(KilnModule *module, const KilnLibraries *libraries,
                                                  KilnDiagnostics *diagnostics)
{
    return kiln_jittered_function(module, libraries, NULL, diagnostics);
}
