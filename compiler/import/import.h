#ifndef KILN_COMPILER_IMPORT_IMPORT_H
#define KILN_COMPILER_IMPORT_IMPORT_H

#include "compiler/read.h"
#include "compiler/syntax/tree.h"

/* Checks the ops that the entry function reaches, and expands them into an empty module. `shapes_used` is NULL for a
 * function that stands alone. Otherwise a shape may be meant for another, and those that fit this one are marked. */
KilnResult import_program(const SyntaxProgram *program, const KilnReadOptions *options, bool *shapes_used,
                          KilnArena *scratch, KilnModule *module, KilnDiagnostics *diagnostics);

#endif
