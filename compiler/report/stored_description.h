/* Finds the description that a compiled library carries, without loading the library. */
#ifndef KILN_COMPILER_REPORT_STORED_DESCRIPTION_H
#define KILN_COMPILER_REPORT_STORED_DESCRIPTION_H

#include "compiler/report/elf_file.h"
#include "runtime/abi.h"

/* A copy in the arena, whose functions cannot be called; or NULL where there is no sound one. Of a library for several
 * processors it is the one that would serve here, or the best if the library is for another kind of machine. Its `cpus`
 * is always set. */
const KilnLibraryInfo *kiln_find_stored_description(KilnArena *arena, const KilnElfFile *file);

#endif
