/* Steps that combine many elements: reduce, prefix, scatter, sort and dot. */
#include <math.h>

#include "tests/random/generator.h"

/* The inputs of a reduce, prefix or scatter, and how they combine. */
typedef struct Fold {
    int count;
    KilnValue *old[2], *new[2]; /* Initial values or targets, and inputs or updates. */
    KilnRegion *region;
    double bounds[2];
    bool is_rounded;
} Fold;

static KilnBuilder open_region(Generator *g, KilnRegion **region, int count, KilnValue *const *inputs)
{
    const KilnType *types[6];
    for (int i = 0; i < 2 * count; i++)
        types[i] = kiln_scalar_type(g->module, inputs[i % count]->type->element);
    *region = kiln_region_create(g->module, 2 * count, types);
    return kiln_builder_in(g->b, *region);
}

/* A sum of positive fractions: its last bits depend on the grouping, which the thread count must not change. */
static bool wants_rounded_sum(Generator *g, KilnElement element)
{
    return g->scope.depth == 0 && (element == KILN_F32 || element == KILN_F64) && chance(g, 25);
}

static KilnValue *fractions(Generator *g, KilnValue *x)
{
    KilnValue *positive = kiln_unary(g->b, KILN_OP_ABS, limited(g, x, 100));
    return kiln_binary(g->b, KILN_OP_DIV, positive, kiln_float_like(g->b, x, 7));
}

/* Whether `terms` elements can be summed exactly, once limited. */
static bool prepare_sum(Generator *g, Fold *fold, int lane, double terms)
{
    KilnElement element = fold->new[lane]->type->element;
    double room = exact_limit(element) / 2;
    if (room < terms)
        return false;
    fold->is_rounded = fold->count == 1 && wants_rounded_sum(g, element);
    fold->old[lane] = fold->is_rounded ? fractions(g, fold->old[lane]) : limited(g, fold->old[lane], room);
    fold->new[lane] =
        fold->is_rounded ? fractions(g, fold->new[lane]) : limited(g, fold->new[lane], room / fmax(terms, 1));
    fold->bounds[lane] = bound_of(g, fold->old[lane]) + terms * bound_of(g, fold->new[lane]);
    return true;
}

/* The first that is not zero: associative, and far from commutative. */
static KilnValue *first_nonzero(KilnBuilder *b, KilnValue *old, KilnValue *new)
{
    return kiln_select(b, kiln_binary(b, KILN_OP_NE, old, kiln_integer_like(b, old, 0)), old, new);
}

/* a + b + c a b, with an outer c. */
static KilnValue *twisted_sum(KilnBuilder *b, KilnValue *old, KilnValue *new, KilnValue *c)
{
    KilnValue *product = kiln_binary(b, KILN_OP_MUL, kiln_binary(b, KILN_OP_MUL, old, new), c);
    return kiln_binary(b, KILN_OP_ADD, kiln_binary(b, KILN_OP_ADD, old, new), product);
}

/* A sum that no pass turns back into plain arithmetic: old + new, by way of a loop whose length is in the data. */
static KilnValue *sum_by_counting(KilnBuilder *b, KilnValue *old, KilnValue *new)
{
    KilnValue *steps = kiln_binary(b, KILN_OP_AND, new, kiln_integer_like(b, new, 3));
    KilnValue *most = kiln_binary(b, KILN_OP_ADD, old, kiln_binary(b, KILN_OP_SUB, new, steps));
    KilnRegion *body = kiln_loop_body(b, 1, &most);
    KilnBuilder inside = kiln_builder_in(b, body);
    KilnValue *next = kiln_unary(&inside, KILN_OP_NEG, kiln_unary(&inside, KILN_OP_NOT, body->parameters[1]));
    kiln_region_set_results(b->module, body, 1, &next);
    return kiln_result(kiln_loop(b, kiln_convert(b, steps, KILN_I64), 1, &most, body), 0);
}

