/* Statements on their way into one loop over tiles. */
#ifndef KILN_PASSES_KERNEL_GROUP_H
#define KILN_PASSES_KERNEL_GROUP_H

#include "passes/kernel/partition.h"

/* `length` consecutive statements, reordered into those before the loop, its members, and those after it. */
typedef struct KilnGroup {
    KilnProgram *program;
    const KilnUsers *users;
    bool (*admits)(const struct KilnGroup *group, const KilnStatement *statement); /* NULL takes all that fit. */
    KilnArena arena;
    KilnPartition partition;
    KilnBlock before, members, after;
    int length;
    bool has_loop, threaded;

    int64_t tile;
    /* The rows are tiny tensors, so vectors run across them, and temporaries keep the shared axis innermost. */
    bool across_rows;
    KilnExpr work;
} KilnGroup;

enum { KILN_TRIED_AXES = 3 };

/* The axes to try for a group that starts with `statement`: its own, or those of the largest leaf within it. */
const KilnAxes *kiln_leading_axes(const KilnStatement *statement);
/* Fills a group that has its extent. It stays empty unless the first statement joins. */
void kiln_gather_group(KilnGroup *group, KilnStatement *const *statements, int count, int axis);
/* Takes in the leaves that set up the members' buffers, which had nothing in common with them when they came by. */
void kiln_gather_earlier(KilnGroup *group, KilnBlock *block);
/* Leaves those that must follow the group just before the statements that it never reached. Returns where. */
int kiln_put_back_later(const KilnGroup *group, KilnStatement **statements);

/* Sets the last three fields, or returns false where tiling would not pay. */
bool kiln_size_tiles(KilnGroup *group);
/* Appends the loop, and whatever must follow it. */
KilnStatement *kiln_loop_over_tiles(const KilnGroup *group, KilnBlock *block);

#endif
