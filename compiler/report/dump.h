/* Writes each stage of a compilation to a numbered file, as in `007-fuse.kernels`, and their times to `times.txt`. */
#ifndef KILN_COMPILER_REPORT_DUMP_H
#define KILN_COMPILER_REPORT_DUMP_H

#include "compiler/observer.h"

/* Makes the folder, and clears it of the files of an earlier dump. */
KilnResult kiln_dump_observer(KilnArena *arena, const char *folder, KilnObserver *observer,
                              KilnDiagnostics *diagnostics);

#endif
