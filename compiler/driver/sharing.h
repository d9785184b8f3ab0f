/* Keeps one copy of each large constant that several functions of a library use. Left alone, each function would
 * store the transposition or the panels that suit it best. */
#ifndef KILN_COMPILER_DRIVER_SHARING_H
#define KILN_COMPILER_DRIVER_SHARING_H

#include "compiler/entry_points.h"
#include "ir/diagnostics.h"

/* Enters such constants in their modules' `shared_data`, so that no stage stores another form of them. */
void kiln_mark_shared_constants(KilnEntryPoints functions);

/* Marks them again, in optimised graphs. A matrix that is only ever the right factor of dots, all along the same axis,
 * is also laid out once for all of them, in panels whose rows are `panel_bytes` long. 0 asks for no panels. */
KilnResult kiln_settle_shared_constants(KilnEntryPoints functions, int panel_bytes, KilnDiagnostics *diagnostics);

#endif
