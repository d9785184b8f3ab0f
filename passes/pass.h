/* What a graph pass is given, and the walk that most of them are built on. */
#ifndef KILN_PASSES_PASS_H
#define KILN_PASSES_PASS_H

#include "ir/builder.h"

typedef struct KilnPass {
    KilnModule *module;
    KilnDiagnostics *diagnostics;
    KilnArena *scratch; /* Released when the pass returns. */
    bool changed;
    bool for_gpu;
} KilnPass;

/* A rule either leaves `node` alone and returns false, or replaces each of its results and returns true.
 * The builder inserts before the node. */
typedef bool (*KilnRule)(void *state, KilnBuilder *b, KilnNode *node);

/* Offers every node of every function to `rule`: operands before their users, regions before their owner, and
 * the nodes that a rule builds straight after it. Replaced nodes are removed and their uses redirected. */
KilnResult kiln_rewrite(KilnPass *pass, KilnRule rule, void *state);

/* Both return true, so that a rule can end with them. A NULL replacement fails the pass. */
bool kiln_replace(KilnNode *node, KilnValue *replacement);
bool kiln_replace_all(KilnNode *node, KilnValue *const *replacements);

#endif
