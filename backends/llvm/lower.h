/* From MLIR's func, scf, arith, math, vector and llvm dialects to LLVM IR. */
#ifndef KILN_BACKENDS_LLVM_LOWER_H
#define KILN_BACKENDS_LLVM_LOWER_H

#include <llvm-c/Types.h>
#include <mlir-c/IR.h>
#include <stdbool.h>

#include "ir/diagnostics.h"

/* With those dialects loaded. MLIR's own errors go to `diagnostics`, which must outlive the context. */
MlirContext kiln_create_mlir_context(KilnDiagnostics *diagnostics);
void kiln_print_mlir(FILE *stream, MlirModule code);
/* Verifies `code` and lowers it in place. With lines, its locations become debug information. */
KilnResult kiln_lower_mlir(MlirModule code, bool with_lines, LLVMContextRef context, LLVMModuleRef *module);

#endif
