#include "tools/kiln/program.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>

#include "backends/cpu/target.h"
#include "compiler/interpret.h"
#include "compiler/load.h"
#include "compiler/report/printable.h"
#include "tools/kiln/graph.h"
#include "tools/kiln/paths.h"

bool is_library(const char *path)
{
    if (has_suffix(path, ".so") || has_suffix(path, ".a"))
        return true;
    /* A look at a pipe would take the start of its graph away. */
    struct stat status;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!stream)
        return false;
    char magic[SELFMAG];
    bool is_elf = fread(magic, sizeof magic, 1, stream) == 1 && memcmp(magic, ELFMAG, sizeof magic) == 0;
    fclose(stream);
    return is_elf;
}

KilnResult check_program(const Options *options, KilnDiagnostics *diagnostics)
{
    if (is_library(options->file) && options->interpret)
        return kiln_fail(diagnostics, NULL, "--interpret expects a graph, but %s is a library", options->file);
    KILN_TRY(check_paths(options, diagnostics));
    Options unwritten = *options;
    unwritten.output = NULL;
    return check_compiling(&unwritten, diagnostics);
}

KilnResult find_function(const KilnLibraryInfo *library, const char *path, const char *name,
                         const KilnFunctionInfo **function, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    const char *names = "";
    for (int i = 0; i < library->function_count; i++) {
        *function = library->functions[i];
        if (name ? strcmp((*function)->name, name) == 0
                 : library->function_count == 1 || strcmp((*function)->name, "main") == 0)
            return KILN_DONE;
        names = kiln_format(arena, "%s%s%s", names, i ? ", " : "", kiln_printable(arena, (*function)->name));
    }
    return kiln_fail(diagnostics, NULL, "%s has no function called '%s'; choose one with --entry: %s", path,
                     name ? name : "main", names);
}

static KilnResult compile_and_load(Program *program, const Options *options, KilnArena *arena,
                                   KilnDiagnostics *diagnostics)
{
    KilnCpuTargets targets;
    KILN_TRY(kiln_find_cpu_targets(arena, options->triple, options->cpu, &targets, diagnostics));
    if (!targets.items->is_native)
        return kiln_fail(diagnostics, NULL, "code for %s cannot run here; `kiln compile` makes a library of it",
                         options->triple);
    KilnCompileOptions compiling = compile_options(options);
    compiling.observer = program->observer;
    KilnEntryPoint function = {options->entry, program->module};
    KILN_TRY(kiln_compile_and_load(function, &compiling, &program->library, diagnostics));
    program->function = kiln_library_function(program->library, NULL);
    return KILN_DONE;
}

KilnResult open_program(Program *program, const Options *options, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    if (is_library(options->file)) {
        note_unused_options(options, FOR_GRAPHS, "on a library that is compiled already", diagnostics);
        KILN_TRY(kiln_load_library(options->file, &program->library, diagnostics));
        return find_function(kiln_library_info(program->library), options->file, options->entry, &program->function,
                             arena, diagnostics);
    }
    program->module = kiln_module_create();
    KILN_TRY(read_graph(options, program->module, diagnostics));
    if (!options->interpret)
        return compile_and_load(program, options, arena, diagnostics);

    note_unused_options(options, FOR_OPTIMISING | FOR_GENERATING, "with --interpret", diagnostics);
    program->linked = (KilnLibraries){options->link_files.count, options->link_files.items};
    program->function = kiln_interpreted_function(program->module, &program->linked, diagnostics);
    return KILN_DONE;
}

void close_program(Program *program)
{
    kiln_library_close(program->library);
    if (program->module)
        kiln_module_destroy(program->module);
}