static KilnValue *combine_integers(Generator *g, KilnBuilder *b, KilnValue *old, KilnValue *new)
{
    if (chance(g, 8))
        return twisted_sum(b, old, new, value_of(g, old->type));
    if (chance(g, 8))
        return sum_by_counting(b, old, new);
    KilnOp op = ONE_OF(g, KilnOp, KILN_OP_ADD, KILN_OP_ADD, KILN_OP_ADD, KILN_OP_ADD, KILN_OP_MUL, KILN_OP_MIN,
                       KILN_OP_MAX, KILN_OP_MAX, KILN_OP_AND, KILN_OP_OR, KILN_OP_XOR);
    return chance(g, 85) ? kiln_binary(b, op, old, new) : kiln_binary(b, op, new, old);
}

/* Pass 0 terms where a float sum is not wanted. */
static KilnValue *combine_lane(Generator *g, KilnBuilder *b, Fold *fold, int lane, double terms)
{
    KilnValue *old = fold->region->parameters[lane], *new = fold->region->parameters[fold->count + lane];
    KilnElement element = old->type->element;
    if (chance(g, 12))
        return chance(g, 30) ? new : first_nonzero(b, old, new);
    if (element == KILN_BOOL)
        return kiln_binary(b, ONE_OF(g, KilnOp, KILN_OP_AND, KILN_OP_OR, KILN_OP_XOR), old, new);
    if (kiln_is_integer(element))
        return combine_integers(g, b, old, new);
    if (terms > 0 && chance(g, 70) && prepare_sum(g, fold, lane, terms))
        return kiln_binary(b, KILN_OP_ADD, old, new);
    return kiln_is_complex(element) ? new : kiln_binary(b, chance(g, 50) ? KILN_OP_MIN : KILN_OP_MAX, old, new);
}

/* Composes maps x -> a x + b. */
static void compose_affine(KilnBuilder *b, KilnValue *const *p, KilnValue **results)
{
    results[0] = kiln_binary(b, KILN_OP_MUL, p[0], p[2]);
    results[1] = kiln_binary(b, KILN_OP_ADD, kiln_binary(b, KILN_OP_MUL, p[1], p[2]), p[3]);
}

/* The greatest of the first lane with its partner: the earliest such, or as JAX has it, that of the least partner. */
static void keep_greatest(Generator *g, KilnBuilder *b, Fold *fold, KilnValue **results)
{
    KilnValue *const *p = fold->region->parameters;
    KilnValue *keeps;
    if (chance(g, 40)) {
        keeps = kiln_binary(b, KILN_OP_LE, p[2], p[0]);
    } else {
        KilnValue *tied = kiln_binary(b, KILN_OP_EQ, p[0], p[2]);
        KilnValue *wins_tie = kiln_binary(b, KILN_OP_AND, tied, kiln_binary(b, KILN_OP_LT, p[1], p[3]));
        keeps = kiln_binary(b, KILN_OP_OR, kiln_binary(b, KILN_OP_LT, p[2], p[0]), wins_tie);
    }
    fold->old[0] = without_nan(g, fold->old[0]);
    fold->new[0] = without_nan(g, fold->new[0]);
    for (int lane = 0; lane < 2; lane++)
        results[lane] = kiln_select(b, keeps, p[lane], p[2 + lane]);
}

static void choose_combiner(Generator *g, Fold *fold, double terms)
{
    KilnBuilder b = open_region(g, &fold->region, fold->count, fold->new);
    KilnValue *results[2];
    KilnElement first = fold->new[0]->type->element, last = fold->new[fold->count - 1]->type->element;
    for (int lane = 0; lane < fold->count; lane++)
        fold->bounds[lane] = fmax(bound_of(g, fold->old[lane]), bound_of(g, fold->new[lane]));
    if (fold->count == 2 && first == last && kiln_is_integer(first) && chance(g, 50))
        compose_affine(&b, fold->region->parameters, results);
    else if (fold->count == 2 && !kiln_is_complex(first) && kiln_is_integer(last) && chance(g, 70))
        keep_greatest(g, &b, fold, results);
    else
        for (int lane = 0; lane < fold->count; lane++)
            results[lane] = combine_lane(g, &b, fold, lane, terms);
    kiln_region_set_results(g->module, fold->region, fold->count, results);
}

