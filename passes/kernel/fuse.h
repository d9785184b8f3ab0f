/* Decides which values of a graph get memory. The others are computed within their users. */
#ifndef KILN_PASSES_KERNEL_FUSE_H
#define KILN_PASSES_KERNEL_FUSE_H

#include "ir/graph.h"

/* Moves the readers of a value ahead of the op that could update it in place, where they do not depend on that op. */
void kiln_order_readers_first(KilnModule *module);

/* A flag for each value, by id. */
bool *kiln_choose_stored_values(const KilnModule *module, bool for_gpu, KilnArena *arena);

/* The operands that a node would like to overwrite are `count` from `first`, and become its results in order. */
int kiln_overwritten_operands(const KilnNode *node, int *first);
/* Looks through reindexing and reshaping. */
KilnValue *kiln_viewed_value(KilnValue *value);
/* Whether the node is a PAD with interior padding. */
bool kiln_pads_gaps(const KilnNode *node);
/* The number of elements that a REDUCE or DOT folds into each result. */
KilnExpr kiln_folded_count(const KilnNode *node);
/* Whether that number is small enough for the fold to be written out. */
bool kiln_is_short_fold(const KilnNode *node);

#endif
