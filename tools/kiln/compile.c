/* kiln compile: a graph to a library and its header, or to the text of one stage. */
#include <string.h>

#include "compiler/files.h"
#include "tools/kiln/command.h"
#include "tools/kiln/graph.h"
#include "tools/kiln/paths.h"

static KilnResult check(const Options *options, KilnDiagnostics *diagnostics)
{
    if (!options->output)
        return kiln_fail(diagnostics, NULL, "expected -o OUTPUT, as in -o libmodel.so");
    KILN_TRY(check_paths(options, diagnostics));
    KilnArena arena = {0};
    KilnCompileOptions compiling = compile_options(options);
    KilnResult result = check_header_path(options, kiln_header_path(&arena, &compiling), diagnostics);
    kiln_arena_release(&arena);
    KILN_TRY(result);
    return check_compiling(options, diagnostics);
}

/* In Make's syntax, which Ninja reads too. */
static void write_escaped(FILE *stream, const char *before, const char *path)
{
    fputs(before, stream);
    for (; *path; path++) {
        if (strchr(" \t#:$", *path))
            fputc(*path == '$' ? '$' : '\\', stream);
        fputc(*path, stream);
    }
}

static KilnResult stage_depfile(KilnStagedFile *file, const Options *options, KilnDiagnostics *diagnostics)
{
    KILN_TRY(kiln_stage_file(file, options->depfile, false, diagnostics));
    write_escaped(file->stream, "", options->output);
    fputc(':', file->stream);
    if (strcmp(options->file, "-") != 0)
        write_escaped(file->stream, " ", options->file);
    KILN_EACH(linked, options->link_files)
        write_escaped(file->stream, " ", *linked);
    fputc('\n', file->stream);
    return kiln_finish_file(file, diagnostics);
}

static KilnResult write_outputs(const Options *options, KilnStagedFile *depfile, KilnArena *arena,
                                KilnDiagnostics *diagnostics)
{
    if (options->depfile)
        KILN_TRY(stage_depfile(depfile, options, diagnostics));
    KilnCompileOptions compiling = compile_options(options);
    KILN_TRY(compile_graph(options, &compiling, arena, diagnostics));
    return options->depfile ? kiln_commit_file(depfile, diagnostics) : KILN_DONE;
}

static KilnResult compile(const Options *options, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    KilnStagedFile *depfile = KILN_NEW(arena, KilnStagedFile);
    KilnResult result = write_outputs(options, depfile, arena, diagnostics);
    kiln_discard_file(depfile);
    return result;
}

const Command compile_command = {
    .name = "compile",
    .operands = "GRAPH -o OUTPUT",
    .summary = "Compile a graph into a library with a C header",
    .details = "`kiln compile crf.mlir -o libcrf.so` also writes crf.h, which declares crf_main.\n",
    .option_groups = FOR_COMPILE | FOR_GRAPHS,
    .check = check,
    .run = compile,
};
