#include "compiler/report/dot_labels.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/report/printable.h"
#include "ir/query.h"
#include "passes/kernel/fuse.h"
#include "passes/kernel/label.h"

enum { MAX_CHARACTERS = 80, MAX_LISTED = 4 };

const char *kiln_dot_escaped(KilnArena *arena, const char *text)
{
    /* Graphviz expands a backslash before some letters, even here. */
    static const char special[] = "&<>\"\\";
    static const char *const replacements[] = {"&amp;", "&lt;", "&gt;", "&quot;", "\\\\"};
    char *result = kiln_alloc(arena, MAX_CHARACTERS + 1, strlen("&quot;")), *end = result;
    int characters = 0;
    for (text = kiln_printable(arena, text); *text; text++) {
        if ((*text & 0xC0) != 0x80 && characters++ == MAX_CHARACTERS)
            return kiln_format(arena, "%s...", result);
        const char *found = strchr(special, *text);
        end = found ? stpcpy(end, replacements[found - special]) : mempcpy(end, text, 1);
    }
    return result;
}

bool kiln_dot_spells_out(KilnValue *value)
{
    const KilnValue *viewed = kiln_viewed_value(value);
    return kiln_defined_by(viewed, KILN_OP_CONSTANT) && kiln_expr_is(viewed->type->count, 1);
}

static const char *constant_text(KilnArena *arena, KilnValue *value)
{
    const void *data = kiln_viewed_value(value)->node->attributes.data;
    if (kiln_is_float(value->type->element))
        return kiln_format(arena, "%.6g", kiln_load_float(value->type->element, data));
    return kiln_format(arena, "%" PRId64, kiln_load_integer(value->type->element, data));
}

/* As in "sub(_, 1)", "reduce max" or "call f". */
static const char *title_of(KilnArena *arena, const KilnNode *node)
{
    const char *op = kiln_ops[node->op].spelling, *operands = "";
    KilnOp combiner;
    if (node->op == KILN_OP_LIBRARY)
        return node->attributes.library->symbol;
    if (node->op == KILN_OP_CALL)
        return kiln_format(arena, "call %s", node->attributes.callee->name);
    if (kiln_has_trait(node, KILN_SCALAR_REGION))
        return kiln_combines_with(node->regions[0], 0, &combiner)
                   ? kiln_format(arena, "%s %s", op, kiln_ops[combiner].spelling)
                   : op;
    if (node->result_count == 1 && kiln_dot_spells_out(node->results[0]))
        return kiln_format(arena, "all %s", constant_text(arena, node->results[0]));
    bool has_constants = false;
    for (int i = 0; i < node->operand_count && node->operand_count <= MAX_LISTED; i++) {
        bool is_constant = kiln_dot_spells_out(node->operands[i]);
        has_constants |= is_constant;
        operands = kiln_format(arena, "%s%s%s", operands, i ? ", " : "",
                               is_constant ? constant_text(arena, node->operands[i]) : "_");
    }
    return has_constants ? kiln_format(arena, "%s(%s)", op, operands) : op;
}

/* Graphviz refuses an empty element. */
static const char *with_note(KilnArena *arena, const char *label, const char *note)
{
    if (!note || !*note)
        return label;
    return kiln_format(arena, "%s<br/><font point-size=\"9\" color=\"#5b6675\">%s</font>", label,
                       kiln_dot_escaped(arena, note));
}

static const char *heading(KilnArena *arena, const char *title, const char *note)
{
    return with_note(arena, kiln_format(arena, "<b>%s</b>", kiln_dot_escaped(arena, title)), note);
}

const char *kiln_dot_node_label(KilnArena *arena, const KilnNode *node)
{
    const char *types = "";
    for (int i = 0; i < node->result_count && i <= MAX_LISTED; i++)
        types = kiln_format(arena, "%s%s%s", types, i ? ", " : "",
                            i < MAX_LISTED ? kiln_type_text(node->results[i]->type) : "...");
    return with_note(arena, heading(arena, title_of(arena, node), types), kiln_location_label(arena, node->location));
}

const char *kiln_dot_value_label(KilnArena *arena, const char *title, const KilnType *type)
{
    return heading(arena, title, kiln_type_text(type));
}

const char *kiln_dot_echo_label(KilnArena *arena, const char *label, int kernel)
{
    return with_note(arena, label, kernel ? kiln_format(arena, "from #%d", kernel) : NULL);
}

const char *kiln_dot_copy_label(KilnArena *arena, const KilnProgram *program, const KilnLeaf *copy)
{
    const char *target = copy->stores.count ? kiln_buffer_name(program, copy->stores.items[0].target->buffer) : "";
    return heading(arena, kiln_format(arena, "fill %s", target), copy->copy_reason);
}

const char *kiln_dot_kernel_label(KilnArena *arena, const KilnKernelSummary *kernel)
{
    const char *note = kiln_threading_text(arena, kernel);
    if (kernel->steps.text)
        note = kiln_format(arena, "%s times, %s", kernel->steps.text, note);
    else if (kernel->lanes > 1)
        note = kiln_format(arena, "%d lanes, %s", kernel->lanes, note);
    return heading(arena, kiln_format(arena, "#%d %s", kernel->number, kernel->label), note);
}
