/* The functions that a library exports. Each only hands its parameters to the entry glue. */
#ifndef KILN_BACKENDS_LLVM_EXPORTS_H
#define KILN_BACKENDS_LLVM_EXPORTS_H

#include <llvm-c/Types.h>

#include "backends/cpu/target.h"
#include "backends/support/run.h"

#define KILN_DESCRIPTION_SYMBOL "kiln_description"

typedef struct KilnExport {
    const char *name;
    const char *glue;  /* One of the kiln_export functions of support/exports.h. */
    const char *types; /* The result's and then each parameter's: i for int32_t, l for int64_t, p for a pointer. */
    int function;
} KilnExport;

typedef KILN_LIST(KilnExport) KilnExports;

/* Leaves other objects nothing to see but `kiln_program`, which gets the name `symbol`. */
void kiln_hide_definitions(LLVMModuleRef module, const char *symbol);
/* Defines those of one function, if any, and checks that the module has no other use for the names of all. */
KilnResult kiln_add_exports(LLVMModuleRef module, KilnExports exports, int function, const KilnCpuTarget *target,
                            KilnDiagnostics *diagnostics);

#endif
