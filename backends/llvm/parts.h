/* Compiles an LLVM module on all cores, by cutting it between functions. */
#ifndef KILN_BACKENDS_LLVM_PARTS_H
#define KILN_BACKENDS_LLVM_PARTS_H

#include "backends/llvm/machine.h"

enum { KILN_MAX_PARTS = 64 };

typedef struct KilnParts {
    int count; /* Depends on the module alone, so that the output does too. */
    KilnMachineCode code[KILN_MAX_PARTS];
} KilnParts;

/* Internal symbols that parts share become hidden ones, named `PREFIX.NAME`. Without an object among the `forms` there
 * is one part. */
KilnResult kiln_compile_parts(LLVMModuleRef module, const KilnCpuTarget *target, const char *prefix, unsigned forms,
                              KilnParts *parts, KilnDiagnostics *diagnostics);
/* Needed after a failure too. */
void kiln_release_parts(KilnParts *parts);

#endif
