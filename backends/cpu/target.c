#include "backends/cpu/target.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <string.h>

typedef struct Processor {
    const char *architecture, *name, *features;
} Processor;

static const Processor processors[] = {
#define KILN_PROCESSOR(...) {__VA_ARGS__},
#include "processors.def"
#undef KILN_PROCESSOR
};

/* Each ends with NULL. */
static const char *const x86_features[] = {
#define KILN_X86_FEATURE(name, ...) name,
#define KILN_ARM_FEATURE(...)
#include "backends/support/features.def"
    NULL};
static const char *const arm_features[] = {
#define KILN_X86_FEATURE(...)
#define KILN_ARM_FEATURE(name, ...) name,
#include "backends/support/features.def"
    NULL};

static const char *take_message(KilnArena *arena, char *message)
{
    const char *copy = kiln_format(arena, "%s", message);
    LLVMDisposeMessage(message);
    return copy;
}

/* `features` reads like "+avx,-xop". */
static bool has_feature(const char *features, const char *name)
{
    size_t length = strlen(name);
    for (const char *c = features; (c = strchr(c, '+')); c++)
        if (strncmp(c + 1, name, length) == 0 && (c[length + 1] == ',' || c[length + 1] == '\0'))
            return true;
    return false;
}

static const char *architecture_of(KilnArena *arena, const char *triple)
{
    return kiln_format(arena, "%.*s", (int)strcspn(triple, "-"), triple);
}

static KilnResult find_triple(KilnArena *arena, const char *triple, KilnCpuTarget *target, KilnDiagnostics *diagnostics)
{
    const char *host = architecture_of(arena, take_message(arena, LLVMGetDefaultTargetTriple()));
    const char *architecture = host;
    if (triple) {
        const char *normal = take_message(arena, LLVMNormalizeTargetTriple(triple));
        architecture = architecture_of(arena, normal);
        const char *system = strstr(normal, "-linux");
        if ((strcmp(architecture, "x86_64") != 0 && strcmp(architecture, "aarch64") != 0) || !system ||
            (strcmp(system, "-linux") != 0 && strcmp(system, "-linux-gnu") != 0))
            return kiln_fail(diagnostics, NULL, "expected the triple x86_64-linux-gnu or aarch64-linux-gnu, found '%s'",
                             triple);
    }
    target->triple = kiln_format(arena, "%s-unknown-linux-gnu", architecture);
    target->is_x86 = strcmp(architecture, "x86_64") == 0;
    target->is_native = strcmp(architecture, host) == 0;
    return KILN_DONE;
}

static KilnResult find_processor(KilnArena *arena, const char *cpu, KilnCpuTarget *target, KilnDiagnostics *diagnostics)
{
    target->baseline = target->is_x86 ? "x86-64" : "generic";
    /* LLVM's names for AArch64 hosts promise extensions that a virtual machine may hide, so it gets the baseline. */
    bool wants_host = strcmp(cpu, "native") == 0;
    if (wants_host && target->is_native && target->is_x86) {
        target->cpu = take_message(arena, LLVMGetHostCPUName());
        target->features = take_message(arena, LLVMGetHostCPUFeatures());
        return KILN_DONE;
    }
    target->cpu = wants_host ? target->baseline : cpu;
    const char *architecture = target->is_x86 ? "x86_64" : "aarch64";
    for (const Processor *known = processors; known < processors + KILN_COUNT_OF(processors); known++) {
        if (strcmp(known->architecture, architecture) == 0 && strcmp(known->name, target->cpu) == 0) {
            target->features = known->features;
            return KILN_DONE;
        }
    }
    return kiln_fail(diagnostics, NULL, "expected one of LLVM's %s processors, such as %s, found '%s'", architecture,
                     target->is_x86 ? "x86-64-v2, x86-64-v3, x86-64-v4, skylake or znver4" : "generic or neoverse-n1",
                     cpu);
}

static void read_features(KilnArena *arena, KilnCpuTarget *target)
{
    const char *const *names = target->is_x86 ? x86_features : arm_features, *checked = "+neon";
    for (int i = 0; names[i]; i++) {
        if (has_feature(target->features, names[i])) {
            target->required_features |= UINT64_C(1) << i;
            checked = kiln_format(arena, "%s,+%s", checked, names[i]);
        }
    }
    if (!target->is_x86)
        target->features = checked;
    bool has_avx512 = has_feature(target->features, "avx512f");
    target->vector_bytes = has_avx512 ? 64 : has_feature(target->features, "avx") ? 32 : 16;
    target->vector_registers = has_avx512 || !target->is_x86 ? 32 : 16;
}

static bool is_better(const KilnCpuTarget *a, const KilnCpuTarget *b)
{
    if (a->vector_bytes != b->vector_bytes)
        return a->vector_bytes > b->vector_bytes;
    return __builtin_popcountll(a->required_features) > __builtin_popcountll(b->required_features);
}

static KilnResult insert_target(KilnArena *arena, KilnCpuTargets *targets, KilnCpuTarget target,
                                KilnDiagnostics *diagnostics)
{
    KILN_EACH(other, *targets)
        if (other->required_features == target.required_features)
            return kiln_fail(diagnostics, NULL,
                             "a library cannot choose between %s and %s, which need the same instructions: give one",
                             other->cpu, target.cpu);
    KILN_PUSH(arena, targets, target);
    for (KilnCpuTarget *at = &targets->items[targets->count - 1]; at > targets->items && is_better(at, at - 1); at--) {
        at[0] = at[-1];
        at[-1] = target;
    }
    return KILN_DONE;
}

KilnResult kiln_find_cpu_targets(KilnArena *arena, const char *triple, const char *cpus, KilnCpuTargets *targets,
                                 KilnDiagnostics *diagnostics)
{
    KilnCpuTarget system = {0};
    KILN_TRY(find_triple(arena, triple, &system, diagnostics));
    *targets = (KilnCpuTargets){0};
    char *rest = kiln_format(arena, "%s", cpus ? cpus : "native");
    for (const char *cpu; (cpu = strsep(&rest, ","));) {
        KilnCpuTarget target = system;
        KILN_TRY(find_processor(arena, cpu, &target, diagnostics));
        read_features(arena, &target);
        KILN_TRY(insert_target(arena, targets, target, diagnostics));
    }
    return KILN_DONE;
}
