#include "ir/graph.h"

#include <ctype.h>
#include <string.h>

enum {
    INTEGERS = KILN_CLASS_SIGNED | KILN_CLASS_UNSIGNED,
    FLOATS = KILN_CLASS_FLOAT,
    COMPLEXES = KILN_CLASS_COMPLEX,
    BITS = KILN_CLASS_BOOL | INTEGERS,
    REALS = INTEGERS | FLOATS,
    INEXACT = FLOATS | COMPLEXES,
    NUMBERS = REALS | COMPLEXES,
    ORDERED = KILN_CLASS_BOOL | REALS,
    ANY = KILN_CLASS_BOOL | NUMBERS,
};

const KilnOpInfo kiln_ops[KILN_OP_COUNT] = {
#define KILN_ELEMENTWISE_OP(name, spelling, operands, classes, traits, rule) \
    {spelling, KILN_ELEMENTWISE | (traits), operands, classes},
#define KILN_OP(name, spelling, traits, rule) {spelling, traits, 0, 0},
#include "ir/ops.def"
#undef KILN_OP
#undef KILN_ELEMENTWISE_OP
};

/* A module lives in its own arena. */
KilnModule *kiln_module_create(void)
{
    KilnArena arena = {0};
    KilnModule *module = KILN_NEW(&arena, KilnModule);
    module->arena = arena;
    module->exprs.table.arena = module->types.arena = module->size_names.arena = &module->arena;
    module->shared_data.arena = &module->arena;
    return module;
}

void kiln_module_destroy(KilnModule *module)
{
    if (!module)
        return;
    KilnArena arena = module->arena;
    kiln_arena_release(&arena);
}

KilnFunction *kiln_add_function(KilnModule *module, const char *name, KilnRegion *body)
{
    KilnFunction *function = KILN_NEW(&module->arena, KilnFunction);
    *function = (KilnFunction){kiln_format(&module->arena, "%s", name), body};
    KILN_PUSH(&module->arena, &module->functions, function);
    return function;
}

void kiln_set_entry(KilnModule *module, KilnFunction *function)
{
    KilnSignature *signature = &module->signature;
    const KilnRegion *body = function->body;
    module->entry = function;
    signature->arguments.count = signature->outputs.count = 0;
    for (int i = 0; i < body->parameter_count; i++)
        KILN_PUSH(&module->arena, &signature->arguments, (KilnArgument){.type = body->parameters[i]->type});
    for (int i = 0; i < body->result_count; i++)
        KILN_PUSH(&module->arena, &signature->outputs,
                  (KilnOutput){.type = body->results[i]->type, .donor = KILN_NONE});
}

/* Sizes are printed by name, and the text form keeps i0, i1, ... for indices. */
static const char *distinct_size_name(KilnModule *module, const char *wanted)
{
    bool is_index = wanted[0] == 'i' && wanted[1] && !wanted[1 + strspn(wanted + 1, "0123456789")];
    bool starts_well = !is_index && wanted[0] && !isdigit((unsigned char)wanted[0]);
    char *name = kiln_format(&module->arena, "%s%s", starts_well ? "" : "n", wanted);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(isalnum((unsigned char)*letter) ? *letter : '_');
    while (kiln_table_find(&module->size_names, name, strlen(name)))
        name = kiln_format(&module->arena, "%s_%d", name, module->signature.sizes.count);
    return *kiln_table_slot(&module->size_names, name, strlen(name)) = name;
}

KilnExpr kiln_add_size_symbol(KilnModule *module, const char *name, KilnRange range)
{
    KilnAtom atom = {.kind = KILN_ATOM_SYMBOL,
                     .range = range,
                     .name = distinct_size_name(module, name),
                     .number = module->signature.sizes.count};
    KilnExpr symbol = kiln_expr_leaf(&module->exprs, atom);
    KILN_PUSH(&module->arena, &module->signature.sizes, symbol);
    return symbol;
}

KilnValue *kiln_value_create(KilnModule *module, const KilnType *type, int index)
{
    KilnValue *value = KILN_NEW(&module->arena, KilnValue);
    *value = (KilnValue){.type = type, .index = index, .id = module->value_count++};
    return value;
}

KilnRegion *kiln_region_create(KilnModule *module, int parameter_count, const KilnType *const *parameter_types)
{
    KilnRegion *region = KILN_NEW(&module->arena, KilnRegion);
    region->parameter_count = parameter_count;
    region->parameters = KILN_ARRAY(&module->arena, KilnValue *, parameter_count);
    for (int i = 0; i < parameter_count; i++) {
        region->parameters[i] = kiln_value_create(module, parameter_types[i], i);
        region->parameters[i]->region = region;
    }
    return region;
}

void kiln_region_set_results(KilnModule *module, KilnRegion *region, int count, KilnValue *const *results)
{
    region->result_count = count;
    region->results = results ? KILN_COPY(&module->arena, KilnValue *, results, count)
                              : KILN_ARRAY(&module->arena, KilnValue *, count);
}

KilnRegion *kiln_value_region(const KilnValue *value)
{
    return value->node ? value->node->parent : value->region;
}

bool kiln_region_contains(const KilnRegion *outer, const KilnRegion *inner)
{
    while (inner && inner != outer)
        inner = inner->owner ? inner->owner->parent : NULL;
    return inner != NULL;
}

void kiln_node_insert(KilnNode *node, KilnRegion *region, KilnNode *before)
{
    node->parent = region;
    node->next = before;
    node->previous = before ? before->previous : region->last;
    *(node->previous ? &node->previous->next : &region->first) = node;
    *(before ? &before->previous : &region->last) = node;
}

void kiln_node_remove(KilnNode *node)
{
    *(node->previous ? &node->previous->next : &node->parent->first) = node->next;
    *(node->next ? &node->next->previous : &node->parent->last) = node->previous;
    node->previous = node->next = NULL;
}

typedef struct OuterUses {
    const KilnRegion *boundary;
    void (*visit)(void *context, KilnValue **use);
    void *context;
} OuterUses;

static void visit_outer_among(const OuterUses *uses, int count, KilnValue **values)
{
    for (int i = 0; i < count; i++)
        if (!kiln_region_contains(uses->boundary, kiln_value_region(values[i])))
            uses->visit(uses->context, &values[i]);
}

static void visit_outer_uses(const OuterUses *uses, KilnRegion *region)
{
    KILN_FOR_EACH_NODE(node, region) {
        visit_outer_among(uses, node->operand_count, node->operands);
        for (int i = 0; i < node->region_count; i++)
            visit_outer_uses(uses, node->regions[i]);
    }
    visit_outer_among(uses, region->result_count, region->results);
}

void kiln_visit_inputs(KilnNode *node, void (*visit)(void *context, KilnValue **use), void *context)
{
    for (int i = 0; i < node->operand_count; i++)
        visit(context, &node->operands[i]);
    for (int i = 0; i < node->region_count; i++)
        visit_outer_uses(&(OuterUses){node->regions[i], visit, context}, node->regions[i]);
}
