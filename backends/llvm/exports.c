#include "backends/llvm/exports.h"

#include <llvm-c/Core.h>
#include <string.h>

#include "backends/llvm/machine.h"

static LLVMTypeRef type_of(LLVMContextRef context, char letter)
{
    return letter == 'p' ? LLVMPointerTypeInContext(context, 0)
                         : LLVMIntTypeInContext(context, letter == 'l' ? 64 : 32);
}

static LLVMValueRef declare(LLVMModuleRef module, const char *name, char result, const char *parameters)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    size_t count = strlen(parameters);
    LLVMTypeRef types[count];
    for (size_t i = 0; i < count; i++)
        types[i] = type_of(context, parameters[i]);
    return LLVMAddFunction(module, name, LLVMFunctionType(type_of(context, result), types, count, false));
}

static void define(LLVMModuleRef module, const KilnExport *export, LLVMValueRef description, const char *baseline)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMValueRef function = declare(module, export->name, export->types[0], export->types + 1);
    LLVMValueRef glue = declare(module, export->glue, export->types[0], "pip");
    LLVMSetVisibility(glue, LLVMHiddenVisibility);
    kiln_set_processor(function, baseline, ""); /* It runs before the processor is checked. */

    LLVMBuilderRef b = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(context, function, ""));
    LLVMTypeRef word = type_of(context, 'l');
    unsigned count = LLVMCountParams(function);
    LLVMValueRef words = LLVMBuildAlloca(b, LLVMArrayType2(word, count), "words");
    LLVMSetAlignment(words, sizeof(int64_t));
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef index = LLVMConstInt(word, i, false);
        LLVMBuildStore(b, LLVMGetParam(function, i), LLVMBuildInBoundsGEP2(b, word, words, &index, 1, ""));
    }
    LLVMValueRef operands[] = {description, LLVMConstInt(type_of(context, 'i'), export->function, false), words};
    LLVMBuildRet(b, LLVMBuildCall2(b, LLVMGlobalGetValueType(glue), glue, operands, 3, ""));
    LLVMDisposeBuilder(b);
}

void kiln_hide_definitions(LLVMModuleRef module, const char *symbol)
{
    LLVMValueRef program = LLVMGetNamedFunction(module, KILN_PROGRAM_SYMBOL);
    LLVMSetValueName2(program, symbol, strlen(symbol));
    KILN_FOR_EACH_FUNCTION(function, module) {
        kiln_add_attribute(function, "nounwind");
        if (function == program)
            LLVMSetVisibility(function, LLVMHiddenVisibility);
        else if (!LLVMIsDeclaration(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
        if (LLVMIsDeclaration(global))
            LLVMSetVisibility(global, LLVMHiddenVisibility);
        else
            LLVMSetLinkage(global, LLVMPrivateLinkage);
    }
}

KilnResult kiln_add_exports(LLVMModuleRef module, KilnExports exports, int function, const KilnCpuTarget *target,
                            KilnDiagnostics *diagnostics)
{
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(module));
    LLVMValueRef description = LLVMAddGlobal(module, byte, KILN_DESCRIPTION_SYMBOL);
    LLVMSetVisibility(description, LLVMHiddenVisibility);
    KILN_EACH(export, exports) {
        if (LLVMGetNamedFunction(module, export->name) || LLVMGetNamedGlobal(module, export->name))
            return kiln_fail(diagnostics, NULL,
                             "the library cannot export %s, a name that it uses: give another --name", export->name);
        if (export->function == function)
            define(module, export, description, target->baseline);
    }
    return KILN_DONE;
}
