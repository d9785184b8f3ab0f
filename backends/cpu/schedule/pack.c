/* A dot reads its vector factor again for every tile of rows. Packing lays that factor out in panels one tile wide,
 * in the order of reading and widened if it is narrow, as far outside the enclosing loops as it stays the same. Weights
 * are packed at compile time, unless several functions share them.
 */
#include <string.h>

#include "backends/cpu/schedule/steps.h"

static bool mentions_counter(KilnExpr index, KilnExpr counter)
{
    for (int t = 0; t < index->term_count && index->has_variables; t++) {
        for (int i = 0; i < index->terms[t].degree; i++) {
            const KilnAtom *atom = index->terms[t].atoms[i];
            if (atom == kiln_expr_atom(counter) || (atom->extent && mentions_counter(atom->extent, counter)) ||
                (atom->lhs && (mentions_counter(atom->lhs, counter) || mentions_counter(atom->rhs, counter))))
                return true;
        }
    }
    return false;
}

bool kiln_is_invariant(const KilnSite *site, KilnScalar x)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, x);
    bool invariant = site->footprint;
    KILN_EACH(part, survey.scalars)
        invariant = invariant && !((*part)->buffer && kiln_writes(site->footprint, (*part)->buffer)) &&
                    !((*part)->index && site->owner->counter && mentions_counter((*part)->index, site->owner->counter));
    kiln_arena_release(&arena);
    return invariant;
}

KilnScalar kiln_packed_load(KilnScalar factor)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey_of(&arena, factor);
    KilnScalar load = NULL;
    bool plain = true;
    KILN_EACH(x, survey.scalars) {
        plain &= (*x)->kind != KILN_SCALAR_FOLD && !((*x)->index && (*x)->operand_count);
        if ((*x)->kind == KILN_SCALAR_LOAD && (*x)->axes == factor->axes)
            load = *x;
    }
    kiln_arena_release(&arena);
    return plain ? load : NULL;
}

/* The last panel may reach past the factor's edge. No result depends on those columns. */
static KilnScalar allow_overrun(void *program, KilnScalar x)
{
    return x->kind == KILN_SCALAR_LOAD ? kiln_scalar_load(program, x->buffer, x->index, true) : x;
}

typedef struct Packer {
    const KilnSite *site;
    const KilnStatement *statement;
    KilnExpr vector;
    int64_t width;
    KilnScalar factor, packed;
} Packer;

/* The axes of the panels: those of the leaf that the factor depends on, the panel, the fold's, and the column. */
typedef struct Layout {
    int rank;
    KilnExpr variables[KILN_AXIS_BITS], shape[KILN_AXIS_BITS];
    int panel_axis;
} Layout;

static void add_axis(Layout *layout, KilnExpr variable, KilnExpr extent)
{
    layout->variables[layout->rank] = variable;
    layout->shape[layout->rank++] = extent;
}

static Layout lay_out(const Packer *packer, const KilnAxes *over)
{
    const KilnAxes *axes = packer->statement->leaf.axes;
    KilnExpr width = kiln_expr(packer->vector->pool, packer->width);
    Layout layout = {0};
    for (int i = 0; i < axes->count; i++)
        if (axes->variables[i] != packer->vector && axes->variables[i]->axes & packer->factor->axes)
            add_axis(&layout, axes->variables[i], kiln_extent(axes->variables[i]));
    layout.panel_axis = layout.rank;
    add_axis(&layout, kiln_expr_div(packer->vector, width), kiln_expr_ceil_div(kiln_extent(packer->vector), width));
    for (int i = 0; i < over->count; i++)
        if (over->variables[i]->axes & packer->factor->axes)
            add_axis(&layout, over->variables[i], kiln_extent(over->variables[i]));
    add_axis(&layout, kiln_expr_mod(packer->vector, width), width);
    return layout;
}

