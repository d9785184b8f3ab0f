#include "tools/kiln/graph.h"

#include <string.h>

static KilnResult read_functions(const Options *options, KilnEntryPoints functions, KilnDiagnostics *diagnostics)
{
    KilnReadOptions reading = {
        .shape_count = options->shapes.count,
        .shapes = options->shapes.items,
        .custom_target_count = options->custom_targets.count,
        .custom_targets = options->custom_targets.items,
    };
    return kiln_read_functions(options->file, &reading, functions, diagnostics);
}

KilnResult read_graph(const Options *options, KilnModule *module, KilnDiagnostics *diagnostics)
{
    return read_functions(options, (KilnEntryPoints){&(KilnEntryPoint){options->entry, module}, 1, 1}, diagnostics);
}

KilnCompileOptions compile_options(const Options *options)
{
    return (KilnCompileOptions){
        .output = options->output,
        .name = options->name,
        .emit = options->emit,
        .device = options->device,
        .cpu = options->cpu,
        .triple = options->triple,
        .gpu_arch = options->gpu_arch,
        .dump_folder = options->dump_folder,
        .disabled_count = options->disabled_passes.count,
        .disabled_passes = options->disabled_passes.items,
        .link_count = options->link_files.count,
        .link_files = options->link_files.items,
        .strided_count = options->strided_arguments.count,
        .strided_arguments = options->strided_arguments.items,
    };
}

KilnResult check_compiling(const Options *options, KilnDiagnostics *diagnostics)
{
    KILN_EACH(entry, options->entries)
        for (const char **earlier = options->entries.items; earlier < entry; earlier++)
            if (strcmp(*earlier, *entry) == 0)
                return kiln_fail(diagnostics, NULL, "--entry %s is given twice", *entry);
    KilnCompileOptions compiling = compile_options(options);
    return kiln_check_compile_options(&compiling, options->entries.count, diagnostics);
}

KilnResult compile_graph(const Options *options, const KilnCompileOptions *compiling, KilnArena *arena,
                         KilnDiagnostics *diagnostics)
{
    KilnEntryPoints functions = {0};
    KILN_EACH(entry, options->entries)
        KILN_PUSH(arena, &functions, (KilnEntryPoint){*entry, kiln_module_create()});
    if (!functions.count)
        KILN_PUSH(arena, &functions, (KilnEntryPoint){NULL, kiln_module_create()});
    KilnResult result = read_functions(options, functions, diagnostics);
    if (result == KILN_DONE)
        result = kiln_compile_library(functions, compiling, diagnostics);
    KILN_EACH(function, functions)
        kiln_module_destroy(function->module);
    return result;
}
