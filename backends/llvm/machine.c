#include "backends/llvm/machine.h"

#include <llvm-c/Core.h>
#include <string.h>

#include "backends/llvm/embedded.h"

enum { MAX_INLINED_MATHS = 1000 }; /* An inlined call costs milliseconds to compile. */

/* Kernels arrive vectorised and unrolled, so this only tidies. LLVM's O2 is much slower, for little gain. */
static const char pipeline[] =
    "elim-avail-extern,always-inline,globaldce,"
    "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),"
    "instcombine<no-verify-fixpoint>,simplifycfg)";

static bool declares_maths(LLVMValueRef callee)
{
    size_t length;
    const char *name = LLVMGetValueName2(callee, &length);
    return LLVMIsAFunction(callee) && LLVMIsDeclaration(callee) && (strstr(name, "_f32x") || strstr(name, "_f64x"));
}

static bool calls_maths(LLVMModuleRef module)
{
    KILN_FOR_EACH_FUNCTION(function, module)
        if (declares_maths(function))
            return true;
    return false;
}

static void prepare_functions(LLVMModuleRef module, const KilnCpuTarget *target)
{
    KILN_FOR_EACH_FUNCTION(function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        if (LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, "target-cpu", strlen("target-cpu")))
            continue;
        /* On AArch64 a name would bring extensions along that libraries do not check for, so it only tunes. */
        kiln_set_processor(function, target->is_x86 ? target->cpu : target->baseline, target->features);
        if (!target->is_x86)
            kiln_set_text_attribute(function, "tune-cpu", target->cpu);
        kiln_set_text_attribute(function, "probe-stack", "inline-asm");
        if (target->vector_bytes == 64)
            kiln_set_text_attribute(function, "prefer-vector-width", "512");
    }
}

void kiln_merge_equal_functions(LLVMModuleRef module, KilnMachineCode *code)
{
    KILN_FOR_EACH_FUNCTION(function, module)
        if (LLVMGetLinkage(function) == LLVMInternalLinkage)
            LLVMSetUnnamedAddress(function, LLVMGlobalUnnamedAddr);
    kiln_run_llvm_passes(module, "mergefunc", NULL, code);
}

void kiln_limit_inlining(LLVMModuleRef module)
{
    LLVMAttributeRef no_inline = kiln_attribute_named(LLVMGetModuleContext(module), "noinline");
    int calls = 0;
    KILN_FOR_EACH_FUNCTION(function, module)
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef step = LLVMGetFirstInstruction(block); step; step = LLVMGetNextInstruction(step))
                if (LLVMIsACallInst(step) && declares_maths(LLVMGetCalledValue(step)) && ++calls > MAX_INLINED_MATHS)
                    LLVMAddCallSiteAttribute(step, LLVMAttributeFunctionIndex, no_inline);
}

void kiln_generate_machine_code(LLVMModuleRef module, const KilnCpuTarget *target, unsigned forms,
                                KilnMachineCode *code)
{
    LLVMTargetMachineRef machine = kiln_create_machine(module, target->triple, target->baseline, "");
    if (calls_maths(module))
        kiln_link_bitcode(module, kiln_math_bitcode.begin, kiln_embedded_size(&kiln_math_bitcode));
    prepare_functions(module, target);
    if (!code->error[0])
        kiln_run_llvm_passes(module, pipeline, machine, code);
    if (!code->error[0])
        kiln_emit_forms(module, machine, forms, code);
    LLVMDisposeTargetMachine(machine);
}
