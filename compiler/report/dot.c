/* A node that several kernels compute is drawn in each, so an edge between two clusters is a value in memory. */
#include "compiler/report/dot.h"

#include "compiler/report/dot_labels.h"
#include "compiler/report/members.h"
#include "passes/kernel/fuse.h"

static const char port_style[] = "fillcolor=\"#e2f3e4\", color=\"#5c9a66\"";
static const char control_style[] = "fillcolor=\"#efe6fb\", color=\"#8a6bb8\"";
static const char movement_style[] = "fillcolor=\"#f4f5f7\", color=\"#c0c6cf\"";
static const char heavy_style[] = "fillcolor=\"#fdeed3\", color=\"#c08a2d\"";
static const char plain_style[] = "fillcolor=\"white\", color=\"#7d8998\"";
static const char echo_style[] = "style=\"rounded,dashed\", color=\"#7d8998\"";
static const char back_edge[] = " [style=dashed, color=\"#8a6bb8\", constraint=false]";

/* An edge costs Graphviz a node for each box that it passes. Once those run out, far operands are repeated instead. */
enum { PASSED_BOXES = 2000, NEAR_BOXES = 30 };
enum { MANY_BOXES = 500 }; /* Beyond this, a careful layout would take minutes. */

typedef struct Box {
    const char *label;
    int kernel;
} Box;

typedef struct Edge {
    int from, to;
    const char *style;
} Edge;

typedef struct Drawing {
    FILE *stream;
    const KilnProgram *program;
    KilnArena arena;
    KilnKernelSummaries kernels;
    int *boxes; /* By value id: the number of the box that last stood for it, or 0. */
    KILN_LIST(Box) drawn;
    int depth, kernel, passed_boxes;
    KILN_LIST(Edge) edges; /* They come last, since an edge within a cluster would draw both its ends into it. */
} Drawing;

static int draw_box(Drawing *d, const char *label, const char *style)
{
    KILN_PUSH(&d->arena, &d->drawn, (Box){label, d->kernel});
    fprintf(d->stream, "%*sn%d [label=<%s>, %s];\n", 2 * d->depth, "", d->drawn.count, label, style);
    return d->drawn.count;
}

static void connect(Drawing *d, int from, int to, const char *style)
{
    bool is_far = from && to - from > NEAR_BOXES;
    if (is_far && d->passed_boxes + to - from <= PASSED_BOXES) {
        d->passed_boxes += to - from;
    } else if (is_far) {
        Box far = d->drawn.items[from - 1];
        from = draw_box(d, kiln_dot_echo_label(&d->arena, far.label, far.kernel), echo_style);
    }
    if (from && from != to)
        KILN_PUSH(&d->arena, &d->edges, (Edge){from, to, style});
}

static void open_cluster(Drawing *d, const char *name, const char *label, const char *style)
{
    fprintf(d->stream, "%*ssubgraph cluster_%s {\n", 2 * d->depth++, "", name);
    fprintf(d->stream, "%*sgraph [label=<%s>, %s];\n", 2 * d->depth, "", label, style);
}

static void close_cluster(Drawing *d)
{
    fprintf(d->stream, "%*s}\n", 2 * --d->depth, "");
}

static int draw_node(Drawing *d, const KilnNode *node)
{
    bool is_heavy = kiln_has_trait(node, KILN_SCALAR_REGION) || node->op == KILN_OP_DOT || node->op == KILN_OP_LIBRARY;
    const char *style = kiln_has_trait(node, KILN_CONTROL)                    ? control_style
                        : kiln_has_trait(node, KILN_MOVES_DATA | KILN_SOURCE) ? movement_style
                        : is_heavy                                            ? heavy_style
                                                                              : plain_style;
    int box = draw_box(d, kiln_dot_node_label(&d->arena, node), style);
    for (int i = 0; i < node->result_count; i++)
        d->boxes[node->results[i]->id] = box;
    return box;
}

static int box_of(Drawing *d, KilnValue *value);

static void connect_operands(Drawing *d, const KilnNode *node, int box)
{
    for (int i = 0; i < node->operand_count; i++)
        if (!kiln_dot_spells_out(node->operands[i]))
            connect(d, box_of(d, node->operands[i]), box, "");
}

