/* What kiln's own library routines share. They hold no state and need only libc and libm. */
#ifndef KILN_BACKENDS_ROUTINES_ROUTINE_H
#define KILN_BACKENDS_ROUTINES_ROUTINE_H

#include <stdbool.h>

#include "backends/support/processor.h"
#include "runtime/custom_call.h"

#define KILN_ALWAYS_INLINE static inline __attribute__((always_inline))
#define KILN_DECLARE_ROUTINE(name) const char *name(const KilnCustomCall *call);

/* The routines are built for the baseline processor. Their innermost loops have a second copy with vectors twice as
 * wide, which does the same arithmetic and so gives the same bits. */
#if defined(__x86_64__)
#define KILN_WIDE_VECTORS __attribute__((target("avx2")))
#define KILN_HAS_WIDE_VECTORS() (!kiln_missing_feature(KILN_AVX2))
#else
#define KILN_WIDE_VECTORS
#define KILN_HAS_WIDE_VECTORS() false
#endif

/* Does items [begin, end). No two tasks with the same slot run at once. */
typedef void (*KilnShare)(void *closure, int64_t begin, int64_t end, int64_t slot);

/* Covers [0, count), on several threads if that pays. `item_cost` is roughly in cycles. Scratch is sized before
 * the thread count is known, so it comes in `slots` parts; pass `count` where tasks need none. */
void kiln_share_work(const KilnCustomCall *call, KilnShare task, void *closure, int64_t count, int64_t item_cost,
                     int64_t slots);

int64_t kiln_worker_count(const KilnCustomCall *call);

/* The product of the sizes of axes [first, end). */
static inline int64_t kiln_extent(const KilnBuffer *buffer, int first, int end)
{
    int64_t product = 1;
    for (int axis = first; axis < end; axis++)
        product *= buffer->shape[axis];
    return product;
}

/* The size of an axis counted from the end: 1 is the last. */
static inline int64_t kiln_last_size(const KilnBuffer *buffer, int from_end)
{
    return buffer->shape[buffer->rank - from_end];
}

static inline int64_t kiln_smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t kiln_larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
