/* How long statements take on a GPU, and which way their memory lies. */
#ifndef KILN_BACKENDS_CUDA_SCHEDULE_COST_H
#define KILN_BACKENDS_CUDA_SCHEDULE_COST_H

#include "passes/kernel/survey.h"

/* A likely value of a size. People bring larger arrays to a GPU than kiln_estimate assumes. */
double kiln_likely(KilnExpr size);
/* The least power of two that is no less than `wanted`, within the bounds. */
int kiln_power_of_two(double wanted, int least, int most);

/* Whether threads may compute parts of a fold over that many steps, and then combine them. */
bool kiln_may_regroup(KilnScalar fold, KilnExpr steps);
/* How many threads a leaf can keep busy. */
double kiln_parallelism(const KilnLeaf *leaf);

/* Within one launch, shared evenly among `teams` blocks, or single threads if `alone`. Infinite if it cannot be. */
double kiln_time_within(KilnProgram *program, const KilnStatement *statement, double teams, bool alone);
/* The same for one block, which may leave the statement to one thread. */
double kiln_time_in_block(KilnProgram *program, const KilnStatement *statement);
/* With launches of its own, and its loops on the host. */
double kiln_time_apart(KilnProgram *program, const KilnStatement *statement);
/* With a launch for each large statement, and one for each run of those that fit a block. */
double kiln_time_ungrouped(KilnProgram *program, const KilnBlock *block);
bool kiln_fits_block(KilnProgram *program, const KilnStatement *statement);

/* The elements that the surveyed loads and the leaf's stores touch in runs along an axis, the leaf's or a fold's.
 * A NULL variable counts them all. */
double kiln_traffic_along(const KilnLeaf *leaf, const KilnSurvey *survey, KilnExpr variable);
/* The axis with the most such traffic, or else the last. NULL without axes. */
KilnExpr kiln_contiguous_axis(const KilnLeaf *leaf, const KilnSurvey *survey, const KilnAxes *axes);
/* A power of two that always divides the index. */
int64_t kiln_index_alignment(KilnExpr index);
/* How many neighbours along an axis a thread should take so as to make wide accesses. It divides `extent`. */
int kiln_access_width(const KilnLeaf *leaf, const KilnSurvey *survey, KilnExpr variable, KilnExpr extent);

#endif
