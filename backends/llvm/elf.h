/* The object files that kiln writes and edits without LLVM. Failed writes show in the stream's error flag. */
#ifndef KILN_BACKENDS_LLVM_ELF_H
#define KILN_BACKENDS_LLVM_ELF_H

#include "backends/llvm/exports.h"
#include "backends/llvm/image.h"
#include "passes/kernel/weights.h"

/* Defines the weights and the description. Through LLVM, large weights would take many times as long. */
void kiln_write_data_object(FILE *stream, KilnArena *arena, const KilnCpuTarget *target, const KilnWeights *weights,
                            const KilnFlatImage *description);

/* Makes every definition of lld's relocatable object local but the exports, so that several link into one program. */
void kiln_localise_symbols(KilnArena *arena, void *object, KilnExports exports);

/* What comes before the only member of a static library: NAME.o, which is `size` bytes long and defines the exports. */
void kiln_write_archive_header(FILE *stream, const char *name, size_t size, KilnExports exports);

#endif
