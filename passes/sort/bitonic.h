#ifndef KILN_PASSES_SORT_BITONIC_H
#define KILN_PASSES_SORT_BITONIC_H

#include "ir/builder.h"

/* A stable sort as loops whose steps are parallel. It orders by unsigned words, the most significant first, or without
 * any by the comparator. Gives the place in its row that each kept element came from. */
KilnValue *kiln_bitonic_sort(KilnBuilder *b, const KilnNode *sort, int word_count, KilnValue *const *words);

#endif
