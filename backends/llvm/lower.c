#include "backends/llvm/lower.h"

#include <mlir-c/Conversion.h>
#include <mlir-c/Diagnostics.h>
#include <mlir-c/Dialect/LLVM.h>
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>
#include <mlir-c/Target/LLVMIR.h>
#include <stdlib.h>

#include "ir/arena.h"

static void write_text(MlirStringRef text, void *stream)
{
    fwrite(text.data, 1, text.length, stream);
}

static MlirLogicalResult report(MlirDiagnostic diagnostic, void *diagnostics)
{
    if (mlirDiagnosticGetSeverity(diagnostic) != MlirDiagnosticError)
        return mlirLogicalResultSuccess();
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream) {
        mlirDiagnosticPrint(diagnostic, write_text, stream);
        for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); i++) {
            fputc('\n', stream);
            mlirDiagnosticPrint(mlirDiagnosticGetNote(diagnostic, i), write_text, stream);
        }
        fclose(stream);
    }
    kiln_fail(diagnostics, NULL, "internal: MLIR refused the generated code: %.2000s", text ? text : "");
    free(text);
    return mlirLogicalResultSuccess();
}

MlirContext kiln_create_mlir_context(KilnDiagnostics *diagnostics)
{
    static const char *const dialects[] = {"func", "scf", "arith", "math", "vector", "llvm"};
    /* The conversions to LLVM are extensions, which only registering everything brings along. */
    MlirDialectRegistry registry = mlirDialectRegistryCreate();
    mlirRegisterAllDialects(registry);
    MlirContext context = mlirContextCreateWithRegistry(registry, false);
    mlirDialectRegistryDestroy(registry);
    mlirRegisterAllLLVMTranslations(context);
    for (int i = 0; i < KILN_COUNT_OF(dialects); i++)
        mlirContextGetOrLoadDialect(context, mlirStringRefCreateFromCString(dialects[i]));
    mlirContextAttachDiagnosticHandler(context, report, diagnostics, NULL);
    return context;
}

void kiln_print_mlir(FILE *stream, MlirModule code)
{
    mlirOperationPrint(mlirModuleGetOperation(code), write_text, stream);
}

KilnResult kiln_lower_mlir(MlirModule code, bool with_lines, LLVMContextRef context, LLVMModuleRef *module)
{
    MlirOperation top = mlirModuleGetOperation(code);
    if (!mlirOperationVerify(top))
        return KILN_FAILED;
    MlirPassManager passes = mlirPassManagerCreate(mlirModuleGetContext(code));
    mlirPassManagerEnableVerifier(passes, false);
    mlirPassManagerAddOwnedPass(passes, mlirCreateConversionConvertVectorToLLVMPass());
    mlirPassManagerAddOwnedPass(passes, mlirCreateConversionSCFToControlFlowPass());
    mlirPassManagerAddOwnedPass(passes, mlirCreateConversionConvertToLLVMPass());
    mlirPassManagerAddOwnedPass(passes, mlirCreateConversionReconcileUnrealizedCastsPass());
    if (with_lines)
        mlirPassManagerAddOwnedPass(passes, mlirCreateLLVMDIScopeForLLVMFuncOpPass());
    bool lowered = mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, top));
    mlirPassManagerDestroy(passes);
    *module = lowered ? mlirTranslateModuleToLLVMIR(top, context) : NULL;
    return *module ? KILN_DONE : KILN_FAILED;
}
