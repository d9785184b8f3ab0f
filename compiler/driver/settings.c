#include "compiler/driver/settings.h"

#include <string.h>

#include "compiler/library/interface.h"
#include "passes/kernel/kernels.h"

static KilnResult check_disabled(KilnArena *arena, const char *name, KilnDiagnostics *diagnostics)
{
    const KilnPassInfo *pass = kiln_find_pass(name);
    if (pass && pass->required)
        return kiln_fail(diagnostics, NULL, "the pass '%s' cannot be disabled: later stages depend on it", name);
    if (pass || strcmp(name, KILN_VIEWS_STAGE) == 0 || strcmp(name, KILN_PTXAS_STAGE) == 0)
        return KILN_DONE;
    const char *stages = KILN_VIEWS_STAGE ", " KILN_PTXAS_STAGE;
    for (const char *const *stage = kiln_optional_kernel_stages; *stage; stage++) {
        if (strcmp(name, *stage) == 0)
            return KILN_DONE;
        stages = kiln_format(arena, "%s, %s", stages, *stage);
    }
    return kiln_fail(diagnostics, NULL, "expected a pass of `kiln opt --list-passes` or one of %s, found '%s'", stages,
                     name);
}

static KilnResult check_emit(const KilnCompileOptions *options, int function_count, int target_count,
                             KilnDiagnostics *diagnostics)
{
    bool draws = options->emit == KILN_EMIT_DOT || options->emit == KILN_EMIT_HTML;
    if (function_count > 1 && (draws || options->emit == KILN_EMIT_IR))
        return kiln_fail(diagnostics, NULL, "--emit ir, dot and html show one function: give one --entry");
    if (target_count > 1 && draws)
        return kiln_fail(diagnostics, NULL, "--emit dot and html show the code for one processor: give one --cpu");
    if (options->emit == KILN_EMIT_PTX && options->device != KILN_DEVICE_CUDA)
        return kiln_fail(diagnostics, NULL, "--emit ptx needs --target cuda");
    return KILN_DONE;
}

static KilnResult find_kind(const char *output, KilnLibraryKind *kind, KilnDiagnostics *diagnostics)
{
    static const char *const extensions[] = {
        [KILN_SHARED_LIBRARY] = ".so", [KILN_STATIC_LIBRARY] = ".a", [KILN_OBJECT_FILE] = ".o"};
    const char *extension = strrchr(basename(output), '.');
    for (int i = 0; extension && i < KILN_COUNT_OF(extensions); i++) {
        *kind = (KilnLibraryKind)i;
        if (strcmp(extension, extensions[i]) == 0)
            return KILN_DONE;
    }
    return kiln_fail(diagnostics, NULL, "expected an output that ends in .so, .a or .o, found '%s'; text needs --emit",
                     output);
}

/* As the user spelled it, which names the header. */
static const char *library_name(KilnArena *arena, const KilnCompileOptions *options)
{
    if (options->name && options->name[0])
        return options->name;
    const char *stem = options->output && strcmp(options->output, "-") != 0 ? basename(options->output) : "";
    stem += strncmp(stem, "lib", 3) == 0 && stem[3] != '.' ? 3 : 0;
    const char *dot = strrchr(stem, '.');
    int length = (int)(dot ? (size_t)(dot - stem) : strlen(stem));
    return length ? kiln_format(arena, "%.*s", length, stem) : "graph";
}

const char *kiln_header_path(KilnArena *arena, const KilnCompileOptions *options)
{
    const char *output = options->output, *name = library_name(arena, options);
    if (!output || options->emit != KILN_EMIT_LIBRARY)
        return NULL;
    return kiln_format(arena, "%.*s%s.h", (int)(basename(output) - output), output,
                       strchr(name, '/') ? kiln_identifier(arena, name) : name);
}

KilnResult kiln_settle_options(KilnArena *arena, const KilnCompileOptions *options, int function_count,
                               KilnSettings *settings, KilnDiagnostics *diagnostics)
{
    const char *name = library_name(arena, options);
    *settings = (KilnSettings){.name = kiln_identifier(arena, name), .finds_views = true, .runs_ptxas = true};
    for (int i = 0; i < options->disabled_count; i++) {
        KILN_TRY(check_disabled(arena, options->disabled_passes[i], diagnostics));
        settings->finds_views &= strcmp(options->disabled_passes[i], KILN_VIEWS_STAGE) != 0;
        settings->runs_ptxas &= strcmp(options->disabled_passes[i], KILN_PTXAS_STAGE) != 0;
    }
    if (options->gpu_arch && options->device != KILN_DEVICE_CUDA)
        return kiln_fail(diagnostics, NULL, "--gpu-arch needs --target cuda");
    KILN_TRY(kiln_choose_gpu(arena, options->gpu_arch, &settings->gpu, diagnostics));
    KILN_TRY(kiln_find_cpu_targets(arena, options->triple, options->cpu, &settings->targets, diagnostics));
    /* A device's host code only queues work, so it may as well run anywhere. */
    if (options->device != KILN_DEVICE_CPU)
        KILN_TRY(kiln_find_cpu_targets(arena, options->triple, settings->targets.items->baseline, &settings->targets,
                                       diagnostics));
    KILN_TRY(check_emit(options, function_count, settings->targets.count, diagnostics));
    settings->header = kiln_header_path(arena, options);
    return settings->header ? find_kind(options->output, &settings->kind, diagnostics) : KILN_DONE;
}
