/* Steps in the shape of real programs, for the optimisations that chance alone would hardly reach. */
#include <math.h>

#include "tests/random/generator.h"

static const Filling small_numbers = {.low = -3, .high = 3};

static KilnElement any_wide_element(Generator *g)
{
    return ONE_OF(g, KilnElement, KILN_F32, KILN_F32, KILN_F32, KILN_F64, KILN_I32, KILN_I64);
}

/* One of the graph's symbols now and then, if it has one that stays below `high`. */
static KilnExpr size_between(Generator *g, int64_t low, int64_t high)
{
    KilnExpr size = g->sizes[1];
    if (!kiln_expr_is_constant(size) && greatest(g, size) <= high && chance(g, 50))
        return size;
    return number(g, chance(g, 25) ? (between(g, low, high) + 15) / 16 * 16 : between(g, low, high));
}

/* Lets a few ordinary steps work on values as large as the motif's, so that they fuse with it. */
static void offer_large(Generator *g, KilnValue *value)
{
    int64_t max_count = g->scope.max_count, count = greatest(g, value->type->count);
    g->scope.max_count = count > max_count ? count : max_count;
    offer(g, value);
    if (chance(g, 50))
        (chance(g, 60) ? step_binary : step_reduce)(g);
    g->scope.max_count = max_count;
}

static KilnValue *matrix_factor(Generator *g, KilnElement element, Shape shape)
{
    int order[MAX_AXES] = {0, 1, 2};
    if (chance(g, 50))
        shuffle_axes(g, shape.rank, order);
    Shape stored = shape;
    for (int axis = 0; axis < shape.rank; axis++)
        stored.sizes[order[axis]] = shape.sizes[axis];
    const KilnType *type = type_of(g, element, stored);
    KilnValue *x = (kiln_type_is_static(type) && chance(g, 20) ? new_table : new_argument)(g, type, small_numbers);
    x = with_bound(g, kiln_transpose(g->b, x, order), bound_of(g, x));
    return chance(g, 25) ? limited(g, mixed(g, x, small_constant(g, x->type)), 30) : x;
}

void step_matrix_product(Generator *g)
{
    KilnElement element = any_wide_element(g);
    int batch = chance(g, 25), is_deep = !batch && chance(g, 12);
    Shape a = {.rank = batch + 2, .sizes = {number(g, between(g, 2, 4))}}, b = a;
    a.sizes[batch] = size_between(g, 1, batch || is_deep ? 60 : 300);
    a.sizes[batch + 1] = b.sizes[batch] = is_deep ? size_between(g, 1000, 6000) : size_between(g, 2, 130);
    b.sizes[batch + 1] = size_between(g, 1, is_deep ? 70 : 200);
    KilnValue *x = matrix_factor(g, element, a), *y = matrix_factor(g, element, b);
    double bound = bound_of(g, x) * bound_of(g, y) * (double)greatest(g, b.sizes[batch]);
    KilnValue *product = with_bound(g, kiln_dot(g->b, x, y, batch, 1), bound);
    offer_large(g, g->either_zero ? product : without_negative_zero(g, product));
}

/* A costly function of each row's sum, as in a norm or a log-sum-exp. */
void step_row_function(Generator *g)
{
    Shape shape = {2, {size_between(g, 4, 150)}};
    shape.sizes[1] = size_between(g, 16, 300);
    KilnValue *x = new_argument(g, type_of(g, chance(g, 70) ? KILN_F32 : KILN_F64, shape), small_numbers);
    KilnValue *sums = kiln_reduce_with(g->b, KILN_OP_ADD, x, 2);
    offer(g, with_bound(g, sums, bound_of(g, x) * (double)greatest(g, shape.sizes[1])));
    step_elementary(g);
}

static KilnValue *scatter_rows(Generator *g, KilnValue *target, KilnValue *rows, KilnValue *places, KilnRegion *combine)
{
    KilnValue *starts[] = {places, kiln_integer_like(g->b, places, 0)};
    return kiln_result(kiln_scatter(g->b, 1, &target, &rows, starts, combine), 0);
}

