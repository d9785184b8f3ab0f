/* The whole pipeline: `run_stages` lists it. */
#include "compiler/compile.h"

#include <llvm-c/ErrorHandling.h>
#include <unistd.h>

#include "backends/llvm/lower.h"
#include "compiler/driver/code.h"
#include "compiler/driver/device_code.h"
#include "compiler/driver/observers.h"
#include "compiler/driver/settings.h"
#include "compiler/driver/sharing.h"
#include "compiler/library/describe.h"
#include "compiler/library/header.h"
#include "ir/clock.h"

typedef struct Driver {
    KilnCompilation c;
    KilnSettings settings;
    KilnStagedFile output, header;
    KilnEntryPoints functions;
    /* What each stage leaves for the next. There is a unit for each processor of each function in turn. */
    KilnViews *views;
    KILN_LIST(KilnUnit) units;
    const KilnLibraryInfo *library;
    KilnExports exports;
    KilnParts *code;
} Driver;

/* Tells observers whose stages follow. Without a target they are the function's, and without that the library's. */
static void turn_to(Driver *d, const char *function, const KilnModule *module, const KilnCpuTarget *target)
{
    KilnArena *arena = &d->c.arena;
    const char *label = function && d->functions.count > 1 ? kiln_identifier(arena, function) : "";
    if (target && d->settings.targets.count > 1)
        label = kiln_format(arena, "%s%s%s", label, *label ? "-" : "", target->cpu);
    d->c.audience.subject = (KilnStage){.function = function, .label = label, .target = target, .module = module};
}

static bool reaches(const Driver *d, KilnStageKind kind)
{
    return d->settings.header || kiln_audience_needs(&d->c.audience, kind);
}

static KilnResult make_views(Driver *d, const KilnEntryPoint *function, KilnViews *views)
{
    const KilnCompileOptions *options = d->c.options;
    KilnPass pass = {function->module, d->c.diagnostics, .scratch = &d->c.arena};
    *views = kiln_no_views(function->module);
    for (int i = 0; i < options->strided_count; i++) {
        int argument = kiln_argument_named(function, options->strided_arguments[i]);
        if (argument != KILN_NONE)
            KILN_TRY(kiln_accept_strides(&pass, views, argument, KILN_MAX_STRIDED_SPAN));
    }
    if (d->settings.finds_views)
        KILN_TRY(kiln_find_result_views(&pass, views));
    double seconds = kiln_seconds() - d->c.audience.resumed;
    return kiln_show_stage(&d->c.audience,
                           (KilnStage){KILN_STAGE_VIEWS, KILN_VIEWS_STAGE, seconds, .changed = pass.changed});
}

static KilnResult optimise_functions(Driver *d)
{
    KilnPipeline pipeline = kiln_graph_pipeline(&d->c);
    d->views = KILN_ARRAY(&d->c.arena, KilnViews, d->functions.count);
    kiln_mark_shared_constants(d->functions);
    for (int i = 0; i < d->functions.count; i++) {
        const KilnEntryPoint *function = &d->functions.items[i];
        turn_to(d, kiln_entry_name(function), function->module, NULL);
        KILN_TRY(kiln_show_stage(&d->c.audience, (KilnStage){KILN_STAGE_GRAPH, "input", .changed = true}));
        KILN_TRY(kiln_optimise(&pipeline, function->module));
        KILN_TRY(kiln_show_stage(&d->c.audience, (KilnStage){KILN_STAGE_OPTIMISED, .name = "optimised"}));
        if (reaches(d, KILN_STAGE_VIEWS))
            KILN_TRY(make_views(d, function, &d->views[i]));
    }
    return KILN_DONE;
}

static void list_units(Driver *d)
{
    for (int i = 0; i < d->functions.count; i++) {
        const KilnEntryPoint *function = &d->functions.items[i];
        KILN_EACH(target, d->settings.targets) {
            const char *symbol = kiln_program_symbol(&d->c.arena, d->units.count);
            KILN_PUSH(&d->c.arena, &d->units,
                      (KilnUnit){kiln_entry_name(function), function->module, &d->views[i], target, .symbol = symbol});
        }
    }
}

