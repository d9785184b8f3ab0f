/* Reads a compiled library as a file. None of its code runs, so it may be for any processor, and what it needs may be
 * missing. */
#ifndef KILN_COMPILER_REPORT_LIBRARY_FILE_H
#define KILN_COMPILER_REPORT_LIBRARY_FILE_H

#include <stdbool.h>

#include "ir/arena.h"
#include "ir/diagnostics.h"
#include "runtime/abi.h"

typedef KILN_LIST(const char *) KilnNames;

typedef struct KilnLibraryFile {
    const KilnLibraryInfo *info; /* As kiln_find_stored_description gives it. */
    const char *gpu_arch;        /* The oldest that it runs on, or NULL for a CPU. */
    KilnNames needs;             /* Shared libraries, whether they are linked or opened at run time. */
    /* These are known only if its symbols have not been stripped. */
    KilnNames routines; /* Those of kiln's own that it calls, such as "kiln_fft_f32". */
    bool calls_on_host; /* It is for a GPU, but runs some routine or custom call on the host. */
} KilnLibraryFile;

/* A shared library, an archive or an object. All that it gives lives in the arena. */
KilnResult kiln_read_library_file(const char *path, KilnArena *arena, KilnLibraryFile *library,
                                  KilnDiagnostics *diagnostics);

#endif
