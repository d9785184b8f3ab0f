#include "backends/cuda/ptx.h"

#include <llvm-c/Core.h>
#include <mlir-c/Conversion.h>
#include <mlir-c/Dialect/LLVM.h>
#include <mlir-c/Pass.h>
#include <mlir-c/Target/LLVMIR.h>

#include "backends/llvm/module.h"

/* ptxas optimises again. What only LLVM can do is to unroll short loops early enough for their arrays to become
 * registers, and to find the parameters that are only read, whose loads may take the read-only path. */
static const char pipeline[] =
    "nvvm-reflect,function(nvvm-intr-range,simplifycfg),always-inline,globaldce,"
    "function(sroa,infer-address-spaces,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-unroll-full),sroa,early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg),cgscc(function-attrs)";

/* The pass takes only a whole module, where as yet the kernels are the only functions that it touches. */
static bool add_lines(MlirOperation kernels)
{
    MlirPassManager passes = mlirPassManagerCreate(mlirOperationGetContext(kernels));
    mlirPassManagerEnableVerifier(passes, false);
    mlirPassManagerAddOwnedPass(passes, mlirCreateLLVMDIScopeForLLVMFuncOpPass());
    MlirLogicalResult result = mlirPassManagerRunOnOp(passes, mlirOperationGetParentOperation(kernels));
    mlirPassManagerDestroy(passes);
    return mlirLogicalResultIsSuccess(result);
}

static LLVMModuleRef lower(MlirOperation kernels, bool with_lines, LLVMContextRef context)
{
    if (!mlirOperationVerify(kernels))
        return NULL;
    MlirPassManager passes = mlirPassManagerCreateOnOperation(mlirOperationGetContext(kernels),
                                                              mlirStringRefCreateFromCString("gpu.module"));
    mlirPassManagerEnableVerifier(passes, false);
    mlirPassManagerAddOwnedPass(passes, mlirCreateConversionSCFToControlFlowPass());
    mlirPassManagerAddOwnedPass(passes, mlirCreateConversionConvertVectorToLLVMPass());
    mlirPassManagerAddOwnedPass(passes, mlirCreateConversionConvertGpuOpsToNVVMOps());
    mlirPassManagerAddOwnedPass(passes, mlirCreateConversionConvertMathToLLVMPass()); /* What libdevice lacks. */
    mlirPassManagerAddOwnedPass(passes, mlirCreateConversionReconcileUnrealizedCastsPass());
    bool lowered = mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, kernels));
    mlirPassManagerDestroy(passes);
    return lowered && (!with_lines || add_lines(kernels)) ? mlirTranslateModuleToLLVMIR(kernels, context) : NULL;
}

static void compile(LLVMModuleRef module, const KilnCudaTarget *target, LLVMMemoryBufferRef libdevice,
                    KilnMachineCode *code)
{
    LLVMTargetMachineRef machine = kiln_create_machine(module, "nvptx64-nvidia-cuda", target->name, "");
    kiln_link_bitcode(module, LLVMGetBufferStart(libdevice), LLVMGetBufferSize(libdevice));
    if (!code->error[0])
        kiln_run_llvm_passes(module, pipeline, machine, code);
    if (!code->error[0])
        kiln_emit_forms(module, machine, 1U << KILN_FORM_ASSEMBLY, code);
    LLVMDisposeTargetMachine(machine);
}

KilnResult kiln_generate_ptx(KilnArena *arena, MlirOperation kernels, const KilnCudaTarget *target, bool with_lines,
                             const char **ptx, KilnDiagnostics *diagnostics)
{
    LLVMMemoryBufferRef libdevice;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(target->libdevice, &libdevice, &message)) {
        kiln_fail(diagnostics, NULL, "cannot read %s: %s", target->libdevice, message);
        LLVMDisposeMessage(message);
        return KILN_FAILED;
    }
    KilnMachineCode code = {0};
    LLVMContextRef context = LLVMContextCreate();
    kiln_catch_llvm_errors(context, &code);
    LLVMModuleRef module = lower(kernels, with_lines, context);
    if (module)
        compile(module, target, libdevice, &code);
    LLVMContextDispose(context); /* And its module. */
    LLVMDisposeMemoryBuffer(libdevice);
    LLVMMemoryBufferRef text = code.forms[KILN_FORM_ASSEMBLY];
    if (text) {
        *ptx = kiln_format(arena, "%.*s", (int)LLVMGetBufferSize(text), LLVMGetBufferStart(text));
        LLVMDisposeMemoryBuffer(text);
    }
    if (code.error[0])
        return kiln_fail(diagnostics, NULL, "LLVM cannot make PTX of the kernels and %s: %s", target->libdevice,
                         code.error);
    return module ? KILN_DONE : KILN_FAILED;
}
