/* Takes a unit from MLIR to machine code, and shows the LLVM IR and the assembly to those who ask. */
#ifndef KILN_COMPILER_DRIVER_CODE_H
#define KILN_COMPILER_DRIVER_CODE_H

#include "backends/llvm/exports.h"
#include "backends/llvm/parts.h"
#include "compiler/driver/unit.h"

typedef struct KilnCodeRequest {
    int number; /* The unit's, which keeps its symbols apart from those of the others. */
    KilnExports exports;
    int exported_function; /* The one whose exports this unit defines, or KILN_NONE. */
    bool wants_object;
} KilnCodeRequest;

const char *kiln_program_symbol(KilnArena *arena, int number);

/* `parts` must be released whatever the outcome. */
KilnResult kiln_compile_unit(KilnCompilation *c, const KilnUnit *unit, const KilnCodeRequest *request,
                             KilnParts *parts);

#endif