static KilnResult generate_units(Driver *d)
{
    /* A dot's usual register tile is an eighth of the registers wide. */
    const KilnCpuTarget *best = d->settings.targets.items;
    int panel_bytes = d->c.options->device == KILN_DEVICE_CPU ? best->vector_bytes * best->vector_registers / 8 : 0;
    KILN_TRY(kiln_settle_shared_constants(d->functions, panel_bytes, d->c.diagnostics));
    list_units(d);
    d->c.mlir_context = kiln_create_mlir_context(d->c.diagnostics);
    d->c.weights = kiln_create_weights(&d->c.arena);
    KILN_EACH(unit, d->units) {
        turn_to(d, unit->name, unit->module, unit->target);
        KILN_TRY(kiln_generate_unit(&d->c, unit));
    }
    return KILN_DONE;
}

static KilnResult compile_device_code(Driver *d)
{
    KILN_TRY(kiln_find_cuda_toolkit(&d->c.arena, &d->settings.gpu, d->c.diagnostics));
    KILN_EACH(unit, d->units) {
        turn_to(d, unit->name, unit->module, unit->target);
        KILN_TRY(kiln_compile_device_code(&d->c, unit, &d->settings.gpu, d->settings.header && d->settings.runs_ptxas));
    }
    return KILN_DONE;
}

static KilnResult describe_library(Driver *d)
{
    KilnCompilation *c = &d->c;
    int target_count = d->settings.targets.count;
    c->image = kiln_image(&c->arena);
    KilnVariant *variants =
        kiln_describe_library(&c->image, d->settings.name, c->options->device, d->settings.targets, d->functions.count);
    for (int i = 0; i < d->units.count; i++) {
        void *slot = (void *)&variants[i % target_count].info.functions[i / target_count];
        kiln_image_point(&c->image, slot, kiln_describe_unit(c, &d->units.items[i]));
        if (d->units.items[i].module->exprs.overflowed)
            return kiln_fail(c->diagnostics, NULL, "the graph's sizes are too large or too intricate to compute with");
    }
    d->library = &variants->info;
    return kiln_list_exports(&c->arena, d->library, &d->exports, c->diagnostics);
}

static KilnResult compile_units(Driver *d)
{
    int target_count = d->settings.targets.count;
    d->code = KILN_ARRAY(&d->c.arena, KilnParts, d->units.count);
    for (int i = 0; i < d->units.count; i++) {
        const KilnUnit *unit = &d->units.items[i];
        turn_to(d, unit->name, unit->module, unit->target);
        KilnCodeRequest request = {.number = i,
                                   .exports = d->exports,
                                   .exported_function = i % target_count == 0 ? i / target_count : KILN_NONE,
                                   .wants_object = d->settings.header};
        KILN_TRY(kiln_compile_unit(&d->c, unit, &request, &d->code[i]));
    }
    turn_to(d, NULL, NULL, NULL);
    return kiln_show_stage(&d->c.audience, (KilnStage){KILN_STAGE_LIBRARY, "library", .library = d->library});
}

static KilnResult link_library(Driver *d)
{
    KilnFlatImage description = kiln_flatten_image(&d->c.image);
    KilnLink link = {.kind = d->settings.kind,
                     .name = d->settings.name,
                     .target = d->settings.targets.items,
                     .unit_count = d->units.count,
                     .code = d->code,
                     .weights = d->c.weights,
                     .description = &description,
                     .exports = d->exports,
                     .file_count = d->c.options->link_count,
                     .files = d->c.options->link_files};
    kiln_write_header(d->header.stream, d->library, d->exports);
    KILN_TRY(kiln_link(&link, d->output.stream, d->c.diagnostics));
    return kiln_show_work(&d->c.audience, "link");
}

