/* The steps that schedule one leaf. */
#ifndef KILN_BACKENDS_CPU_SCHEDULE_STEPS_H
#define KILN_BACKENDS_CPU_SCHEDULE_STEPS_H

#include "backends/cpu/target.h"
#include "passes/kernel/stages.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/transform.h"

enum { KILN_MAX_LANES = 64, KILN_MAX_UNROLL = 32 };

/* Where scheduled statements go. */
typedef struct KilnSite {
    KilnProgram *program;
    const KilnCpuTarget *target;
    KilnBlock *block;
    bool threaded;                /* Within a parallel loop. */
    const struct KilnSite *outer; /* The site of the statement that `block` belongs to, which is not there yet. */
    const KilnStatement *owner;
    const KilnFootprint *footprint; /* Of a loop that is the owner. */
} KilnSite;

typedef struct KilnPlan {
    int lanes;
    int vector_axis;            /* KILN_NONE where only folds are vectorised, or nothing is. */
    int row_axis;               /* The second axis of a register tile, or KILN_NONE. */
    int unroll[KILN_AXIS_BITS]; /* Points, or vectors, of each axis in one tile. */
    int order[KILN_AXIS_BITS];  /* The axes from the outermost loop inward. */
    int chains;             /* Independent accumulators that each fold should keep, to hide latency; 0 without folds. */
    KilnScalar dot, factor; /* The contraction that the register tile is for, and its factor along the vector axis. */
    bool packs;
    bool splits_epilogue; /* What follows the folds is worth a vector loop of its own. */
} KilnPlan;

/* Whether its points, vectors apart, must each have a leaf: one depends on the last, or has a guard of its own. */
static inline bool kiln_runs_in_turn(const KilnLeaf *leaf)
{
    return leaf->sequential || (leaf->axes->count && kiln_is_guarded(leaf));
}

/* The site within a loop that the schedule has made. Where `work` is set and worth it, threads share the loop. */
KilnSite kiln_share_loop(const KilnSite *site, KilnStatement *loop, KilnExpr work);
void kiln_schedule_leaf(const KilnSite *site, KilnStatement *statement);
/* The same for a leaf that is already in its final shape. */
void kiln_schedule_plainly(const KilnSite *site, KilnStatement *statement);

/* The same once its plan is chosen. */
void kiln_follow_plan(const KilnSite *site, KilnStatement *statement, const KilnPlan *plan);

/* choose.c */
KilnPlan kiln_choose_plan(const KilnSite *site, const KilnLeaf *leaf);
/* The fold's own axis to vectorise, or KILN_NONE. */
int kiln_choose_fold_axis(KilnScalar fold, int lanes);

/* folds.c: spreads folds over lanes and chains of accumulators. */
void kiln_spread_folds(KilnProgram *program, KilnLeaf *leaf, const KilnPlan *plan);

/* partial_folds.c: where a leaf has too few points to share among threads, they share its folds. */
void kiln_share_long_folds(const KilnSite *site, KilnStatement *statement);

/* epilogue.c: appends a leaf that stores the results of the folds, and makes the given one load them. */
void kiln_split_off_folds(const KilnSite *site, KilnStatement *statement);

/* pack.c: copies the vector operand of a dot into panels, in the order in which it is read. */
void kiln_pack_operands(const KilnSite *site, KilnStatement *statement, const KilnPlan *plan);
/* The load that a factor is, or is an elementwise function of; NULL where it cannot be packed. */
KilnScalar kiln_packed_load(KilnScalar factor);
/* Whether a scalar is the same in each step of the loop around the site. */
bool kiln_is_invariant(const KilnSite *site, KilnScalar x);

/* blocking.c: schedules a dot in blocks that fit the cache, and says whether it did. */
bool kiln_block_dot(const KilnSite *site, KilnStatement *statement, const KilnPlan *plan);

/* scatter.c: schedules a scatter in stages or for several threads, and says whether it did. */
bool kiln_restructure_scatter(const KilnSite *site, const KilnStatement *statement);

/* long_prefix.c: schedules a long prefix block by block, and says whether it did. */
bool kiln_block_prefix(const KilnSite *site, KilnStatement *statement);

/* loops.c: appends the loops that cover the leaf with tiles. */
void kiln_cover(const KilnSite *site, const KilnStatement *statement, const KilnPlan *plan, KilnExpr work);

/* prefix.c: replaces running folds by carries, which start in `block`. */
void kiln_carry_running_folds(KilnProgram *program, KilnLeaf *leaf, int lanes, bool along_lanes, KilnBlock *block);

/* shuffles.c: turns strided accesses of a tile into whole vectors and shuffles. */
void kiln_unstride(KilnProgram *program, KilnLeaf *tile);
KilnScalar kiln_shuffle(KilnProgram *program, KilnScalar a, KilnScalar b, int lanes, const uint8_t *pattern);
KilnScalar kiln_lane(KilnProgram *program, KilnScalar x, int lane);
/* The variable of a vector whose first `count` lanes are in use. */
KilnExpr kiln_lanes(KilnProgram *program, int lanes, KilnExpr count);

#endif