/* What no kernel computes, such as a constant or a loop's count, is drawn where it is first needed. */
static int box_of(Drawing *d, KilnValue *value)
{
    if (!d->boxes[value->id] && value->node)
        connect_operands(d, value->node, draw_node(d, value->node));
    return d->boxes[value->id];
}

static void draw_members(Drawing *d, const KilnKernel *kernel, KilnMembers members)
{
    int first_box = d->drawn.count + 1;
    KILN_EACH(member, members) {
        const KilnNode *node = *member;
        if (kiln_dot_spells_out(node->results[0]) && node != kernel->fused.origin)
            continue;
        /* Each part of a stored concatenation has a kernel, which draws only its own part. */
        bool in_parts = node->op == KILN_OP_CONCAT && d->program->stored[node->results[0]->id];
        int earlier = d->boxes[node->results[0]->id], box = draw_node(d, node);
        if (!in_parts)
            connect_operands(d, node, box);
        else
            connect(d, earlier, box, "");
        for (int i = 0; in_parts && i < node->operand_count; i++) {
            KilnValue *part = node->operands[i];
            if (d->boxes[part->id] >= first_box || (!earlier && d->program->stored[part->id]))
                connect(d, box_of(d, part), box, "");
        }
    }
}

/* It stands for no node, so only an unseen edge keeps it near its place in the program. */
static void draw_copy(Drawing *d, const KilnLeaf *copy)
{
    int box = draw_box(d, kiln_dot_copy_label(&d->arena, d->program, copy), movement_style);
    connect(d, box - 1, box, " [style=invis]");
}

static int draw_value(Drawing *d, const char *title, const KilnValue *value, const char *style)
{
    return draw_box(d, kiln_dot_value_label(&d->arena, title, value->type), style);
}

static void draw_carries(Drawing *d, const KilnNode *loop)
{
    int first, count = kiln_overwritten_operands(loop, &first);
    if (first) {
        const KilnValue *counter = loop->regions[0]->parameters[0];
        d->boxes[counter->id] = draw_value(d, "step", counter, control_style);
        connect(d, d->boxes[loop->operands[0]->id], d->boxes[counter->id], "");
    }
    for (int i = 0; i < count; i++) {
        int box = draw_value(d, kiln_format(&d->arena, "carry %d", i), loop->results[i], control_style);
        connect(d, d->boxes[loop->operands[first + i]->id], box, "");
        d->boxes[loop->results[i]->id] = box;
        for (int r = 0; r < loop->region_count; r++)
            d->boxes[loop->regions[r]->parameters[first + i]->id] = box;
    }
}

static void draw_region_results(Drawing *d, const KilnNode *node)
{
    if (node->op == KILN_OP_CASE) {
        int box = draw_node(d, node);
        connect_operands(d, node, box);
        for (int r = 0; r < node->region_count; r++)
            for (int i = 0; i < node->result_count; i++)
                connect(d, box_of(d, node->regions[r]->results[i]), box, kiln_format(&d->arena, " [label=%d]", r));
        return;
    }
    const KilnRegion *body = node->regions[node->region_count - 1];
    /* What follows a loop hangs from its last step, so that time runs down the page. */
    for (int i = 0; i < body->result_count; i++) {
        int next = box_of(d, body->results[i]);
        connect(d, next, d->boxes[node->results[i]->id], back_edge);
        d->boxes[node->results[i]->id] = next;
    }
    if (node->op == KILN_OP_WHILE) {
        KilnValue *condition = node->regions[0]->results[0];
        int from = box_of(d, condition);
        connect(d, from, draw_value(d, "goes on", condition, control_style), "");
    }
}

