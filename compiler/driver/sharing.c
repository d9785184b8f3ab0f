#include "compiler/driver/sharing.h"

#include <string.h>

#include "passes/kernel/weights.h"
#include "passes/pass.h"
#include "passes/reindexing.h"

enum { MIN_SHARED_BYTES = 4096 }; /* Less is not worth a slower layout. */

/* Stands for all constants with the same bytes. */
typedef struct Weight {
    const KilnModule *first_module;
    bool is_shared;
    /* The matrix that dots take it for. Any other use rules panels out. */
    int64_t rows, columns, column_stride;
    bool has_other_uses;
    const void *panels;
} Weight;

typedef struct Occurrence {
    KilnModule *module;
    const void *data;
    const Weight *weight;
} Occurrence;

typedef struct Census {
    KilnArena arena;
    KilnWeights *contents; /* A constant's offset in this block tells it apart. */
    KilnTable by_offset, by_node;
    KILN_LIST(Occurrence) occurrences;
    int panel_bytes;
} Census;

static void count_constant(Census *c, KilnModule *module, KilnNode *node)
{
    int64_t bytes = kiln_type_bytes(node->attributes.type)->constant;
    if (bytes < MIN_SHARED_BYTES)
        return;
    int64_t offset = kiln_place_weight(c->contents, node->attributes.data, bytes);
    void **slot = kiln_table_slot(&c->by_offset, &offset, sizeof offset);
    if (!*slot)
        *slot = KILN_COPY(&c->arena, Weight, &(Weight){.first_module = module}, 1);
    Weight *weight = *kiln_table_slot_of(&c->by_node, node) = *slot;
    weight->is_shared |= weight->first_module != module;
    KILN_PUSH(&c->arena, &c->occurrences, (Occurrence){module, node->attributes.data, weight});
}

static bool transposes_matrix(const KilnNode *node)
{
    if (!node || node->op != KILN_OP_REINDEX || node->operands[0]->type->rank != 2 || node->results[0]->type->rank != 2)
        return false;
    for (int axis = 0; axis < 2; axis++) {
        const KilnExpr *strides = kiln_reindex_strides(node, axis);
        if (!kiln_expr_is(strides[axis], 0) || !kiln_expr_is(strides[1 - axis], 1) ||
            node->operands[0]->type->shape[axis] != node->results[0]->type->shape[1 - axis])
            return false;
    }
    return true;
}

static void count_use(const Census *c, const KilnValue *value, bool is_factor)
{
    bool transposed = transposes_matrix(value->node);
    Weight *weight = kiln_table_get(&c->by_node, transposed ? value->node->operands[0]->node : value->node);
    if (!weight)
        return;
    if (!is_factor) {
        weight->has_other_uses = true;
        return;
    }
    int64_t rows = value->type->shape[0]->constant, columns = value->type->shape[1]->constant;
    int64_t stride = transposed ? rows : 1;
    weight->has_other_uses |=
        weight->rows && (weight->rows != rows || weight->columns != columns || weight->column_stride != stride);
    weight->rows = rows;
    weight->columns = columns;
    weight->column_stride = stride;
}

static void count_region(Census *c, KilnModule *module, const KilnRegion *region)
{
    KILN_FOR_EACH_NODE(node, region) {
        if (node->op == KILN_OP_CONSTANT)
            count_constant(c, module, node);
        bool multiplies_by_matrix = node->op == KILN_OP_DOT && node->attributes.batch_rank == 0 &&
                                    node->attributes.contracted_rank == 1 && node->operands[1]->type->rank == 2;
        for (int i = 0; i < node->operand_count && !transposes_matrix(node); i++)
            count_use(c, node->operands[i], multiplies_by_matrix && i == 1);
        for (int i = 0; i < node->region_count; i++)
            count_region(c, module, node->regions[i]);
    }
    for (int i = 0; i < region->result_count; i++)
        count_use(c, region->results[i], false);
}

static void mark(KilnModule *module, const void *data)
{
    *kiln_table_slot_of(&module->shared_data, data) = module;
}

static void take_census(Census *c, KilnEntryPoints functions)
{
    c->contents = kiln_create_weights(&c->arena);
    c->by_offset.arena = c->by_node.arena = &c->arena;
    KILN_EACH(entry, functions)
        KILN_EACH(function, entry->module->functions)
            count_region(c, entry->module, (*function)->body);
    KILN_EACH(occurrence, c->occurrences)
        if (occurrence->weight->is_shared)
            mark(occurrence->module, occurrence->data);
}

void kiln_mark_shared_constants(KilnEntryPoints functions)
{
    Census census = {0};
    if (functions.count > 1)
        take_census(&census, functions);
    kiln_arena_release(&census.arena);
}

/* Gives [panel][row][column within the panel]. */
static const void *cut_panels(KilnArena *arena, const Weight *weight, const char *data, size_t size, int64_t width)
{
    char *panels = kiln_alloc(arena, (size_t)(weight->rows * weight->columns), size), *next = panels;
    int64_t row_stride = weight->column_stride == 1 ? weight->columns : 1;
    for (int64_t first = 0; first < weight->columns; first += width)
        for (int64_t row = 0; row < weight->rows; row++)
            for (int64_t column = first; column < first + width; column++, next += size)
                memcpy(next, data + (size_t)(row * row_stride + column * weight->column_stride) * size, size);
    return panels;
}

/* The constant becomes a view of its panels, which kernels read with index arithmetic. */
static bool read_from_panels(void *census, KilnBuilder *b, KilnNode *node)
{
    const Census *c = census;
    Weight *weight = kiln_table_get(&c->by_node, node);
    if (!weight || !weight->is_shared || weight->has_other_uses || !weight->rows)
        return false;
    const KilnType *type = node->attributes.type;
    int size = kiln_elements[type->element].bytes;
    int64_t width = weight->columns % (c->panel_bytes / size) == 0 ? c->panel_bytes / size : weight->columns;
    bool transposed = weight->column_stride != 1;
    if (width == weight->columns && !transposed)
        return false;
    if (!weight->panels)
        weight->panels = cut_panels(&b->module->arena, weight, node->attributes.data, (size_t)size, width);
    mark(b->module, weight->panels);
    const int64_t shape[] = {weight->columns / width, weight->rows, width};
    KilnValue *panels = kiln_constant(b, kiln_static_type(b->module, type->element, 3, shape), weight->panels);
    KilnValue *in_order = kiln_transpose(b, panels, transposed ? (const int[]){0, 2, 1} : (const int[]){1, 0, 2});
    return kiln_replace(node, kiln_reshape(b, in_order, type->rank, type->shape));
}

KilnResult kiln_settle_shared_constants(KilnEntryPoints functions, int panel_bytes, KilnDiagnostics *diagnostics)
{
    if (functions.count == 1)
        return KILN_DONE;
    Census census = {.panel_bytes = panel_bytes};
    take_census(&census, functions);
    KilnResult result = KILN_DONE;
    for (int i = 0; i < functions.count && panel_bytes && result == KILN_DONE; i++)
        result = kiln_rewrite(&(KilnPass){functions.items[i].module, diagnostics, .scratch = &census.arena},
                              read_from_panels, &census);
    kiln_arena_release(&census.arena);
    return result;
}