static KilnValue *second_input(Generator *g, const KilnValue *first, int axis)
{
    if (first->type->rank && chance(g, 50))
        return kiln_iota(g->b, kiln_with_element(g->module, first->type, KILN_I32), axis);
    return value_of(g, chance(g, 50) ? first->type : kiln_with_element(g->module, first->type, any_element(g)));
}

static Fold start_fold(Generator *g, KilnValue *x, int axis, double terms)
{
    Fold fold = {.count = chance(g, 25) ? 2 : 1, .new = {x}};
    if (fold.count == 2)
        fold.new[1] = second_input(g, x, axis);
    for (int lane = 0; lane < fold.count; lane++) {
        const KilnType *scalar = kiln_scalar_type(g->module, fold.new[lane]->type->element);
        if (chance(g, 50))
            fold.old[lane] = with_bound(g, kiln_integer(g->b, scalar->element, 0), 0);
        else
            fold.old[lane] = chance(g, 70) ? small_constant(g, scalar) : value_of(g, scalar);
    }
    choose_combiner(g, &fold, fmax(terms, 1));
    return fold;
}

static void offer_results(Generator *g, const Fold *fold, const KilnNode *node)
{
    for (int lane = 0; lane < fold->count; lane++) {
        if (fold->is_rounded)
            add_output(g, node->results[lane], MATCH_CLOSELY);
        else
            offer(g, with_bound(g, node->results[lane], fold->bounds[lane]));
    }
}

void step_reduce(Generator *g)
{
    KilnValue *x = any_value(g, 1);
    int chosen = below(g, x->type->rank);
    uint64_t axes = 0;
    double terms = 1;
    for (int axis = 0; axis < x->type->rank; axis++)
        if (axis == chosen || chance(g, 25)) {
            axes |= UINT64_C(1) << axis;
            terms *= (double)greatest(g, x->type->shape[axis]);
        }
    Fold fold = start_fold(g, x, chosen, terms);
    const KilnNode *node = kiln_reduce(g->b, fold.count, fold.new, fold.old, axes, fold.region);
    offer_results(g, &fold, node);
    if (fold.is_rounded || chance(g, 70))
        return;
    /* As softmax does, bring the result back to the elements that it came from. */
    int kept[MAX_AXES], rank = 0;
    for (int axis = 0; axis < x->type->rank; axis++)
        if (!(axes >> axis & 1))
            kept[rank++] = axis;
    KilnValue *spread = kiln_broadcast(g->b, node->results[0], x->type->rank, x->type->shape, kept);
    g->pool.items[g->pool.count - fold.count].used = true;
    offer(g, mixed(g, x, with_bound(g, spread, fold.bounds[0])));
}

void step_prefix(Generator *g)
{
    KilnValue *x = any_value(g, 1);
    int axis = below(g, x->type->rank);
    Fold fold = start_fold(g, x, axis, (double)greatest(g, x->type->shape[axis]));
    offer_results(g, &fold, kiln_prefix(g->b, fold.count, fold.new, fold.old, axis, chance(g, 30), fold.region));
}

/* Overwrites, or for integers may take 3 old + new, which only one order gets right. */
static void choose_ordered_combiner(Generator *g, Fold *fold)
{
    KilnBuilder b = open_region(g, &fold->region, fold->count, fold->new);
    KilnValue *results[2];
    for (int lane = 0; lane < fold->count; lane++) {
        KilnValue *old = fold->region->parameters[lane];
        results[lane] = fold->region->parameters[fold->count + lane];
        fold->bounds[lane] = fmax(bound_of(g, fold->old[lane]), bound_of(g, fold->new[lane]));
        if (kiln_is_integer(old->type->element) && chance(g, 25))
            results[lane] = kiln_binary(
                &b, KILN_OP_ADD, kiln_binary(&b, KILN_OP_MUL, old, kiln_integer_like(&b, old, 3)), results[lane]);
    }
    kiln_region_set_results(g->module, fold->region, fold->count, results);
}