/* Very many rows into a few. */
void step_histogram(Generator *g)
{
    KilnElement element = g->either_zero ? any_wide_element(g) : KILN_I32;
    int64_t width = ONE_OF(g, int, 1, 1, 3, 16), bins = between(g, 2, 100),
            count = between(g, 131100, 140000) / width + 1;
    const KilnType *rows = kiln_static_type(g->module, element, 3, (int64_t[]){count, 1, width});
    KilnValue *places =
        new_argument(g, kiln_static_type(g->module, KILN_I32, 1, &count), (Filling){.low = -1, .high = bins});
    KilnValue *updates = chance(g, 50) ? small_constant(g, rows) : new_argument(g, rows, small_numbers);
    KilnValue *target = limited(g, value_of(g, kiln_static_type(g->module, element, 2, (int64_t[]){bins, width})), 100);
    KilnOp op = chance(g, 75) ? KILN_OP_ADD : KILN_OP_MAX;
    g->may_round = false;
    offer(g, with_bound(g, scatter_rows(g, target, updates, places, kiln_combiner(g->b, op, element)),
                        100 + 8 * (double)count));
}

/* x + c * scatter_add(zeros, ...), as a step of gradient descent on an embedding is. */
void step_sparse_sum(Generator *g)
{
    KilnValue *x = any_value(g, 1), *starts[MAX_AXES];
    if (!g->either_zero || (x->type->element != KILN_F32 && x->type->element != KILN_F64))
        return;
    Shape batch = {1, {number(g, between(g, 1, 3))}}, windows = any_window(g, x, batch, starts);
    KilnValue *zeros = kiln_float_like(g->b, x, 0);
    KilnValue *updates = limited(g, value_of(g, type_of(g, x->type->element, windows)), 100);
    KilnRegion *add = kiln_combiner(g->b, KILN_OP_ADD, x->type->element);
    KilnValue *term = kiln_result(kiln_scatter(g->b, 1, &zeros, &updates, starts, add), 0);
    if (chance(g, 70))
        term = kiln_binary(g->b, KILN_OP_MUL, term, small_constant(g, x->type));
    if (chance(g, 30))
        term = kiln_unary(g->b, KILN_OP_NEG, term);
    x = limited(g, x, 10000);
    g->may_round = false;
    offer(g, with_bound(g, kiln_binary(g->b, chance(g, 50) ? KILN_OP_ADD : KILN_OP_SUB, x, term), 10000 + 3 * 100 * 8));
}

/* Distinct places known beforehand: the rows of a triangle, or most of a shuffle. Returns how many. */
static int64_t choose_places(Generator *g, int side, int *places)
{
    int count = 0;
    if (chance(g, 40)) {
        shuffle_axes(g, side * side, places);
        return between(g, side * side / 3, side * side);
    }
    int diagonal = (int)between(g, -1, 2);
    bool is_upper = chance(g, 50);
    for (int place = 0; place < side * side; place++)
        if ((place % side <= place / side + diagonal) != is_upper)
            places[count++] = place;
    return count;
}

void step_constant_scatter(Generator *g)
{
    int side = ONE_OF(g, int, 5, 8, 9, 12, 16, 24), *places = KILN_ARRAY(&g->module->arena, int, side *side);
    int64_t count = choose_places(g, side, places);
    int *coordinates = KILN_ARRAY(&g->module->arena, int, 2 * count);
    for (int i = 0; i < count; i++) {
        coordinates[i] = places[i] / side;
        coordinates[count + i] = places[i] % side;
    }
    /* One index out of range, or one duplicate. */
    bool is_regular = chance(g, 80);
    coordinates[0] = is_regular ? coordinates[0] : ONE_OF(g, int, -1, 1, side);
    const KilnType *table = kiln_static_type(g->module, KILN_I32, 1, &count);
    int whole = below(g, 3), next = 0;
    Shape target = {.rank = 3}, windows = {4, {table->count}};
    KilnValue *starts[3];
    for (int axis = 0; axis < 3; axis++) {
        target.sizes[axis] = axis == whole ? size_between(g, 1, 9) : number(g, side);
        windows.sizes[1 + axis] = axis == whole ? target.sizes[axis] : number(g, 1);
        starts[axis] = axis == whole ? kiln_splat(g->b, kiln_integer(g->b, KILN_I32, 0), table)
                                     : kiln_constant(g->b, table, coordinates + count * next++);
    }
    KilnElement element = any_wide_element(g);
    KilnValue *x = (chance(g, 50) ? small_constant : value_of)(g, type_of(g, element, target));
    KilnValue *updates = value_of(g, type_of(g, element, windows));
    KilnRegion *combine = kiln_combiner(g->b, kiln_is_integer(element) ? KILN_OP_SUB : KILN_OP_MAX, element);
    if (chance(g, 60) && (is_regular || !g->recipe.for_gpu))
        combine->results[0] = combine->parameters[1];
    offer_large(g, with_bound(g, kiln_result(kiln_scatter(g->b, 1, &x, &updates, starts, combine), 0),
                              fmax(bound_of(g, x), bound_of(g, updates))));
}

