/* The whole pipeline: `run_stages` lists it. */
#include "compiler/compile.h"

#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <string.h>
#include <unistd.h>

#include "backends/cpu/generate.h"
#include "backends/llvm/lower.h"
#include "compiler/describe.h"
#include "compiler/dump.h"
#include "compiler/interface.h"
#include "compiler/link.h"
#include "ir/clock.h"
#include "ir/text.h"

#define VIEWS_STAGE "views"

typedef struct Compilation {
    KilnModule *module;
    const KilnCompileOptions *options;
    KilnDiagnostics *diagnostics;
    KilnArena arena;
    KilnDump dump;
    KilnPipeline pipeline;
    KilnCpuTarget target;
    const char *name;
    KilnLibraryKind kind;
    KilnStagedFile output, header;
    /* What each stage leaves for the next. */
    KilnViews views;
    MlirContext mlir_context;
    MlirModule mlir;
    const KilnProgram *program;
    KilnImage image;
    const KilnLibraryInfo *library;
    KilnExport exports[KILN_EXPORT_COUNT];
    LLVMContextRef llvm_context;
    LLVMModuleRef llvm;
    KilnParts parts;
} Compilation;

static void print_module(FILE *stream, const void *module)
{
    kiln_print_module(stream, module);
}

static void print_program(FILE *stream, const void *program)
{
    kiln_print_program(stream, program);
}

static void print_plan(FILE *stream, const void *program)
{
    kiln_print_memory_plan(stream, program);
}

static void print_mlir(FILE *stream, const void *code)
{
    kiln_print_mlir(stream, *(const MlirModule *)code);
}

static void print_buffer(FILE *stream, const void *buffer)
{
    LLVMMemoryBufferRef text = (LLVMMemoryBufferRef)buffer;
    fwrite(LLVMGetBufferStart(text), 1, LLVMGetBufferSize(text), stream);
}

static KilnResult observe_pass(void *dump, const char *pass, const KilnModule *module, bool changed, double seconds)
{
    kiln_dump_time(dump, pass, seconds, changed);
    return changed ? kiln_dump(dump, pass, "kir", print_module, module) : KILN_DONE;
}

static KilnResult observe_kernels(void *dump, const char *stage, const KilnProgram *program, double seconds)
{
    kiln_dump_time(dump, stage, seconds, true);
    return kiln_dump(dump, stage, "kernels", print_program, program);
}