/* Where any one of the updates that overwrite an element may win, they must all be alike. */
static void settle_overwrites(Generator *g, Fold *fold)
{
    for (int lane = 0; lane < fold->count; lane++) {
        if (fold->region->results[lane] != fold->region->parameters[fold->count + lane])
            continue;
        KilnValue *scalar = value_of(g, kiln_scalar_type(g->module, fold->new[lane]->type->element));
        fold->bounds[lane] = fmax(fold->bounds[lane], bound_of(g, scalar));
        fold->new[lane] = kiln_splat(g->b, scalar, fold->new[lane]->type);
    }
}

void step_scatter(Generator *g)
{
    KilnValue *x = any_value(g, 1), *starts[MAX_AXES];
    Fold fold = {.count = chance(g, 12) ? 2 : 1, .old = {x}};
    if (fold.count == 2)
        fold.old[1] = second_input(g, x, 0);
    bool into_zeros = chance(g, 25);
    if (into_zeros)
        fold.old[0] = with_bound(g, kiln_integer_like(g->b, x, 0), 0);
    Shape batch = any_shape(g, ONE_OF(g, int, 0, 1, 1, 1, 1, 2), 1), windows = any_window(g, x, batch, starts);
    for (int lane = 0; lane < fold.count; lane++)
        fold.new[lane] = value_of(g, type_of(g, fold.old[lane]->type->element, windows));
    if (chance(g, 35))
        choose_ordered_combiner(g, &fold);
    else
        choose_combiner(g, &fold, g->either_zero ? (double)greatest(g, type_of(g, KILN_I32, batch)->count) : 0);
    if (g->recipe.for_gpu)
        settle_overwrites(g, &fold);
    g->may_round &= !g->either_zero;
    const KilnNode *node = kiln_scatter(g->b, fold.count, fold.old, fold.new, starts, fold.region);
    offer_results(g, &fold, node);
    if (into_zeros && !fold.is_rounded && chance(g, 60)) {
        g->pool.items[g->pool.count - fold.count].used = true;
        offer(g, mixed(g, x, mixed(g, node->results[0], small_constant(g, x->type))));
    }
}

/* Orders floats as JAX does: both zeros tie, and NaN comes last. */
static KilnValue *total_order_key(KilnBuilder *b, KilnValue *x)
{
    KilnValue *zero = kiln_float_like(b, x, 0), *is_nan = kiln_binary(b, KILN_OP_NE, x, x);
    KilnValue *plain = kiln_select(b, kiln_binary(b, KILN_OP_EQ, x, zero), zero, x);
    int width = kiln_elements[x->type->element].bits;
    KilnValue *bits =
        kiln_bitcast(b, kiln_select(b, is_nan, kiln_float_like(b, x, NAN), plain), kiln_integer_element(width, true));
    KilnValue *sign = kiln_binary(b, KILN_OP_SAR, bits, kiln_integer_like(b, bits, width - 1));
    return kiln_binary(b, KILN_OP_XOR, bits, kiln_binary(b, KILN_OP_SHR, sign, kiln_integer_like(b, bits, 1)));
}

/* Gives the pair of keys for one input, the one that must be less first. */
static void choose_keys(Generator *g, KilnBuilder *b, KilnValue **input, KilnValue **pair)
{
    KilnElement element = (*input)->type->element;
    bool is_total = kiln_is_float(element) && chance(g, 60), is_coarse = kiln_is_integer(element) && chance(g, 15);
    if (!is_total)
        *input = without_nan(g, *input);
    for (int side = 0; side < 2; side++) {
        if (is_total)
            pair[side] = total_order_key(b, pair[side]);
        else if (is_coarse)
            pair[side] = kiln_binary(b, KILN_OP_AND, pair[side], kiln_integer_like(b, pair[side], 3));
    }
    if (chance(g, 35)) {
        KilnValue *left = pair[0];
        pair[0] = pair[1];
        pair[1] = left;
    }
}

/* Now and then by the sign of a difference, which hides the keys from the compiler. */
static KilnValue *is_less_than(Generator *g, KilnBuilder *b, KilnValue *x, KilnValue *y)
{
    if (kiln_is_float(x->type->element) || kiln_elements[x->type->element].bits > 32 || chance(g, 75))
        return kiln_binary(b, KILN_OP_LT, x, y);
    KilnValue *wide = kiln_convert(b, x, KILN_I64),
              *gap = kiln_binary(b, KILN_OP_SUB, wide, kiln_convert(b, y, KILN_I64));
    return kiln_binary(b, KILN_OP_LT, gap, kiln_integer_like(b, gap, 0));
}

