/* Makes lld's relocatable object fit for static linking, alone or in an archive. */
#ifndef KILN_COMPILER_LIBRARY_STATIC_LIBRARY_H
#define KILN_COMPILER_LIBRARY_STATIC_LIBRARY_H

#include "backends/llvm/exports.h"

/* Makes every definition local but the exports, so that several such objects link into one program. */
void kiln_localise_symbols(KilnArena *arena, void *object, KilnExports exports);

/* What comes before an archive's only member: NAME.o, which is `size` bytes long and defines the exports. A failed
 * write shows in the stream's error flag. */
void kiln_write_archive_header(FILE *stream, const char *name, size_t size, KilnExports exports);

#endif