/* Returns the index of the next kernel that is not within this one. */
static int draw_kernel(Drawing *d, int index)
{
    const KilnKernel *kernel = d->program->kernels.items[index];
    const KilnKernelSummary *summary = &d->kernels.items[index];
    KilnMembers members = kiln_list_members(&d->arena, d->program, kernel);
    const KilnNode *whole = summary->kind != KILN_KERNEL_FUSED && members.count ? members.items[0] : NULL;
    for (int i = 0; whole && i < whole->operand_count; i++)
        if (!kiln_dot_spells_out(whole->operands[i]))
            box_of(d, whole->operands[i]);
    d->kernel = kernel->number;
    open_cluster(d, kiln_format(&d->arena, "kernel%d", kernel->number), kiln_dot_kernel_label(&d->arena, summary),
                 !kiln_holds_kernels(summary) ? "style=\"rounded,filled\", fillcolor=\"#e8f1fb\", color=\"#6f9fd3\""
                 : whole                      ? "style=\"rounded,filled\", fillcolor=\"#faf7fe\", color=\"#8a6bb8\""
                                              : "style=\"rounded,dashed\", color=\"#7d8998\"");
    if (summary->kind == KILN_KERNEL_LOOP)
        draw_carries(d, kernel->fused.origin);
    else if (whole && !kiln_holds_kernels(summary))
        connect_operands(d, whole, draw_node(d, whole));
    else if (summary->kind == KILN_KERNEL_FUSED && members.count)
        draw_members(d, kernel, members);
    else if (summary->kind == KILN_KERNEL_FUSED)
        draw_copy(d, &kernel->fused.leaf);
    for (index++; index < d->kernels.count && d->kernels.items[index].parent == kernel->number;)
        index = draw_kernel(d, index);
    if (whole && kiln_holds_kernels(summary))
        draw_region_results(d, whole);
    close_cluster(d);
    d->kernel = summary->parent;
    return index;
}

static const char *port_title(Drawing *d, const char *prefix, int index, const char *name)
{
    return kiln_format(&d->arena, "%s%d%s%s", prefix, index, name ? " " : "", name ? name : "");
}

static int draw_function(Drawing *d, const KilnFunction *function, int routine, int index)
{
    const KilnSignature *signature = &d->program->module->signature;
    const KilnRegion *body = function->body;
    bool is_entry = routine == KILN_NONE;
    for (int i = 0; i < body->parameter_count; i++) {
        const char *name = is_entry && i < signature->arguments.count ? signature->arguments.items[i].name : NULL;
        d->boxes[body->parameters[i]->id] =
            draw_value(d, port_title(d, "arg", i, name), body->parameters[i], port_style);
    }
    while (index < d->kernels.count && d->kernels.items[index].routine == routine)
        index = draw_kernel(d, index);
    for (int i = 0; i < (is_entry ? signature->outputs.count : body->result_count); i++) {
        const char *title = port_title(d, "out", i, is_entry ? signature->outputs.items[i].name : NULL);
        int from = box_of(d, body->results[i]);
        connect(d, from, draw_value(d, title, body->results[i], port_style), "");
    }
    return index;
}

void kiln_write_dot(FILE *stream, const char *name, const KilnProgram *program)
{
    const KilnModule *module = program->module;
    Drawing d = {stream, program, .depth = 1};
    d.kernels = kiln_summarise_kernels(&d.arena, program);
    d.boxes = KILN_ARRAY(&d.arena, int, module->value_count);
    fprintf(stream,
            "digraph kiln {\n"
            "  graph [label=<<b>%s</b> >, labelloc=t, labeljust=l, fontname=Helvetica, fontsize=11, nodesep=0.2, "
            "ranksep=0.3, newrank=true];\n"
            "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=10, margin=\"0.1,0.04\"];\n"
            "  edge [color=\"#66717f\", arrowsize=0.6, fontname=Helvetica, fontsize=9];\n",
            kiln_dot_escaped(&d.arena, name));
    int index = 0;
    for (int routine = 0; routine + 1 < program->routines.count; routine++) {
        const KilnFunction *function = module->functions.items[routine];
        open_cluster(&d, kiln_format(&d.arena, "function%d", routine),
                     kiln_format(&d.arena, "function %s", kiln_dot_escaped(&d.arena, function->name)),
                     "style=rounded, color=\"#5c9a66\"");
        index = draw_function(&d, function, routine, index);
        close_cluster(&d);
    }
    draw_function(&d, module->entry, KILN_NONE, index);
    KILN_EACH(edge, d.edges)
        fprintf(stream, "  n%d -> n%d%s;\n", edge->from, edge->to, edge->style);
    if (d.drawn.count > MANY_BOXES)
        fputs("  graph [nslimit=0.5, mclimit=0.1, splines=line];\n", stream);
    fputs("}\n", stream);
    kiln_arena_release(&d.arena);
}