static KilnResult run_stages(Driver *d)
{
    KILN_TRY(optimise_functions(d));
    if (!reaches(d, KILN_STAGE_KERNELS))
        return KILN_DONE;
    KILN_TRY(generate_units(d));
    if (d->c.options->device == KILN_DEVICE_CUDA && reaches(d, KILN_STAGE_PTX))
        KILN_TRY(compile_device_code(d));
    if (!reaches(d, KILN_STAGE_LLVM))
        return KILN_DONE;
    KILN_TRY(describe_library(d));
    KILN_TRY(compile_units(d));
    return d->settings.header ? link_library(d) : KILN_DONE;
}

static KilnResult check_strided(const Driver *d, const char *name)
{
    KILN_EACH(function, d->functions)
        if (kiln_argument_named(function, name) != KILN_NONE)
            return KILN_DONE;
    return kiln_fail(d->c.diagnostics, NULL, "--strided expected one of the graph's arguments, found '%s'", name);
}

static KilnResult check_options(Driver *d)
{
    return kiln_settle_options(&d->c.arena, d->c.options, d->functions.count, &d->settings, d->c.diagnostics);
}

/* Files are staged before any work, so that a missing folder is reported at once. */
static KilnResult compile(Driver *d)
{
    const KilnCompileOptions *options = d->c.options;
    KilnDiagnostics *diagnostics = d->c.diagnostics;
    KILN_TRY(check_options(d));
    for (int i = 0; i < options->strided_count; i++)
        KILN_TRY(check_strided(d, options->strided_arguments[i]));
    bool is_executable = d->settings.header && d->settings.kind == KILN_SHARED_LIBRARY;
    if (options->output)
        KILN_TRY(kiln_stage_file(&d->output, options->output, is_executable, diagnostics));
    if (d->settings.header)
        KILN_TRY(kiln_stage_file(&d->header, d->settings.header, false, diagnostics));
    KILN_TRY(kiln_choose_observers(&d->c.arena, options, d->output.stream, &d->c.audience, diagnostics));

    KILN_TRY(run_stages(d));

    KILN_TRY(kiln_dismiss_audience(&d->c.audience));
    KILN_TRY(kiln_finish_file(&d->output, diagnostics));
    KILN_TRY(kiln_commit_file(&d->header, diagnostics));
    return kiln_commit_file(&d->output, diagnostics);
}

static void release(Driver *d)
{
    kiln_discard_file(&d->output);
    kiln_discard_file(&d->header);
    for (int i = 0; i < d->units.count; i++) {
        if (d->code)
            kiln_release_parts(&d->code[i]);
        if (!mlirModuleIsNull(d->units.items[i].mlir))
            mlirModuleDestroy(d->units.items[i].mlir);
    }
    if (!mlirContextIsNull(d->c.mlir_context))
        mlirContextDestroy(d->c.mlir_context);
    kiln_arena_release(&d->c.arena);
}

/* LLVM cannot go on after such an error, and would abort if this returned. */
static void end_after_llvm_error(const char *reason)
{
    fprintf(stderr, "kiln: error: internal: LLVM failed: %s\n", reason);
    kiln_remove_temporary_files();
    _exit(1);
}

KilnResult kiln_check_compile_options(const KilnCompileOptions *options, int function_count,
                                      KilnDiagnostics *diagnostics)
{
    Driver d = {.c = {.options = options, .diagnostics = diagnostics}, .functions.count = function_count};
    KilnResult result = check_options(&d);
    release(&d);
    return result;
}

KilnResult kiln_compile_library(KilnEntryPoints functions, const KilnCompileOptions *options,
                                KilnDiagnostics *diagnostics)
{
    Driver d = {.c = {.options = options, .diagnostics = diagnostics}, .functions = functions};
    LLVMInstallFatalErrorHandler(end_after_llvm_error);
    KilnResult result = compile(&d);
    LLVMResetFatalErrorHandler();
    release(&d);
    return result;
}

KilnResult kiln_compile(KilnModule *module, const KilnCompileOptions *options, KilnDiagnostics *diagnostics)
{
    return kiln_compile_library((KilnEntryPoints){&(KilnEntryPoint){NULL, module}, 1, 1}, options, diagnostics);
}
