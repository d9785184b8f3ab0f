/* kiln inspect: describes a library, or the library that a graph compiles to. */
#include <stdlib.h>

#include "compiler/observer.h"
#include "tools/kiln/command.h"
#include "tools/kiln/graph.h"
#include "tools/kiln/inspect/inspection.h"
#include "tools/kiln/program.h"

typedef struct Inspector {
    Inspection *inspection;
    KilnArena *arena;
    KILN_LIST(KilnStage) plans;
    FILE *explanation;
} Inspector;

static KilnResult note_plan(void *context, const KilnStage *stage)
{
    Inspector *inspector = context;
    KILN_PUSH(inspector->arena, &inspector->plans, *stage);
    return KILN_DONE;
}

/* Not until all code is made, since counting adds to the expressions that a function's units share. */
static KilnResult summarise(void *context)
{
    const Inspector *inspector = context;
    KilnArena *arena = inspector->arena;
    KILN_EACH(plan, inspector->plans) {
        InspectedUnit unit = {kiln_format(arena, "%s", plan->function), kiln_format(arena, "%s", plan->target->cpu),
                              kiln_summarise_kernels(arena, plan->program)};
        KILN_PUSH(arena, &inspector->inspection->units, unit);
        if (*plan->label)
            fprintf(inspector->explanation, "%s: ", plan->label);
        kiln_explain_program(inspector->explanation, plan->program);
    }
    return KILN_DONE;
}

/* The library is really linked, so that what it is said to need is what it does need. */
static KilnResult compile_and_read(const Options *options, Inspector *inspector, KilnDiagnostics *diagnostics)
{
    KilnTemporaryFolder folder;
    KILN_TRY(kiln_make_temporary_folder(&folder, diagnostics));
    bool lacks_definitions = options->custom_targets.count && !options->link_files.count;
    KilnCompileOptions compiling = compile_options(options);
    compiling.output = kiln_format(inspector->arena, "%s/libgraph.%s", folder.path, lacks_definitions ? "o" : "so");
    compiling.observer = &(KilnObserver){note_plan, summarise, inspector, .sees = 1U << KILN_STAGE_PLAN};
    KilnResult result = compile_graph(options, &compiling, inspector->arena, diagnostics);
    if (result == KILN_DONE)
        result = kiln_read_library_file(compiling.output, inspector->arena, &inspector->inspection->file, diagnostics);
    kiln_remove_temporary_folder(&folder);
    return result;
}

static KilnResult inspect_graph(const Options *options, KilnArena *arena, Inspection *inspection,
                                KilnDiagnostics *diagnostics)
{
    char *text = NULL;
    size_t size;
    Inspector inspector = {inspection, arena, .explanation = open_memstream(&text, &size)};
    if (!inspector.explanation)
        return kiln_fail(diagnostics, NULL, "out of memory");
    KilnResult result = compile_and_read(options, &inspector, diagnostics);
    if (fclose(inspector.explanation) == 0)
        inspection->explanation = kiln_format(arena, "%s", text);
    else if (result == KILN_DONE)
        result = kiln_fail(diagnostics, NULL, "out of memory");
    free(text);
    return result;
}

static KilnResult keep_entries(const Options *options, KilnArena *arena, KilnLibraryFile *file,
                               KilnDiagnostics *diagnostics)
{
    KILN_LIST(const KilnFunctionInfo *) kept = {0};
    KILN_EACH(entry, options->entries) {
        const KilnFunctionInfo *function;
        KILN_TRY(find_function(file->info, options->file, *entry, &function, arena, diagnostics));
        KILN_PUSH(arena, &kept, function);
    }
    KilnLibraryInfo *info = KILN_COPY(arena, KilnLibraryInfo, file->info, 1);
    info->function_count = kept.count;
    info->functions = kept.items;
    file->info = info;
    return KILN_DONE;
}

static KilnResult inspect_library(const Options *options, KilnArena *arena, Inspection *inspection,
                                  KilnDiagnostics *diagnostics)
{
    note_unused_options(options, FOR_GRAPHS, "on a library that is compiled already", diagnostics);
    KILN_TRY(kiln_read_library_file(options->file, arena, &inspection->file, diagnostics));
    return options->entries.count ? keep_entries(options, arena, &inspection->file, diagnostics) : KILN_DONE;
}

static KilnResult inspect(const Options *options, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    Inspection inspection = {0};
    KILN_TRY((is_library(options->file) ? inspect_library : inspect_graph)(options, arena, &inspection, diagnostics));
    (options->json ? print_inspection_as_json : print_inspection)(&inspection, arena);
    return KILN_DONE;
}

const Command inspect_command = {
    .name = "inspect",
    .operands = "GRAPH|LIBRARY [--json]",
    .summary = "Show the signature, workspace, target and needs of a graph or library",
    .details = "A LIBRARY is a .so, .a or .o for any processor, and none of its code is run. For a graph, it also\n"
               "lists each kernel's arithmetic, bytes, vector width and threading, and why any copy is left.\n",
    .option_groups = FOR_INSPECT | FOR_GRAPHS,
    .check = check_program,
    .run = inspect,
};
