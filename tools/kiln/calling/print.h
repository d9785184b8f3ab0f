/* Results as text, laid out as NumPy lays them out. */
#ifndef KILN_TOOLS_PRINT_H
#define KILN_TOOLS_PRINT_H

#include "runtime/abi.h"

/* A large tensor shows only its corners. Each float has the fewest digits that identify it. */
void print_tensor(const char *name, const KilnTensor *tensor);

#endif
