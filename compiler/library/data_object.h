/* The object file that defines the weights and the description. Through LLVM, large weights would be far slower. */
#ifndef KILN_COMPILER_LIBRARY_DATA_OBJECT_H
#define KILN_COMPILER_LIBRARY_DATA_OBJECT_H

#include "backends/cpu/target.h"
#include "compiler/library/image.h"
#include "passes/kernel/weights.h"

/* A failed write shows in the stream's error flag. */
void kiln_write_data_object(FILE *stream, KilnArena *arena, const KilnCpuTarget *target, const KilnWeights *weights,
                            const KilnFlatImage *description);

#endif
