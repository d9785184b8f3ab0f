/* The rules for loops, branches, calls and tuples. */
#include <assert.h>

#include "compiler/import/importer.h"

Values import_pack(Importer *im, Tensors tensors)
{
    Values values = {0};
    KILN_EACH(tensor, tensors) {
        KILN_PUSH(im->arena, &values, tensor->value);
        for (int axis = 0; tensor->sizes && axis < tensor->value->type->rank; axis++)
            if (tensor->sizes[axis])
                KILN_PUSH(im->arena, &values, tensor->sizes[axis]);
    }
    return values;
}

Tensors import_unpack(Importer *im, Tensors like, KilnValue *const *values)
{
    Tensors tensors = {0};
    KILN_EACH(model, like) {
        assert(values);
        Tensor tensor = {.value = *values++, .truncated = model->truncated};
        for (int axis = 0; model->sizes && axis < tensor.value->type->rank; axis++)
            if (model->sizes[axis])
                import_set_actual_size(im, &tensor, axis, *values++);
        KILN_PUSH(im->arena, &tensors, tensor);
    }
    return tensors;
}

KilnRegion *import_region_for(Importer *im, Values parameters)
{
    const KilnType **types = KILN_ARRAY(im->arena, const KilnType *, parameters.count);
    for (int i = 0; i < parameters.count; i++)
        types[i] = parameters.items[i]->type;
    return kiln_region_create(im->module, parameters.count, types);
}

Tensors op_tensors(const Op *op)
{
    return (Tensors){op->tensors, op->count, op->count};
}

KilnResult op_pass_operands(Op *op)
{
    op->results = op_tensors(op);
    return KILN_DONE;
}

/* Ends a region with `results`, which take the shapes of `like` and have actual sizes where those have. */
static KilnResult return_like(Op *op, KilnRegion *region, const KilnLocation *end, Tensors results, Tensors like)
{
    KilnBuilder b = kiln_builder_in(op->b, region);
    Op exit = {.im = op->im, .b = &b, .spelling = op->spelling};
    b.location = end;
    op_conform(&exit, "returned value", results, op->types);
    for (int i = 0; i < results.count && !b.failed; i++) {
        assert(i < like.count && like.items);
        Tensor *result = &results.items[i], model = like.items[i];
        const KilnType *type = model.value->type;
        if (result->truncated && !model.truncated)
            op_fail(&exit, "cannot return the result of kiln.truncate; truncate after this op");
        result->value = op_with_shape(&exit, "returned value", result->value, type->rank, type->shape);
        for (int axis = 0; axis < type->rank && !b.failed; axis++) {
            if (model.sizes && model.sizes[axis])
                import_set_actual_size(op->im, result, axis, import_actual_size(&b, *result, axis));
            else if (result->sizes && result->sizes[axis])
                op_fail(&exit, "wants a declared bound for value %d, whose size depends on data", i);
        }
    }
    if (b.failed) {
        op->b->failed = op->explained = true;
        return KILN_FAILED;
    }
    Values values = import_pack(op->im, results);
    kiln_region_set_results(op->im->module, region, values.count, values.items);
    return KILN_DONE;
}

/* A carry that the body returns untouched keeps what is known of it, since it may be a size. */
static void keep_known_carries(Op *op, Tensors parameters)
{
    const SyntaxRegion *body = op->syntax->regions.items[1];
    if (!op->im->tracks_sizes || body->parameters.count != op->count || body->results.count != op->count)
        return;
    for (int i = 0; i < op->count && !body->parameters.items[i]->type->is_tuple; i++)
        if (body->parameters.items[i] == body->results.items[i])
            import_set_known(op->im, parameters.items[i].value, import_known_fully(op->im, op->tensors[i].value));
}

static KilnResult import_while(Op *op)
{
    Importer *im = op->im;
    Tensors carries = op_tensors(op), results[2];
    KILN_TRY(op_conform(op, "operand", carries, op->types));
    Values initial = import_pack(im, carries);
    KilnRegion *regions[2];
    for (int r = 0; r < 2; r++) {
        regions[r] = import_region_for(im, initial);
        KilnBuilder inside = kiln_builder_in(op->b, regions[r]);
        Tensors parameters = import_unpack(im, carries, regions[r]->parameters);
        keep_known_carries(op, parameters);
        KILN_TRY(import_region(op, &inside, op->syntax->regions.items[r], parameters, &results[r]));
    }
    Values verdict = import_pack(im, results[0]);
    kiln_region_set_results(im->module, regions[0], verdict.count, verdict.items);
    KILN_TRY(return_like(op, regions[1], op->syntax->regions.items[1]->end, results[1], carries));
    KilnNode *loop = kiln_while(op->b, initial.count, initial.items, regions[0], regions[1]);
    KILN_TRY(op_status(op));
    op->results = import_unpack(im, carries, loop->results);
    keep_known_carries(op, op->results);
    return KILN_DONE;
}