static KilnResult check_disabled(Compilation *c, const char *name)
{
    const KilnPassInfo *pass = kiln_find_pass(name);
    if (pass && pass->required)
        return kiln_fail(c->diagnostics, NULL, "the pass '%s' cannot be disabled: later stages depend on it", name);
    if (pass || strcmp(name, VIEWS_STAGE) == 0)
        return KILN_DONE;
    const char *stages = VIEWS_STAGE;
    for (const char *const *stage = kiln_optional_kernel_stages; *stage; stage++) {
        if (strcmp(name, *stage) == 0)
            return KILN_DONE;
        stages = kiln_format(&c->arena, "%s, %s", stages, *stage);
    }
    return kiln_fail(c->diagnostics, NULL, "expected a pass of `kiln opt --list-passes` or one of %s, found '%s'",
                     stages, name);
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static KilnResult find_kind(Compilation *c)
{
    static const char *const extensions[] = {
        [KILN_SHARED_LIBRARY] = ".so", [KILN_STATIC_LIBRARY] = ".a", [KILN_OBJECT_FILE] = ".o"};
    if (!c->target.is_native)
        return kiln_fail(c->diagnostics, NULL, "kiln cannot link a library for %s: --emit asm or llvm gives its code",
                         c->target.triple);
    const char *extension = strrchr(base_name(c->options->output), '.');
    for (int kind = 0; extension && kind < KILN_COUNT_OF(extensions); kind++) {
        c->kind = (KilnLibraryKind)kind;
        if (strcmp(extension, extensions[kind]) == 0)
            return KILN_DONE;
    }
    return kiln_fail(c->diagnostics, NULL, "expected an output that ends in .so, .a or .o, found '%s'",
                     c->options->output);
}

/* As the user spelled it, which names the header. */
static const char *library_name(Compilation *c)
{
    if (c->options->name && c->options->name[0])
        return c->options->name;
    const char *output = c->options->output;
    const char *stem = output && strcmp(output, "-") != 0 ? base_name(output) : "";
    stem += strncmp(stem, "lib", 3) == 0 && stem[3] != '.' ? 3 : 0;
    const char *dot = strrchr(stem, '.');
    int length = (int)(dot ? (size_t)(dot - stem) : strlen(stem));
    return length ? kiln_format(&c->arena, "%.*s", length, stem) : "graph";
}

/* Before any work, so that a missing folder is reported at once. */
static KilnResult stage_outputs(Compilation *c)
{
    const char *path = c->options->output, *name = library_name(c);
    c->name = kiln_identifier(&c->arena, name);
    if (!path)
        return KILN_DONE;
    if (c->options->emit != KILN_EMIT_LIBRARY)
        return kiln_stage_file(&c->output, path, false, c->diagnostics);
    KILN_TRY(kiln_stage_file(&c->output, path, c->kind == KILN_SHARED_LIBRARY, c->diagnostics));
    const char *header =
        kiln_format(&c->arena, "%.*s%s.h", (int)(base_name(path) - path), path, strchr(name, '/') ? c->name : name);
    return kiln_stage_file(&c->header, header, false, c->diagnostics);
}

static KilnResult check_options(Compilation *c)
{
    for (int i = 0; i < c->options->disabled_count; i++)
        KILN_TRY(check_disabled(c, c->options->disabled_passes[i]));
    KILN_TRY(kiln_find_cpu_target(&c->arena, c->options->triple, c->options->cpu, &c->target, c->diagnostics));
    return c->options->output && c->options->emit == KILN_EMIT_LIBRARY ? find_kind(c) : KILN_DONE;
}

static KilnResult prepare(Compilation *c)
{
    KILN_TRY(check_options(c));
    KILN_TRY(stage_outputs(c));
    KILN_TRY(kiln_begin_dump(&c->dump));
    return kiln_dump(&c->dump, "input", "kir", print_module, c->module);
}

static KilnResult optimise_graph(Compilation *c)
{
    KILN_TRY(kiln_optimise(&c->pipeline, c->module));
    if (c->output.stream && c->options->emit == KILN_EMIT_IR)
        kiln_print_module(c->output.stream, c->module);
    return KILN_DONE;
}

static bool is_named(Compilation *c, int argument, const char *name)
{
    const char *source_name = c->module->signature.arguments.items[argument].name;
    return strcmp(name, kiln_format(&c->arena, "arg%d", argument)) == 0 ||
           (source_name && strcmp(name, source_name) == 0);
}

static KilnResult accept_strides(Compilation *c, KilnPass *pass, const char *name)
{
    for (int i = 0; i < c->module->signature.arguments.count; i++)
        if (is_named(c, i, name))
            return kiln_accept_strides(pass, &c->views, i, KILN_MAX_STRIDED_SPAN);
    return kiln_fail(c->diagnostics, NULL, "--strided expected one of the graph's %d arguments, found '%s'",
                     c->module->signature.arguments.count, name);
}

static KilnResult make_views(Compilation *c)
{
    KilnPass pass = {c->module, c->diagnostics, &c->arena, false};
    c->views = kiln_no_views(c->module);
    for (int i = 0; i < c->options->strided_count; i++)
        KILN_TRY(accept_strides(c, &pass, c->options->strided_arguments[i]));
    bool disabled = false;
    for (int i = 0; i < c->options->disabled_count; i++)
        disabled |= strcmp(c->options->disabled_passes[i], VIEWS_STAGE) == 0;
    if (!disabled)
        KILN_TRY(kiln_find_result_views(&pass, &c->views));
    return pass.changed ? kiln_dump(&c->dump, VIEWS_STAGE, "kir", print_module, c->module) : KILN_DONE;
}

static KilnResult generate_mlir(Compilation *c)
{
    KilnKernelObserver observer = {c->dump.folder ? observe_kernels : NULL, &c->dump};
    c->mlir_context = kiln_create_mlir_context(c->diagnostics);
    KILN_TRY(kiln_generate_cpu(&c->pipeline, &observer, c->module, &c->target, c->mlir_context, &c->mlir, &c->program));
    if (c->options->explanation)
        kiln_explain_program(c->options->explanation, c->program);
    if (c->output.stream && c->options->emit == KILN_EMIT_MLIR)
        kiln_print_mlir(c->output.stream, c->mlir);
    KILN_TRY(kiln_dump(&c->dump, "memory", "plan", print_plan, c->program));
    return kiln_dump(&c->dump, "program", "mlir", print_mlir, &c->mlir);
}

static KilnResult translate(Compilation *c)
{
    c->library = kiln_describe_library(&c->image, c->module, c->name, c->options->entry ? c->options->entry : "main",
                                       &c->views, kiln_memory_plan(c->program), &c->target);
    if (c->module->exprs.overflowed)
        return kiln_fail(c->diagnostics, NULL, "the graph's sizes are too large or too intricate to compute with");
    kiln_list_exports(&c->arena, c->library, c->exports);
    c->llvm_context = LLVMContextCreate();
    KILN_TRY(kiln_lower_mlir(c->mlir, c->llvm_context, &c->llvm));
    return kiln_add_exports(c->llvm, KILN_EXPORT_COUNT, c->exports, &c->target, c->diagnostics);
}

static KilnResult generate_code(Compilation *c)
{
    KilnEmit emit = c->options->emit;
    KilnCodeForm form = emit == KILN_EMIT_LLVM  ? KILN_FORM_LLVM
                        : emit == KILN_EMIT_ASM ? KILN_FORM_ASSEMBLY
                                                : KILN_FORM_OBJECT;
    unsigned dumped = c->dump.folder ? 1U << KILN_FORM_LLVM | 1U << KILN_FORM_ASSEMBLY : 0;
    KILN_TRY(kiln_compile_parts(c->llvm, &c->target, 1U << form | dumped, &c->parts, c->diagnostics));
    for (int i = 0; i < c->parts.count; i++) {
        const char *stage = c->parts.count > 1 ? kiln_format(&c->arena, "program-part%d", i) : "program";
        KILN_TRY(kiln_dump(&c->dump, stage, "ll", print_buffer, c->parts.code[i].forms[KILN_FORM_LLVM]));
        KILN_TRY(kiln_dump(&c->dump, stage, "s", print_buffer, c->parts.code[i].forms[KILN_FORM_ASSEMBLY]));
    }
    if (form != KILN_FORM_OBJECT)
        print_buffer(c->output.stream, c->parts.code[0].forms[form]);
    return KILN_DONE;
}

static KilnResult link_library(Compilation *c)
{
    KilnFlatImage description = kiln_flatten_image(&c->image);
    KilnLink link = {.kind = c->kind,
                     .target = &c->target,
                     .parts = &c->parts,
                     .plan = kiln_memory_plan(c->program),
                     .description = &description,
                     .export_count = KILN_EXPORT_COUNT,
                     .exports = c->exports,
                     .file_count = c->options->link_count,
                     .files = c->options->link_files};
    kiln_write_header(c->header.stream, &c->arena, c->library, c->exports);
    return kiln_link(&link, c->output.stream, c->diagnostics);
}

static KilnResult run_stage(Compilation *c, const char *name, KilnResult (*stage)(Compilation *))
{
    double start = kiln_seconds();
    KILN_TRY(stage(c));
    kiln_dump_time(&c->dump, name, kiln_seconds() - start, true);
    return KILN_DONE;
}

static KilnResult run_stages(Compilation *c)
{
    const KilnCompileOptions *options = c->options;
    KILN_TRY(run_stage(c, "all graph passes", optimise_graph));
    if (options->emit == KILN_EMIT_IR && !options->explanation)
        return KILN_DONE;
    KILN_TRY(run_stage(c, VIEWS_STAGE, make_views));
    KILN_TRY(run_stage(c, "all kernel stages, to MLIR", generate_mlir));
    if (options->emit == KILN_EMIT_IR || options->emit == KILN_EMIT_MLIR || !options->output)
        return KILN_DONE;
    KILN_TRY(run_stage(c, "MLIR to LLVM IR", translate));
    KILN_TRY(run_stage(c, "LLVM", generate_code));
    return options->emit == KILN_EMIT_LIBRARY ? run_stage(c, "link", link_library) : KILN_DONE;
}

static KilnResult compile(Compilation *c)
{
    KILN_TRY(prepare(c));
    KilnResult result = run_stages(c);
    KILN_TRY(kiln_end_dump(&c->dump));
    KILN_TRY(result);
    KILN_TRY(kiln_finish_file(&c->output, c->diagnostics));
    KILN_TRY(kiln_commit_file(&c->header, c->diagnostics));
    return kiln_commit_file(&c->output, c->diagnostics);
}

static void release(Compilation *c)
{
    kiln_discard_file(&c->output);
    kiln_discard_file(&c->header);
    kiln_release_parts(&c->parts);
    if (c->llvm)
        LLVMDisposeModule(c->llvm);
    if (c->llvm_context)
        LLVMContextDispose(c->llvm_context);
    if (!mlirModuleIsNull(c->mlir))
        mlirModuleDestroy(c->mlir);
    if (!mlirContextIsNull(c->mlir_context))
        mlirContextDestroy(c->mlir_context);
    kiln_arena_release(&c->arena);
}

/* LLVM cannot go on after such an error, and would abort if this returned. */
static void end_after_llvm_error(const char *reason)
{
    fprintf(stderr, "kiln: error: internal: LLVM failed: %s\n", reason);
    kiln_remove_temporary_files();
    _exit(1);
}

KilnResult kiln_check_compile_options(const KilnCompileOptions *options, KilnDiagnostics *diagnostics)
{
    Compilation c = {.options = options, .diagnostics = diagnostics};
    KilnResult result = check_options(&c);
    release(&c);
    return result;
}

KilnResult kiln_compile(KilnModule *module, const KilnCompileOptions *options, KilnDiagnostics *diagnostics)
{
    Compilation c = {.module = module, .options = options, .diagnostics = diagnostics};
    c.dump = (KilnDump){.folder = options->dump_folder, .arena = &c.arena, .diagnostics = diagnostics};
    c.pipeline = (KilnPipeline){diagnostics, options->disabled_count, options->disabled_passes, observe_pass,
                                .context = &c.dump};
    c.image = kiln_image(&c.arena);
    LLVMInstallFatalErrorHandler(end_after_llvm_error);
    KilnResult result = compile(&c);
    LLVMResetFatalErrorHandler();
    release(&c);
    return result;
}
