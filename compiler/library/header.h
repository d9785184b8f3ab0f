/* The C header of a compiled library. */
#ifndef KILN_COMPILER_LIBRARY_HEADER_H
#define KILN_COMPILER_LIBRARY_HEADER_H

#include "compiler/library/interface.h"

void kiln_write_header(FILE *stream, const KilnLibraryInfo *library, KilnExports exports);

#endif