static KilnValue *load_row(KilnBuilder *b, KilnValue *x, KilnValue *index)
{
    KilnValue *zero = kiln_integer(b, KILN_I64, 0);
    const KilnType *row = kiln_with_size(b->module, x->type, 0, kiln_expr(&b->module->exprs, 1));
    return kiln_gather(b, x, (KilnValue *[]){index, zero, zero, zero}, row->shape);
}

static KilnValue *store_row(KilnBuilder *b, KilnValue *x, KilnValue *row, KilnValue *index)
{
    KilnValue *zero = kiln_integer(b, KILN_I64, 0);
    return kiln_update(b, x, row, (KilnValue *[]){index, zero, zero, zero});
}

static KilnValue *scaled(KilnBuilder *b, KilnValue *counter, int64_t scale, KilnExpr offset)
{
    return kiln_binary(b, KILN_OP_ADD, kiln_binary(b, KILN_OP_MUL, counter, kiln_integer(b, KILN_I64, scale)),
                       kiln_size(b, offset));
}

/* x[i + d] = f(x[i], ...), in either direction. The ends may be clamped, and some rows may never be written. */
void step_recurrence(Generator *g)
{
    KilnElement element = ONE_OF(g, KilnElement, KILN_I32, KILN_I32, KILN_I64, KILN_U8);
    KilnExpr length = kiln_expr_plus(size_between(g, 4, 60), 1);
    Shape shape = {2, {length, number(g, ONE_OF(g, int, 1, 1, 2, 3, 20))}};
    KilnValue *x = value_of(g, type_of(g, element, shape)), *drive = value_of(g, x->type);
    int64_t scale = ONE_OF(g, int, 1, 1, 1, -1, -1, 2), ahead = between(g, 1, 3), margin = between(g, -1, 4);
    KilnRegion *body = kiln_loop_body(g->b, 1, &x);
    KilnBuilder b = kiln_builder_in(g->b, body);
    KilnValue *counter = body->parameters[0], *carry = body->parameters[1];
    KilnExpr first = scale > 0 ? number(g, 0) : kiln_expr_plus(length, -1);
    KilnValue *row = load_row(&b, drive, counter);
    for (int loads = below(g, 3); loads > 0; loads--) {
        KilnValue *earlier =
            load_row(&b, carry, scaled(&b, counter, scale, kiln_expr_plus(first, scale * between(g, 0, ahead))));
        row = kiln_binary(&b, KILN_OP_ADD, kiln_binary(&b, KILN_OP_MUL, row, kiln_integer_like(&b, row, 3)), earlier);
    }
    KilnValue *next = store_row(&b, carry, row, scaled(&b, counter, scale, kiln_expr_plus(first, scale * ahead)));
    kiln_region_set_results(g->module, body, 1, &next);
    offer(g, kiln_result(kiln_loop(g->b, kiln_size(g->b, kiln_expr_plus(length, -margin)), 1, &x, body), 0));
}

static KilnValue *stirred(KilnBuilder *b, KilnValue *x, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        x = kiln_binary(b, KILN_OP_MUL, x, kiln_integer_like(b, x, 2654435761 + 2 * round));
        x = kiln_binary(b, KILN_OP_XOR, x, kiln_binary(b, KILN_OP_SHR, x, kiln_integer_like(b, x, 13)));
    }
    return x;
}