void step_sort(Generator *g)
{
    enum { MAX_SORTED = 6000 }; /* The evaluator runs the comparator node by node. */
    KilnValue *inputs[3] = {any_value(g, 1)};
    const KilnType *type = inputs[0]->type;
    if (greatest(g, type->count) > MAX_SORTED || kiln_is_complex(type->element))
        return;
    int count = ONE_OF(g, int, 1, 1, 2, 2, 3), last = type->rank - 1;
    for (int i = 1; i < count; i++)
        inputs[i] = second_input(g, inputs[0], last);
    KilnRegion *region;
    KilnBuilder b = open_region(g, &region, count, inputs);
    KilnValue *first = NULL;
    for (int key = count > 1 && !kiln_is_complex(inputs[1]->type->element) && chance(g, 35); key >= 0; key--) {
        KilnValue *pair[] = {region->parameters[key], region->parameters[count + key]};
        choose_keys(g, &b, &inputs[key], pair);
        KilnValue *is_less = is_less_than(g, &b, pair[0], pair[1]);
        KilnValue *wins_tie =
            first ? kiln_binary(&b, KILN_OP_AND, kiln_binary(&b, KILN_OP_EQ, pair[0], pair[1]), first) : NULL;
        first = wins_tie ? kiln_binary(&b, KILN_OP_OR, is_less, wins_tie) : is_less;
    }
    kiln_region_set_results(g->module, region, 1, &first);
    KilnExpr keep = chance(g, 30) ? kiln_expr_min(number(g, between(g, 1, 5)), type->shape[last]) : type->shape[last];
    const KilnNode *node = kiln_sort(g->b, count, inputs, keep, region);
    for (int i = 0; i < count; i++)
        offer(g, with_bound(g, node->results[i], bound_of(g, inputs[i])));
}

void step_dot(Generator *g)
{
    enum { PRODUCTS_PER_ELEMENT = 24 };
    KilnValue *x = any_value(g, 1);
    if (x->type->element == KILN_BOOL)
        x = converted(g, x, KILN_F32);
    KilnElement element = x->type->element;
    int rank = x->type->rank, contracted = rank > 1 && chance(g, 20) ? 2 : chance(g, 93);
    int batch = rank > contracted && chance(g, 30) ? (int)between(g, 1, rank - contracted) : 0;
    Shape other = shape_of(x), result = shape_of(x), products = shape_of(x);
    other.rank = batch;
    result.rank = rank - contracted;
    double terms = kiln_is_complex(element) ? 2 : 1;
    for (int axis = rank - contracted; axis < rank; axis++) {
        other.sizes[other.rank++] = x->type->shape[axis];
        terms *= fmax((double)greatest(g, x->type->shape[axis]), 1);
    }
    for (int added = ONE_OF(g, int, 0, 1, 1, 1, 2); added > 0; added--)
        products.sizes[products.rank++] = other.sizes[other.rank++] = result.sizes[result.rank++] = any_size(g);
    if (!is_affordable(g, other) || !is_affordable(g, result) || terms > exact_limit(element) ||
        greatest(g, type_of(g, element, products)->count) > PRODUCTS_PER_ELEMENT * g->scope.max_count)
        return;
    KilnValue *y = value_of(g, type_of(g, element, other));
    if (wants_rounded_sum(g, element)) {
        x = fractions(g, x);
        add_output(g, kiln_dot(g->b, x, fractions(g, y), batch, contracted), MATCH_CLOSELY);
        return;
    }
    x = limited(g, x, sqrt(exact_limit(element) / terms));
    y = limited(g, y, sqrt(exact_limit(element) / terms));
    KilnValue *dot = with_bound(g, kiln_dot(g->b, x, y, batch, contracted), terms * bound_of(g, x) * bound_of(g, y));
    offer(g, g->either_zero ? dot : without_negative_zero(g, dot));
}
