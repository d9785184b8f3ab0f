#include "backends/llvm/module.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "ir/arena.h"

#define START_TARGET(name)                                                                                 \
    (LLVMInitialize##name##TargetInfo(), LLVMInitialize##name##Target(), LLVMInitialize##name##TargetMC(), \
     LLVMInitialize##name##AsmPrinter())

static void start_llvm(void)
{
    START_TARGET(X86);
    START_TARGET(AArch64);
    START_TARGET(NVPTX);
    /* Scheduling again after register allocation is up to half of code generation, and the processor reorders anyway.
     * libdevice asks whether its square roots and quotients are to be exact. */
    static const char *const arguments[] = {"kiln", "-disable-post-ra", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1",
                                            "-nvvm-reflect-add=__CUDA_PREC_DIV=1"};
    LLVMParseCommandLineOptions(KILN_COUNT_OF(arguments), arguments, NULL);
}

LLVMTargetMachineRef kiln_create_machine(LLVMModuleRef module, const char *triple, const char *cpu,
                                         const char *features)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_llvm);
    LLVMTargetRef target;
    LLVMGetTargetFromTriple(triple, &target, NULL);
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(target, triple, cpu, features, LLVMCodeGenLevelDefault,
                                                           LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(module, triple);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    return machine;
}

static void note_error(KilnMachineCode *code, const char *message)
{
    if (!code->error[0])
        snprintf(code->error, sizeof code->error, "%s", message);
}

static void handle_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *code)
{
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
        return;
    char *message = LLVMGetDiagInfoDescription(diagnostic);
    note_error(code, message);
    LLVMDisposeMessage(message);
}

void kiln_catch_llvm_errors(LLVMContextRef context, KilnMachineCode *code)
{
    LLVMContextSetDiagnosticHandler(context, handle_diagnostic, code);
}

static LLVMContextRef context_of(LLVMValueRef function)
{
    return LLVMGetModuleContext(LLVMGetGlobalParent(function));
}

void kiln_set_text_attribute(LLVMValueRef function, const char *key, const char *value)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(context_of(function), key, strlen(key), value, strlen(value)));
}

LLVMAttributeRef kiln_attribute_named(LLVMContextRef context, const char *name)
{
    return LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0);
}

void kiln_add_attribute(LLVMValueRef function, const char *name)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, kiln_attribute_named(context_of(function), name));
}

bool kiln_has_attribute(LLVMValueRef function, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
}

void kiln_set_processor(LLVMValueRef function, const char *cpu, const char *features)
{
    kiln_set_text_attribute(function, "target-cpu", cpu);
    kiln_set_text_attribute(function, "target-features", features);
}

LLVMModuleRef kiln_read_bitcode_lazily(LLVMContextRef context, const char *bytes, size_t size)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, size, "bitcode", false);
    LLVMModuleRef module;
    if (!LLVMGetBitcodeModuleInContext2(context, buffer, &module))
        return module;
    LLVMDisposeMemoryBuffer(buffer);
    return NULL;
}

/* As linkonce definitions, only those that are called are read and linked. */
void kiln_link_bitcode(LLVMModuleRef module, const char *bytes, size_t size)
{
    static const char *const target_attributes[] = {"target-cpu", "target-features", "min-legal-vector-width"};
    LLVMModuleRef library = kiln_read_bitcode_lazily(LLVMGetModuleContext(module), bytes, size);
    if (!library)
        return;
    LLVMSetTarget(library, LLVMGetTarget(module));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(module));
    KILN_FOR_EACH_FUNCTION(function, library) {
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
        for (int i = 0; i < KILN_COUNT_OF(target_attributes); i++)
            LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, target_attributes[i],
                                             strlen(target_attributes[i]));
    }
    LLVMLinkModules2(module, library);
    KILN_FOR_EACH_FUNCTION(function, module)
        if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage)
            LLVMSetLinkage(function, LLVMInternalLinkage);
}

void kiln_run_llvm_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine, KilnMachineCode *code)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (error) {
        char *message = LLVMGetErrorMessage(error);
        note_error(code, message);
        LLVMDisposeErrorMessage(message);
    }
}

static void emit(LLVMModuleRef module, LLVMTargetMachineRef machine, KilnCodeForm form, KilnMachineCode *code)
{
    char *message;
    LLVMCodeGenFileType type = form == KILN_FORM_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &message, &code->forms[form])) {
        note_error(code, message);
        LLVMDisposeMessage(message);
    }
}

void kiln_emit_forms(LLVMModuleRef module, LLVMTargetMachineRef machine, unsigned forms, KilnMachineCode *code)
{
    if (forms & 1U << KILN_FORM_LLVM) {
        char *text = LLVMPrintModuleToString(module);
        code->forms[KILN_FORM_LLVM] = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "text");
        LLVMDisposeMessage(text);
    }
    if (forms & 1U << KILN_FORM_ASSEMBLY) {
        LLVMModuleRef copy = LLVMCloneModule(module); /* Code generation changes its module. */
        emit(copy, machine, KILN_FORM_ASSEMBLY, code);
        LLVMDisposeModule(copy);
    }
    if (forms & 1U << KILN_FORM_OBJECT)
        emit(module, machine, KILN_FORM_OBJECT, code);
}
