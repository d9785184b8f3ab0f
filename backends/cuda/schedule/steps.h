/* The steps that spread one leaf over threads. */
#ifndef KILN_BACKENDS_CUDA_SCHEDULE_STEPS_H
#define KILN_BACKENDS_CUDA_SCHEDULE_STEPS_H

#include "backends/cuda/schedule/cost.h"
#include "backends/cuda/schedule/tuning.h"
#include "passes/kernel/transform.h"

/* Where scheduled statements go, and who runs them: on the host, before any launch, or else within one. */
typedef struct KilnCrew {
    KilnProgram *program;
    KilnBlock *block;
    const KilnNode *origin;
    KilnStatement *launch; /* NULL on the host. */
    KilnExpr first;        /* These become those of the loops that its threads share. NULL is one thread alone. */
    int step;
    bool conditional; /* The device decides whether this runs at all, which a call of cuBLAS cannot wait for. */
} KilnCrew;

/* crew.c */

/* The threads of each block of a launch. */
KilnCrew kiln_crew_of(KilnProgram *program, KilnStatement *launch);
KilnCrew kiln_launch_blocks(const KilnCrew *host, KilnExpr blocks, int threads);
/* The crew itself, or on the host that of a new launch with a thread for each slot. */
KilnCrew kiln_crew_for(const KilnCrew *crew, KilnExpr slots);
/* A loop whose steps the crew shares. */
KilnStatement *kiln_share_slots(const KilnCrew *crew, KilnExpr slots);
/* The threads that are there to be kept busy. */
int kiln_crew_size(const KilnCrew *crew);
/* A leaf without axes. */
KilnLeaf *kiln_thread_leaf(const KilnCrew *crew, KilnBlock *block);
void kiln_append_barrier(const KilnCrew *crew, KilnBlock *block);
void kiln_put_in_shared_memory(KilnStatement *launch, KilnFlatBuffer *buffer);
KilnFlatBuffer *kiln_shared_buffer(const KilnCrew *crew, KilnElement element, int64_t count);
/* The place of a new variable of each thread. */
KilnScalar kiln_register(KilnProgram *program, KilnElement element);
void kiln_assign(KilnProgram *program, KilnLeaf *leaf, KilnScalar place, KilnScalar value);
KilnScalar kiln_is_below(KilnProgram *program, KilnExpr a, KilnExpr b);

/* walk.c */

/* Some axes, counted through as one. The last moves fastest, by `width` at a time. */
typedef struct KilnWalk {
    int count, width;
    KilnExpr variables[KILN_AXIS_BITS];
    KilnExprPool *pool;
} KilnWalk;

/* The axes in `mask`, in their own order but for `last`, which may be NULL. */
KilnWalk kiln_walk(const KilnAxes *axes, uint64_t mask, KilnExpr last);
KilnExpr kiln_walk_length(const KilnWalk *walk);
/* Has the transform replace the axes by their values at one lane of a step. Returns whether there is such a point;
 * where there is not, the values are those of another. The walk must have at least one. */
KilnScalar kiln_walk_to(KilnTransform *transform, const KilnWalk *walk, KilnExpr step, int lane);
/* Has it replace them by the counters of new loops instead, and returns the innermost block. */
KilnBlock *kiln_loop_through(KilnTransform *transform, const KilnWalk *walk, KilnBlock *block);

/* monoid.c */

/* A fold in a form that has an identity, so that a thread without any of its steps has something to give. */
typedef struct KilnMonoid {
    KilnProgram *program;
    KilnScalar fold, model;
    int width;
    int added; /* 1 where the first component is not the fold's own, but says whether there are any steps. */
    bool commutes;
    KilnScalar *identity, *initial, *inputs;
} KilnMonoid;

KilnMonoid kiln_monoid_of(KilnProgram *program, KilnScalar fold);
/* These return new arrays of the monoid's width. */
KilnScalar *kiln_join(const KilnMonoid *monoid, const KilnScalar *earlier, const KilnScalar *later);
KilnScalar *kiln_choose(const KilnMonoid *monoid, KilnScalar condition, const KilnScalar *if_true,
                        const KilnScalar *if_false);
/* The inputs under a transform, which is released, or the identity unless `exists`. */
KilnScalar *kiln_inputs_at(const KilnMonoid *monoid, KilnTransform *transform, KilnScalar exists);
KilnScalar *kiln_fold_over(const KilnMonoid *monoid, const KilnAxes *over, const KilnScalar *initial,
                           const KilnScalar *inputs);
/* Joins each thread's values with those of the thread at `distance`, a power of two. `others` receives the latter. */
KilnScalar *kiln_join_across(const KilnMonoid *monoid, KilnExpr thread, int distance, const KilnScalar *own,
                             KilnScalar **others);
KilnScalar kiln_is_upper(KilnProgram *program, KilnExpr thread, int distance);
/* The values as new registers, which `leaf` sets. */
KilnScalar *kiln_keep(const KilnMonoid *monoid, KilnLeaf *leaf, const KilnScalar *values);

/* Threads without work still take part in shuffles, but must not read what others may be writing. */
typedef struct KilnGuard {
    KilnLeaf *before, *within; /* NULL where all threads have work. */
} KilnGuard;

KilnGuard kiln_append_guard(const KilnCrew *crew, KilnBlock *block, KilnScalar has_work);
/* The values, or the identity in a thread without work. */
KilnScalar *kiln_guarded(const KilnMonoid *monoid, KilnGuard guard, KilnScalar *values);
/* Gives the users of a fold's components these values instead. */
void kiln_replace_fold(const KilnMonoid *monoid, KilnLeaf *leaf, const KilnScalar *values);

/* leaf.c: chooses among the rest. Those that return a bool say whether the leaf was one for them. */
void kiln_spread_leaf(const KilnCrew *crew, KilnLeaf leaf);

/* points.c: a thread for each point or few. */
void kiln_spread_points(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey);
/* A thread for each point of the other axes, which takes those in `serial` in order. */
void kiln_spread_lines(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey, uint64_t serial);

bool kiln_spread_reduction(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey);
void kiln_spread_prefix(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey);
/* Returns the way that it chose, for users. */
const char *kiln_spread_scatter(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey);
/* `x` where the store is `target = op(target, x)`, and else NULL. */
KilnScalar kiln_update_of(const KilnStore *store);
void kiln_scatter_in_order(const KilnCrew *crew, KilnLeaf leaf, const KilnSurvey *survey);
bool kiln_tile_transpose(const KilnCrew *host, KilnLeaf leaf, const KilnSurvey *survey);
bool kiln_tile_dot(const KilnCrew *host, KilnLeaf leaf, const KilnSurvey *survey);

/* launch.c: schedules what a launch of several statements holds. */
void kiln_schedule_launch(KilnProgram *program, KilnStatement *launch);

#endif