/* Packs a weight now, if its index is affine. Says whether it did. */
static bool pack_weight(KilnProgram *program, const KilnAxes *axes, KilnScalar load, KilnFlatBuffer *panels)
{
    const KilnFlatBuffer *weight = load->buffer;
    if (!weight || !weight->packs_ahead || !kiln_expr_is_constant(axes->points))
        return false;
    int64_t strides[KILN_AXIS_BITS] = {0}, at[KILN_AXIS_BITS] = {0}, source = load->index->constant;
    KilnExpr rest = load->index;
    for (int i = 0; i < axes->count; i++) {
        KilnExpr stride = kiln_expr_factor(rest, kiln_expr_atom(axes->variables[i]), &rest);
        if (!kiln_expr_is_constant(stride))
            return false;
        strides[i] = stride->constant;
    }
    size_t size = (size_t)kiln_elements[weight->element].bytes;
    char *data =
        kiln_expr_is_constant(rest) ? kiln_try_alloc(program->arena, (size_t)axes->points->constant, size) : NULL;
    if (!data)
        return false;
    for (int64_t point = 0; point < axes->points->constant; point++) {
        if (source >= 0 && source < weight->count->constant)
            memcpy(data + (size_t)point * size, (const char *)weight->data + (size_t)source * size, size);
        for (int i = axes->count - 1; i >= 0; i--) {
            source += strides[i];
            if (++at[i] < kiln_extent(axes->variables[i])->constant)
                break;
            source -= at[i] * strides[i];
            at[i] = 0;
        }
    }
    panels->storage = KILN_IN_WEIGHTS;
    panels->data = data;
    panels->packs_ahead = true;
    return true;
}

static void fill_panels(const Packer *packer, const Layout *layout, KilnFlatBuffer *panels)
{
    KilnProgram *program = packer->site->program;
    KilnExpr index[KILN_AXIS_BITS];
    KilnStatement copy = {KILN_LEAF, packer->statement->origin,
                          .leaf.axes = kiln_axes_of_shape(program, false, layout->rank, layout->shape, index)};
    KilnTransform transform = {.program = program};
    for (int i = 0; i < layout->rank - 1; i++)
        if (i != layout->panel_axis)
            kiln_replace_axis(&transform, layout->variables[i], index[i]);
    kiln_replace_axis(
        &transform, packer->vector,
        kiln_expr_add(kiln_expr_times(index[layout->panel_axis], packer->width), index[layout->rank - 1]));
    bool ragged = !kiln_expr_is(kiln_expr_mod(kiln_extent(packer->vector), layout->shape[layout->rank - 1]), 0);
    transform.hook = ragged ? allow_overrun : NULL;
    transform.context = program;
    KilnScalar value = kiln_transform(&transform, packer->factor);
    kiln_transform_release(&transform);
    if (pack_weight(program, copy.leaf.axes, value, panels))
        return;
    kiln_add_store(program, &copy.leaf, panels, kiln_flat_offset(program, layout->rank, layout->shape, index), value);
    const KilnSite *site = packer->site;
    while (kiln_is_invariant(site, packer->factor))
        site = site->outer;
    kiln_schedule_leaf(site, &copy);
}

static KilnScalar pack(void *context, KilnScalar fold)
{
    Packer *packer = context;
    KilnProgram *program = packer->site->program;
    if (packer->packed || !kiln_is_contraction(fold, packer->statement->leaf.axes))
        return fold;
    KilnScalar product = fold->operands[1], factors[2] = {product->operands[0], product->operands[1]};
    int side = (factors[1]->axes & packer->vector->axes) != 0;
    packer->factor = factors[side];
    if (!kiln_packed_load(packer->factor) || !(packer->factor->axes & packer->vector->axes) ||
        factors[1 - side]->axes & packer->vector->axes)
        return fold;
    Layout layout = lay_out(packer, fold->over);
    KilnExpr count = kiln_expr(program->exprs, 1);
    for (int i = 0; i < layout.rank; i++)
        count = kiln_expr_mul(count, kiln_bounding_count(layout.shape[i]));
    KilnFlatBuffer *panels = kiln_buffer(program, packer->factor->element, count, KILN_IN_WORKSPACE);
    fill_panels(packer, &layout, panels);
    factors[side] = packer->packed =
        kiln_scalar_place(program, panels, kiln_flat_offset(program, layout.rank, layout.shape, layout.variables));
    product = kiln_scalar(program, *product, 2, factors);
    return kiln_fold_like(program, fold, fold->over, fold->operands, &product);
}

void kiln_pack_operands(const KilnSite *site, KilnStatement *statement, const KilnPlan *plan)
{
    Packer packer = {.site = site,
                     .statement = statement,
                     .vector = statement->leaf.axes->variables[plan->vector_axis],
                     .width = (int64_t)plan->lanes * plan->unroll[plan->vector_axis]};
    kiln_transform_leaf(&(KilnTransform){.program = site->program, .hook = pack, .context = &packer}, &statement->leaf);
}
