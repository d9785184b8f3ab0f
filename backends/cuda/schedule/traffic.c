/* Neighbouring threads should touch neighbouring elements, and each as many at once as one instruction can. */
#include <math.h>
#include <stdlib.h>

#include "backends/cuda/schedule/cost.h"
#include "backends/cuda/schedule/tuning.h"

enum { MAX_NEAR_STRIDE = 4 };

/* The index as it is away from the edges of a pad. */
static KilnExpr without_clamps(KilnExpr index)
{
    KilnExpr sum = kiln_expr(index->pool, index->constant);
    for (int t = 0; t < index->term_count; t++) {
        KilnExpr product = kiln_expr(index->pool, index->terms[t].coefficient);
        for (int i = 0; i < index->terms[t].degree; i++) {
            const KilnAtom *atom = index->terms[t].atoms[i];
            bool clamps =
                (atom->kind == KILN_ATOM_MIN || atom->kind == KILN_ATOM_MAX) && !atom->lhs->axes != !atom->rhs->axes;
            product = kiln_expr_mul(product, clamps ? without_clamps(atom->lhs->axes ? atom->lhs : atom->rhs)
                                                    : kiln_expr_of_atom(index->pool, atom));
        }
        sum = kiln_expr_add(sum, product);
    }
    return sum;
}

/* 0 unless it is a constant. */
static int64_t stride_of(KilnScalar place, KilnExpr variable)
{
    KilnExpr stride = place->kind == KILN_SCALAR_LOAD ? kiln_stride(without_clamps(place->index), variable) : NULL;
    return stride && kiln_expr_is_constant(stride) ? stride->constant : 0;
}

static double traffic_of(KilnScalar place, const KilnAxes *axes, double fold_steps, KilnExpr variable)
{
    int64_t stride = variable ? llabs(stride_of(place, variable)) : place->kind == KILN_SCALAR_LOAD;
    if (!stride || stride > MAX_NEAR_STRIDE)
        return 0;
    double elements = place->axes & ~axes->mask ? fold_steps : 1;
    for (int i = 0; i < axes->count; i++)
        if (place->axes & axes->variables[i]->axes)
            elements *= kiln_likely(kiln_extent(axes->variables[i]));
    return elements / (double)stride;
}

double kiln_traffic_along(const KilnLeaf *leaf, const KilnSurvey *survey, KilnExpr variable)
{
    double fold_steps = 1, traffic = 0;
    KILN_EACH(x, survey->scalars)
        if ((*x)->over)
            fold_steps = fmax(fold_steps, kiln_likely((*x)->over->points));
    KILN_EACH(x, survey->scalars)
        traffic += traffic_of(*x, leaf->axes, fold_steps, variable);
    KILN_EACH(store, leaf->stores)
        traffic += traffic_of(store->target, leaf->axes, fold_steps, variable);
    return traffic;
}

KilnExpr kiln_contiguous_axis(const KilnLeaf *leaf, const KilnSurvey *survey, const KilnAxes *axes)
{
    KilnExpr best = NULL;
    double most = 0;
    for (int i = 0; i < axes->count; i++) {
        double traffic = kiln_traffic_along(leaf, survey, axes->variables[i]);
        if (traffic >= most) {
            best = axes->variables[i];
            most = traffic;
        }
    }
    return best;
}

int64_t kiln_index_alignment(KilnExpr index)
{
    uint64_t bits = (uint64_t)index->constant | KILN_ACCESS_BYTES;
    for (int t = 0; t < index->term_count; t++)
        bits |= (uint64_t)index->terms[t].coefficient;
    return (int64_t)(bits & -bits);
}

/* The places that run along an axis, by whether they can be accessed several elements at a time. */
typedef struct Accesses {
    int wide, narrow;
    int64_t width; /* With more than the widest elements fill, a warp's accesses to those would no longer be dense. */
} Accesses;

static void count_access(Accesses *accesses, KilnScalar place, KilnExpr variable)
{
    int64_t stride = stride_of(place, variable);
    if (llabs(stride) != 1 || place->buffer->storage == KILN_IN_STACK)
        return;
    KilnExpr start = kiln_expr_plus(kiln_expr_sub(place->index, kiln_expr_times(variable, stride)), stride < 0);
    int64_t aligned = place->flags & KILN_SPECULATIVE || start->axes & variable->axes ? 1 : kiln_index_alignment(start);
    int64_t most = KILN_ACCESS_BYTES / kiln_elements[place->element].bytes, width = aligned < most ? aligned : most;
    if (width > 1 && (!accesses->wide++ || width < accesses->width))
        accesses->width = width;
    accesses->narrow += width == 1;
}

int kiln_access_width(const KilnLeaf *leaf, const KilnSurvey *survey, KilnExpr variable, KilnExpr extent)
{
    Accesses accesses = {0};
    KILN_EACH(x, survey->scalars)
        count_access(&accesses, *x, variable);
    KILN_EACH(store, leaf->stores)
        count_access(&accesses, store->target, variable);
    /* As in a stencil, narrow accesses are only dense where each thread takes one point. */
    int64_t width = accesses.wide && accesses.wide >= accesses.narrow ? accesses.width : 1;
    while (width > 1 &&
           (width > kiln_index_alignment(extent) || width * survey->scalars.count > KILN_MAX_UNROLLED_SCALARS))
        width /= 2;
    return (int)width;
}
