#include "backends/cuda/schedule/product.h"

#include "passes/kernel/partition.h"

/* Below these, kiln's own kernel has the advantage of its epilogue, and the library need not open cuBLAS. */
enum { MIN_CUBLAS_SIDE = 32, MIN_CUBLAS_PRODUCTS = 1 << 25 };

bool kiln_find_product(const KilnLeaf *leaf, const KilnSurvey *survey, KilnProduct *product)
{
    KilnScalar fold = kiln_find_scalar(survey, KILN_SCALAR_FOLD);
    KILN_EACH(x, survey->scalars)
        if ((*x)->kind == KILN_SCALAR_FOLD && *x != fold)
            return false;
    if (!kiln_reuses_both_factors(fold, leaf->axes) || fold->op != KILN_OP_ADD || fold->operands[1]->op != KILN_OP_MUL)
        return false;
    /* The columns are the axes that the result runs along, whichever factor has them. */
    const KilnScalar *factors = fold->operands[1]->operands;
    KilnExpr last = kiln_contiguous_axis(leaf, &(KilnSurvey){0}, leaf->axes);
    bool swapped = factors[0]->axes & ~factors[1]->axes & last->axes;
    KilnScalar left = factors[swapped], right = factors[!swapped];
    *product = (KilnProduct){fold,
                             left,
                             right,
                             kiln_walk(leaf->axes, ~(left->axes ^ right->axes), NULL),
                             kiln_walk(leaf->axes, left->axes & ~right->axes, NULL),
                             kiln_walk(leaf->axes, right->axes & ~left->axes, NULL),
                             kiln_walk(fold->over, fold->over->mask, NULL)};
    return product->rows.count && product->columns.count;
}

/* Takes the walk's one axis out of `index`. Returns its stride, or NULL. */
static KilnExpr take_stride(KilnExpr *index, const KilnWalk *walk)
{
    if (!walk->count)
        return kiln_expr(walk->pool, 0);
    KilnExpr stride = walk->count == 1 ? kiln_stride(*index, walk->variables[0]) : NULL;
    if (stride)
        *index = kiln_expr_sub(*index, kiln_expr_mul(stride, walk->variables[0]));
    return stride && stride->range.low >= 0 ? stride : NULL;
}

bool kiln_find_matrix(KilnScalar place, const KilnWalk *batches, const KilnWalk *rows, const KilnWalk *columns,
                      KilnStridedMatrix *matrix)
{
    if (place->kind != KILN_SCALAR_LOAD || place->operand_count || place->flags & KILN_SPECULATIVE)
        return false;
    *matrix = (KilnStridedMatrix){place->buffer, .start = place->index};
    matrix->batch = take_stride(&matrix->start, batches);
    matrix->row = take_stride(&matrix->start, rows);
    matrix->column = take_stride(&matrix->start, columns);
    return matrix->batch && matrix->row && matrix->column &&
           ((kiln_expr_is(matrix->column, 1) && kiln_expr_proves_le(kiln_walk_length(columns), matrix->row)) ||
            (kiln_expr_is(matrix->row, 1) && kiln_expr_proves_le(kiln_walk_length(rows), matrix->column)));
}

static bool is_large(const KilnProduct *product)
{
    double products = kiln_estimate(kiln_walk_length(&product->batches));
    const KilnWalk *sides[] = {&product->rows, &product->columns, &product->depth};
    for (int i = 0; i < KILN_COUNT_OF(sides); i++) {
        double side = kiln_estimate(kiln_walk_length(sides[i]));
        products *= side >= MIN_CUBLAS_SIDE ? side : 0;
    }
    return products >= MIN_CUBLAS_PRODUCTS;
}

static bool stores_it_plainly(const KilnLeaf *leaf, const KilnProduct *product)
{
    const KilnStore *store = &leaf->stores.items[0];
    KilnStridedMatrix result;
    bool plain = store->value->kind == KILN_SCALAR_COMPONENT && kiln_scalar_is(product->fold->operands[0], 0);
    return leaf->stores.count == 1 && (plain || kiln_added_fold(store)) &&
           kiln_find_matrix(store->target, &product->batches, &product->rows, &product->columns, &result);
}

bool kiln_leave_to_cublas(const KilnCrew *host, KilnLeaf leaf, const KilnSurvey *survey)
{
    KilnProgram *program = host->program;
    KilnProduct p;
    KilnStridedMatrix matrix;
    if (host->conditional || !kiln_find_product(&leaf, survey, &p) || !kiln_is_float(p.fold->element) ||
        !is_large(&p) || !kiln_find_matrix(p.left, &p.batches, &p.rows, &p.depth, &matrix) ||
        !kiln_find_matrix(p.right, &p.batches, &p.depth, &p.columns, &matrix))
        return false;
    KilnStatement *call = kiln_append_leaf(program, host->block, leaf.axes);
    call->origin = host->origin;
    if (stores_it_plainly(&leaf, &p)) {
        call->leaf = leaf;
        return true;
    }
    KilnExpr index = p.batches.count ? p.batches.variables[0] : kiln_expr(program->exprs, 0);
    index = kiln_expr_add(kiln_expr_mul(index, kiln_walk_length(&p.rows)), p.rows.variables[0]);
    index = kiln_expr_add(kiln_expr_mul(index, kiln_walk_length(&p.columns)), p.columns.variables[0]);
    KilnScalar place =
        kiln_scalar_place(program, kiln_buffer(program, p.fold->element, leaf.axes->points, KILN_IN_WORKSPACE), index);
    KilnMonoid sum = kiln_monoid_of(program, p.fold);
    kiln_assign(program, &call->leaf, place, kiln_fold_over(&sum, p.fold->over, sum.identity, sum.inputs)[0]);
    kiln_replace_fold(&sum, &leaf, kiln_join(&sum, sum.initial, &place));
    kiln_spread_leaf(host, leaf);
    return true;
}
