/* What is done to an LLVM module whatever its target: linking, attributes, passes and code generation. */
#ifndef KILN_BACKENDS_LLVM_MODULE_H
#define KILN_BACKENDS_LLVM_MODULE_H

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>

typedef enum KilnCodeForm { KILN_FORM_LLVM, KILN_FORM_ASSEMBLY, KILN_FORM_OBJECT, KILN_FORM_COUNT } KilnCodeForm;

typedef struct KilnMachineCode {
    LLVMMemoryBufferRef forms[KILN_FORM_COUNT]; /* NULL where not asked for. */
    char error[256];                            /* Empty after a success. Threads share no diagnostics. */
} KilnMachineCode;

/* Sends the context's first error to `code`. Without a handler LLVM would end the process. */
void kiln_catch_llvm_errors(LLVMContextRef context, KilnMachineCode *code);

/* Reads function bodies only when a link asks for them. The bytes must outlive the module. NULL on failure. */
LLVMModuleRef kiln_read_bitcode_lazily(LLVMContextRef context, const char *bytes, size_t size);

/* Brings in the functions that the module declares, as internal ones for whatever target the module has. */
void kiln_link_bitcode(LLVMModuleRef module, const char *bytes, size_t size);

/* Also gives the module the machine's triple and layout. The triple is of x86-64, AArch64 or NVPTX. */
LLVMTargetMachineRef kiln_create_machine(LLVMModuleRef module, const char *triple, const char *cpu,
                                         const char *features);
void kiln_run_llvm_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine,
                          KilnMachineCode *code);
/* `forms` has a bit for each KilnCodeForm. */
void kiln_emit_forms(LLVMModuleRef module, LLVMTargetMachineRef machine, unsigned forms, KilnMachineCode *code);

/* Functions for which this is not called are compiled for the target. */
void kiln_set_processor(LLVMValueRef function, const char *cpu, const char *features);
void kiln_set_text_attribute(LLVMValueRef function, const char *key, const char *value);
LLVMAttributeRef kiln_attribute_named(LLVMContextRef context, const char *name);
void kiln_add_attribute(LLVMValueRef function, const char *name);
bool kiln_has_attribute(LLVMValueRef function, const char *name);

#define KILN_FOR_EACH_FUNCTION(function, module) \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))

#endif