/* In HLO each branch takes one of the operands that follow the index; in StableHLO none does. */
static Tensors branch_arguments(Op *op, int branch)
{
    const SyntaxValues *operands = &op->syntax->operands;
    if (branch + 1 >= operands->count)
        return (Tensors){0};
    int first = 0, count = syntax_tensor_count(operands->items[branch + 1]->type);
    for (int i = 0; i <= branch; i++)
        first += syntax_tensor_count(operands->items[i]->type);
    return (Tensors){op->tensors + first, count, count};
}

/* Gives `like` an actual size wherever a branch has one. */
static void merge_sizes(Op *op, Tensors like, Tensors branch)
{
    for (int i = 0; i < like.count; i++) {
        like.items[i].truncated |= branch.items[i].truncated;
        for (int axis = 0; branch.items[i].sizes && axis < like.items[i].value->type->rank; axis++)
            if (branch.items[i].sizes[axis])
                import_set_actual_size(op->im, &like.items[i], axis, branch.items[i].sizes[axis]);
    }
}

static KilnResult import_branches(Op *op)
{
    Importer *im = op->im;
    int count = op->syntax->regions.count;
    KilnValue *index = op->operands[0];
    REQUIRE(op, count > 0, "wants at least one branch");
    KILN_TRY(op_want_scalar(op, "its first operand", index, (KilnElement)op->rule->variant));
    if (index->type->element == KILN_BOOL)
        index = kiln_convert(op->b, kiln_unary(op->b, KILN_OP_NOT, index), KILN_I32);
    KilnRegion **regions = KILN_ARRAY(im->arena, KilnRegion *, count);
    Tensors *results = KILN_ARRAY(im->arena, Tensors, count), like = {0};
    for (int i = 0; i < count; i++) {
        const SyntaxRegion *branch = op->syntax->regions.items[i];
        regions[i] = kiln_region_create(im->module, 0, NULL);
        KilnBuilder inside = kiln_builder_in(op->b, regions[i]);
        KILN_TRY(import_region(op, &inside, branch, branch_arguments(op, i), &results[i]));
        Op exit = {.im = im, .b = &inside, .spelling = op->spelling};
        inside.location = branch->end;
        op->explained = op_conform(&exit, "returned value", results[i], op->types) != KILN_DONE;
        if (op->explained)
            return KILN_FAILED;
        if (i == 0)
            like = import_unpack(im, results[0], import_pack(im, results[0]).items);
        merge_sizes(op, like, results[i]);
    }
    for (int i = 0; i < count; i++)
        KILN_TRY(return_like(op, regions[i], op->syntax->regions.items[i]->end, results[i], like));
    KilnNode *node = kiln_case(op->b, index, count, regions);
    KILN_TRY(op_status(op));
    op->results = import_unpack(im, like, node->results);
    return KILN_DONE;
}

static KilnResult import_call(Op *op)
{
    return op_call(op, "callee");
}

static KilnResult import_composite(Op *op)
{
    return op_call(op, "decomposition");
}

static KilnResult import_in_place(Op *op)
{
    return import_region(op, op->b, op_region(op), op_tensors(op), &op->results);
}

static KilnResult import_first_operand(Op *op)
{
    REQUIRE(op, op->syntax->operands.count > 0, "wants an operand");
    op->count = syntax_tensor_count(op->syntax->operands.items[0]->type);
    return op_pass_operands(op);
}

enum { STRUCTURAL = TAKES_TUPLES | PASSES_TENSORS };

const Rule import_control_rules[] = {
    {"while", import_while, ANY_NUMBER, 2, STRUCTURAL, 0},
    {"case", import_branches, ONE_OR_MORE, ANY_NUMBER, STRUCTURAL, KILN_I32},
    {"if", import_branches, ONE_OR_MORE, 2, STRUCTURAL, KILN_BOOL},
    {"func.call", import_call, ANY_NUMBER, 0, STRUCTURAL, 0},
    {"composite", import_composite, ANY_NUMBER, ANY_NUMBER, STRUCTURAL, 0},
    {"hlo.fusion", import_in_place, ANY_NUMBER, 1, STRUCTURAL, 0},
    {"sdy.named_computation", import_in_place, ANY_NUMBER, 1, STRUCTURAL, 0},
    {"shape.assuming", import_in_place, ANY_NUMBER, 1, STRUCTURAL, 0},
    {"tuple", op_pass_operands, ANY_NUMBER, 0, STRUCTURAL, 0},
    {"get_tuple_element", op_pass_operands, ANY_NUMBER, 0, STRUCTURAL, 0},
    {"optimization_barrier", op_pass_operands, ANY_NUMBER, 0, STRUCTURAL, 0},
    {"copy", op_pass_operands, ANY_NUMBER, 0, STRUCTURAL, 0},
    {"domain", op_pass_operands, ANY_NUMBER, 0, STRUCTURAL, 0},
    {"add_dependency", import_first_operand, ANY_NUMBER, 0, STRUCTURAL, 0},
    {0},
};
