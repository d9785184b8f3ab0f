#include "backends/llvm/parts.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Linker.h>
#include <pthread.h>
#include <stdatomic.h>

#include "backends/support/cores.h"

enum {
    PART_WEIGHT = 2000, /* About 0.1 s of work, against some 10 ms to set a part up. */
    CALL_WEIGHT = 30,   /* Most calls are of maths that will be inlined. */
};

/* An LLVM context serves one thread, so each part reads its functions from bitcode into a context of its own. */
typedef struct Split {
    const KilnCpuTarget *target;
    unsigned forms;
    LLVMMemoryBufferRef bitcode;
    int first_function[KILN_MAX_PARTS + 1];
    KilnParts *parts;
    atomic_int next_part;
} Split;

static int64_t weight_of(LLVMValueRef function)
{
    int64_t weight = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef step = LLVMGetFirstInstruction(block); step; step = LLVMGetNextInstruction(step))
            weight += LLVMIsACallInst(step) && !LLVMIsAIntrinsicInst(step) ? CALL_WEIGHT : 1;
    return weight;
}

static int cut(LLVMModuleRef module, int *first_function)
{
    int64_t left = 0, filled = 0;
    KILN_FOR_EACH_FUNCTION(function, module)
        left += weight_of(function);
    int64_t quota = left / KILN_MAX_PARTS + 1 > PART_WEIGHT ? left / KILN_MAX_PARTS + 1 : PART_WEIGHT;
    int count = 1, index = 0;
    KILN_FOR_EACH_FUNCTION(function, module) {
        if (filled >= quota && left >= quota / 2) {
            first_function[count++] = index;
            filled = 0;
        }
        int64_t weight = weight_of(function);
        filled += weight;
        left -= weight;
        index++;
    }
    first_function[count] = index;
    return count;
}

static bool is_internal(LLVMValueRef value)
{
    return LLVMGetLinkage(value) == LLVMInternalLinkage || LLVMGetLinkage(value) == LLVMPrivateLinkage;
}

/* What stays internal, constants and functions to inline, is copied into each part that uses it. */
static void share_functions(LLVMModuleRef module, const char *prefix)
{
    KILN_FOR_EACH_FUNCTION(function, module) {
        if (!is_internal(function) || kiln_has_attribute(function, "alwaysinline"))
            continue;
        char name[256]; /* With a dot, so that no C function has the same. */
        size_t length;
        snprintf(name, sizeof name, "%s.%s", prefix, LLVMGetValueName2(function, &length));
        LLVMSetValueName(function, name);
        LLVMSetLinkage(function, LLVMExternalLinkage);
        LLVMSetVisibility(function, LLVMHiddenVisibility);
    }
}

/* Linking reads only the bodies that the part needs, and the optimiser drops those that belong to others. */
static void compile_part(const Split *split, int part)
{
    KilnMachineCode *code = &split->parts->code[part];
    LLVMContextRef context = LLVMContextCreate();
    kiln_catch_llvm_errors(context, code);
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("kiln", context);
    LLVMModuleRef whole =
        kiln_read_bitcode_lazily(context, LLVMGetBufferStart(split->bitcode), LLVMGetBufferSize(split->bitcode));
    if (whole) {
        int index = 0;
        KILN_FOR_EACH_FUNCTION(function, whole) {
            bool is_own = index >= split->first_function[part] && index < split->first_function[part + 1];
            if (!is_own && !LLVMIsDeclaration(function) && !is_internal(function))
                LLVMSetLinkage(function, LLVMAvailableExternallyLinkage);
            index++;
        }
        if (!LLVMLinkModules2(module, whole))
            kiln_generate_machine_code(module, split->target, split->forms, code);
    }
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
}

static void *compile_remaining(void *context)
{
    Split *split = context;
    for (int part; (part = atomic_fetch_add(&split->next_part, 1)) < split->parts->count;)
        compile_part(split, part);
    return NULL;
}

static void compile_on_all_cores(LLVMModuleRef module, Split *split)
{
    split->bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    pthread_t threads[KILN_MAX_PARTS];
    int64_t cores = kiln_usable_cores();
    int started = 0;
    while (started + 1 < cores && started + 1 < split->parts->count &&
           pthread_create(&threads[started], NULL, compile_remaining, split) == 0)
        started++;
    compile_remaining(split);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    LLVMDisposeMemoryBuffer(split->bitcode);
}

KilnResult kiln_compile_parts(LLVMModuleRef module, const KilnCpuTarget *target, const char *prefix, unsigned forms,
                              KilnParts *parts, KilnDiagnostics *diagnostics)
{
    Split split = {.target = target, .forms = forms, .parts = parts};
    *parts = (KilnParts){0};
    kiln_catch_llvm_errors(LLVMGetModuleContext(module), &parts->code[0]);
    kiln_merge_equal_functions(module, &parts->code[0]);
    kiln_limit_inlining(module);
    parts->count = forms & 1U << KILN_FORM_OBJECT ? cut(module, split.first_function) : 1;
    if (parts->count > 1) {
        share_functions(module, prefix);
        compile_on_all_cores(module, &split);
    } else {
        kiln_generate_machine_code(module, target, forms, &parts->code[0]);
    }
    for (int i = 0; i < parts->count; i++)
        if (parts->code[i].error[0])
            return kiln_fail(diagnostics, NULL, "internal: LLVM refused the generated code: %s", parts->code[i].error);
    return KILN_DONE;
}

void kiln_release_parts(KilnParts *parts)
{
    for (int i = 0; i < parts->count; i++)
        for (int form = 0; form < KILN_FORM_COUNT; form++)
            if (parts->code[i].forms[form])
                LLVMDisposeMemoryBuffer(parts->code[i].forms[form]);
    parts->count = 0;
}
