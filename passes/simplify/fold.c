/* Computes at compile time what depends on constants alone, where the result is no burden to store. */
#include <string.h>

#include "passes/simplify/simplifier.h"

/* A table of up to so many elements is worth storing if it is costly to compute. */
enum { MAX_TABLE_COUNT = 1 << 14 };

bool kiln_simplify_constant(KilnSimplifier *s, KilnBuilder *b, KilnNode *node)
{
    (void)s;
    const KilnType *type = node->attributes.type;
    const char *data = node->attributes.data;
    size_t bytes = (size_t)kiln_elements[type->element].bytes;
    if (type->rank == 0 || memcmp(data, data + bytes, (size_t)(type->count->constant - 1) * bytes) != 0)
        return false;
    return kiln_replace(node, kiln_splat(b, kiln_constant(b, kiln_scalar_type(b->module, type->element), data), type));
}

/* How many elements of dense constants the node reads directly. Shared ones would stay, whatever is folded. */
static int64_t stored_operand_count(const KilnModule *module, const KilnNode *node)
{
    int64_t count = 0;
    for (int i = 0; i < node->operand_count; i++) {
        const KilnNode *view = kiln_defined_by(node->operands[i], KILN_OP_REINDEX);
        const KilnValue *source = view ? view->operands[0] : node->operands[i];
        if (kiln_defined_by(source, KILN_OP_CONSTANT) && source->type->rank > 0 &&
            !kiln_is_shared_constant(module, source))
            count += source->type->count->constant;
    }
    return count;
}

static bool is_worth_storing(const KilnModule *module, const KilnNode *node)
{
    const KilnType *type = node->results[0]->type;
    int64_t count = type->count->constant;
    if (kiln_has_trait(node, KILN_SOURCE) || count == 0)
        return false;
    if (type->rank == 0 || count <= stored_operand_count(module, node))
        return true;
    if (node->op == KILN_OP_REINDEX)
        return false;
    bool is_costly = node->op == KILN_OP_DOT || kiln_has_trait(node, KILN_ELEMENTARY | KILN_SCALAR_REGION);
    return count <= (is_costly ? MAX_TABLE_COUNT : KILN_TINY_COUNT);
}

bool kiln_fold(KilnSimplifier *s, KilnBuilder *b, KilnNode *node)
{
    if (!kiln_is_computable(&s->constants, node) || !is_worth_storing(b->module, node) ||
        !kiln_constant_data(&s->constants, node->results[0]))
        return false;
    KilnValue **constants = KILN_ARRAY(s->scratch, KilnValue *, node->result_count);
    for (int i = 0; i < node->result_count; i++) {
        const KilnType *type = node->results[i]->type;
        const void *data = kiln_constant_data(&s->constants, node->results[i]);
        constants[i] =
            kiln_constant(b, type, KILN_COPY(&b->module->arena, char, data, kiln_type_bytes(type)->constant));
    }
    return kiln_replace_all(node, constants);
}