/* A random key that is renewed at each step, and a state that takes in numbers drawn from it. */
void step_key_chain(Generator *g)
{
    const KilnType *type = type_of(g, KILN_U32, (Shape){1, {number(g, between(g, 1, 4))}});
    KilnValue *initial[] = {new_argument(g, type, small_numbers), NULL};
    initial[1] = value_of(g, type);
    KilnRegion *body = kiln_loop_body(g->b, 2, initial);
    KilnBuilder b = kiln_builder_in(g->b, body);
    KilnValue *key = stirred(&b, body->parameters[1], 1), *drawn = stirred(&b, body->parameters[1], 24);
    KilnValue *state = kiln_binary(&b, KILN_OP_ADD,
                                   kiln_convert(&b, kiln_convert(&b, body->parameters[2], KILN_F32), KILN_U32), drawn);
    kiln_region_set_results(g->module, body, 2, (KilnValue *[]){key, state});
    const KilnNode *loop = kiln_loop(g->b, kiln_size(g->b, size_between(g, 6, 150)), 2, initial, body);
    for (int i = chance(g, 50); i < 2; i++)
        offer(g, loop->results[i]);
}

/* [1, batch, i] and [1, batch, j] give [1, batch, i, j]. */
static KilnValue *outer_difference(KilnBuilder *b, KilnValue *x, KilnValue *y)
{
    KilnExpr shape[] = {x->type->shape[0], x->type->shape[1], x->type->shape[2], y->type->shape[2]};
    KilnValue *down = kiln_broadcast(b, x, 4, shape, (int[]){0, 1, 2});
    return kiln_binary(b, KILN_OP_SUB, down, kiln_broadcast(b, y, 4, shape, (int[]){0, 1, 3}));
}

/* Returns the last state, and a stack of the pairs that each step forms. States stay within 3 for each step. */
static KilnNode *scan_forwards(Generator *g, KilnValue *inputs)
{
    Shape pairs = shape_of(inputs);
    pairs.sizes[pairs.rank++] = pairs.sizes[2];
    KilnValue *initial[] = {load_row(g->b, inputs, kiln_integer(g->b, KILN_I64, 1)),
                            small_constant(g, type_of(g, inputs->type->element, pairs))};
    KilnRegion *body = kiln_loop_body(g->b, 2, initial);
    KilnBuilder b = kiln_builder_in(g->b, body);
    KilnValue **p = body->parameters, *row = outer_difference(&b, p[1], load_row(&b, inputs, p[0]));
    KilnValue *state = kiln_reduce_with(&b, KILN_OP_MAX, row, chance(g, 50) ? 4 : 8);
    kiln_region_set_results(g->module, body, 2, (KilnValue *[]){state, store_row(&b, p[2], row, p[0])});
    return kiln_loop(g->b, kiln_size(g->b, pairs.sizes[0]), 2, initial, body);
}

/* A training step: a forward scan stacks large rows, and a backward scan reads them into a state and a total. */
void step_two_scans(Generator *g)
{
    KilnElement element = ONE_OF(g, KilnElement, KILN_F32, KILN_F64, KILN_F64, KILN_I64);
    int64_t width = ONE_OF(g, int, 9, 16, 21), length = between(g, 5, 12);
    int64_t bytes = chance(g, 40) ? 2200000 : 100000,
            rows = 1 + bytes / (kiln_elements[element].bytes * width * width * length);
    Shape shape = {
        3, {number(g, length), bytes > 100000 ? number(g, rows) : size_between(g, 2, rows + 2), number(g, width)}};
    KilnValue *inputs = new_argument(g, type_of(g, element, shape), small_numbers);
    const KilnNode *forward = scan_forwards(g, inputs);
    KilnValue *initial[] = {
        forward->results[0],
        small_constant(g, type_of(g, element, (Shape){3, {number(g, 1), shape.sizes[2], shape.sizes[2]}}))};
    KilnRegion *body = kiln_loop_body(g->b, 2, initial);
    KilnBuilder b = kiln_builder_in(g->b, body);
    KilnValue **p = body->parameters;
    KilnValue *row = load_row(&b, forward->results[1], scaled(&b, p[0], -1, number(g, length - 1)));
    KilnValue *state =
        kiln_binary(&b, KILN_OP_SUB, kiln_reduce_with(&b, KILN_OP_ADD, row, chance(g, 50) ? 4 : 8), p[1]);
    KilnValue *total = kiln_binary(&b, KILN_OP_ADD, p[2], kiln_reduce_with(&b, KILN_OP_ADD, row, 2));
    kiln_region_set_results(g->module, body, 2, (KilnValue *[]){state, total});
    const KilnNode *backward = kiln_loop(g->b, kiln_integer(g->b, KILN_I64, length), 2, initial, body);
    for (int i = 0; i < 2; i++)
        offer(g, backward->results[i]);
}
