/* The text of kernels and of the memory plan, for dumps. Nothing reads it back. */
#include <inttypes.h>

#include "passes/kernel/numbering.h"
#include "passes/kernel/survey.h"

const char *kiln_buffer_name(const KilnProgram *program, const KilnFlatBuffer *buffer)
{
    if (buffer->storage == KILN_IN_ARGUMENT)
        return kiln_format(program->arena, "arg%d", buffer->port);
    if (buffer->storage == KILN_IN_RESULT)
        return kiln_format(program->arena, "out%d", buffer->port - program->module->entry->body->parameter_count);
    return kiln_format(program->arena, "%s%d", buffer->data ? "weight" : "tmp", buffer->id);
}

static void print_use(FILE *stream, KilnScalar x)
{
    if (x->kind != KILN_SCALAR_CONSTANT)
        fprintf(stream, "%%%d", x->id);
    else if (kiln_is_float(x->element))
        fprintf(stream, "%.9g", kiln_load_float(x->element, &x->number));
    else
        fprintf(stream, "%" PRId64, kiln_load_integer(x->element, &x->number));
}

static void print_axes(FILE *stream, const KilnAxes *axes, uint64_t sequential)
{
    for (int i = 0; i < axes->count; i++)
        fprintf(stream, "%s%s < %s%s", i ? ", " : " ", kiln_expr_text(axes->variables[i]),
                kiln_expr_text(kiln_extent(axes->variables[i])),
                axes->variables[i]->axes & sequential ? " in order" : "");
}

static void print_definition(FILE *stream, const KilnProgram *program, KilnScalar x)
{
    static const char *const kinds[] = {
        [KILN_SCALAR_INDEX] = "index",         [KILN_SCALAR_TEST] = "0 <=",     [KILN_SCALAR_LOAD] = "load",
        [KILN_SCALAR_ADDRESS] = "address",     [KILN_SCALAR_FOLD] = "fold",     [KILN_SCALAR_COMPONENT] = "component",
        [KILN_SCALAR_PARAMETER] = "parameter", [KILN_SCALAR_STATE] = "state",   [KILN_SCALAR_SHUFFLE] = "shuffle",
        [KILN_SCALAR_LANE] = "lane",           [KILN_SCALAR_ACROSS] = "across", [KILN_SCALAR_EXCHANGE] = "exchange"};
    fprintf(stream, "%%%d: %s = %s%s", x->id, kiln_elements[x->element].spelling,
            x->flags & KILN_RUNNING ? "running " : "",
            x->kind == KILN_SCALAR_OP ? kiln_ops[x->op].spelling : kinds[x->kind]);
    if ((x->kind == KILN_SCALAR_FOLD && x->op != KILN_NO_OP) || x->kind == KILN_SCALAR_ACROSS)
        fprintf(stream, " %s", kiln_ops[x->op].spelling);
    if (x->kind == KILN_SCALAR_COMPONENT || x->kind == KILN_SCALAR_PARAMETER || x->kind == KILN_SCALAR_LANE ||
        x->kind == KILN_SCALAR_EXCHANGE)
        fprintf(stream, " #%" PRId64, x->number);
    if (x->buffer)
        fprintf(stream, " %s%s", x->flags & KILN_SPECULATIVE ? "if inside " : "", kiln_buffer_name(program, x->buffer));
    if (x->index)
        fprintf(stream, x->buffer ? "[%s]" : " %s", kiln_expr_text(x->index));
    for (int i = 0; i < x->operand_count && !x->index; i++) {
        fputs(i ? ", " : " ", stream);
        print_use(stream, x->operands[i]);
    }
    if (x->over && x->over->count) {
        fputs(" over", stream);
        print_axes(stream, x->over, 0);
    }
}

static void print_scalars(FILE *stream, const KilnProgram *program, const KilnStatement *statement, int indent)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, &statement->leaf);
    if (!statement->counter || !kiln_extent(statement->counter))
        kiln_survey_scalar(&survey, statement->control);
    KILN_EACH(x, survey.scalars) {
        if ((*x)->kind == KILN_SCALAR_CONSTANT)
            continue;
        fprintf(stream, "%*s", indent, "");
        print_definition(stream, program, *x);
        fputc('\n', stream);
    }
    kiln_arena_release(&arena);
}

static void end_heading(FILE *stream, const KilnStatement *statement)
{
    const KilnNode *origin = statement->origin;
    if (statement->kernel)
        fprintf(stream, "  // kernel %d", statement->kernel->number);
    if (origin)
        fprintf(stream, "  // %s", kiln_ops[origin->op].spelling);
    if (origin && origin->location)
        fprintf(stream, " at line %d", origin->location->line);
    if (statement->mark)
        fprintf(stream, "  // starts section %d", statement->mark);
    if (statement->leaf.copy_reason)
        fprintf(stream, "  // a copy: %s", statement->leaf.copy_reason);
    fputc('\n', stream);
}

static void print_leaf(FILE *stream, const KilnProgram *program, const KilnStatement *statement, int indent)
{
    const KilnLeaf *leaf = &statement->leaf;
    fprintf(stream, "%*s%sleaf", indent, "", leaf->atomic ? "atomic " : "");
    print_axes(stream, leaf->axes, leaf->sequential);
    if (leaf->lanes > 1)
        fprintf(stream, " of %d lanes", leaf->lanes);
    end_heading(stream, statement);
    print_scalars(stream, program, statement, indent + 2);
    KILN_EACH(store, leaf->stores) {
        fprintf(stream, "%*s%s[%s] = ", indent + 2, "", kiln_buffer_name(program, store->target->buffer),
                kiln_expr_text(store->target->index));
        print_use(stream, store->value);
        if (store->guard) {
            fputs(" if ", stream);
            print_use(stream, store->guard);
        }
        fputc('\n', stream);
    }
}

static void print_buffers(FILE *stream, const KilnProgram *program, const char *label, const KilnBufferList *buffers)
{
    KILN_EACH(buffer, *buffers)
        fprintf(stream, "%s%s", buffer == buffers->items ? label : ", ", kiln_buffer_name(program, *buffer));
}

static void print_heading(FILE *stream, const KilnProgram *program, const KilnStatement *statement)
{
    static const char *const kinds[] = {[KILN_LOOP] = "for",      [KILN_WHILE] = "while",
                                        [KILN_CASE] = "case",     [KILN_ROUTINE] = "routine",
                                        [KILN_CALL] = "call",     [KILN_LIBRARY] = "library",
                                        [KILN_LAUNCH] = "launch", [KILN_BARRIER] = "barrier",
                                        [KILN_ALONE] = "alone",   [KILN_WARP_BARRIER] = "warp barrier"};
    fprintf(stream, "%s%s", statement->parallel_depth ? "parallel " : "", kinds[statement->kind]);
    if (statement->counter)
        fprintf(stream, " %s <", kiln_expr_text(statement->counter));
    if (statement->control)
        fputc(' ', stream);
    if (statement->counter && kiln_extent(statement->counter))
        fputs(kiln_expr_text(kiln_extent(statement->counter)), stream);
    else if (statement->control)
        print_use(stream, statement->control);
    if (statement->first)
        fprintf(stream, " %s %s", statement->step ? "from" : "at", kiln_expr_text(statement->first));
    if (statement->step)
        fprintf(stream, " by %d", statement->step);
    if (statement->thread)
        fprintf(stream, " of threads %s < %d", kiln_expr_text(statement->thread), statement->threads);
    if (statement->period)
        fprintf(stream, " in periods of %d", statement->period);
    if (statement->parallel_depth > 1)
        fprintf(stream, " and the next %d", statement->parallel_depth - 1);
    if (statement->kind == KILN_CALL)
        fprintf(stream, " subroutine %d", statement->subroutine);
    if (statement->kind == KILN_LIBRARY)
        fprintf(stream, " %s", statement->origin->attributes.library->symbol);
    print_buffers(stream, program, " of ", &statement->inputs);
    print_buffers(stream, program, " into ", &statement->outputs);
    print_buffers(stream, program, " carrying ", &statement->carried);
    KILN_EACH(swap, statement->swaps)
        fprintf(stream, " swapping %s with %s", kiln_buffer_name(program, swap->carry),
                kiln_buffer_name(program, swap->next));
    end_heading(stream, statement);
}

static void print_block(FILE *stream, const KilnProgram *program, const KilnBlock *block, int indent)
{
    KILN_EACH(item, *block) {
        const KilnStatement *statement = *item;
        if (statement->kind == KILN_LEAF) {
            print_leaf(stream, program, statement, indent);
            continue;
        }
        print_scalars(stream, program, statement, indent);
        fprintf(stream, "%*s", indent, "");
        print_heading(stream, program, statement);
        for (int i = 0; i < statement->block_count; i++) {
            if (statement->kind == KILN_WHILE)
                fprintf(stream, "%*s%s:\n", indent, "", i ? "do" : "test");
            else if (statement->kind == KILN_CASE && statement->blocks[i].count)
                fprintf(stream, "%*s%d:\n", indent, "", i);
            print_block(stream, program, &statement->blocks[i], indent + 2);
        }
    }
}

void kiln_print_program(FILE *stream, const KilnProgram *program)
{
    for (int i = 0; i < program->routines.count; i++) {
        if (i + 1 < program->routines.count)
            fprintf(stream, "subroutine %d\n", i);
        else
            fputs("entry\n", stream);
        print_block(stream, program, program->routines.items[i], 2);
    }
}

void kiln_print_memory_plan(FILE *stream, const KilnProgram *program)
{
    static const char *const storages[] = {[KILN_IN_WEIGHTS] = "weights",
                                           [KILN_IN_WORKSPACE] = "workspace",
                                           [KILN_IN_WORKER_MEMORY] = "worker",
                                           [KILN_IN_STACK] = "stack",
                                           [KILN_IN_SHARED_MEMORY] = "shared memory"};
    const KilnMemoryPlan *plan = &program->plan;
    fprintf(stream, "workspace: %s bytes, and %s for each worker\nweights: %" PRId64 " bytes\n\n",
            kiln_expr_text(plan->workspace_bytes), kiln_expr_text(plan->worker_bytes), plan->weight_bytes);
    KILN_EACH(item, program->buffers) {
        const KilnFlatBuffer *buffer = *item;
        if (!buffer->offset && buffer->storage < KILN_IN_STACK)
            continue;
        fprintf(stream, "%-12s %s[%s] in %s", kiln_buffer_name(program, buffer),
                kiln_elements[buffer->element].spelling, kiln_expr_text(buffer->count), storages[buffer->storage]);
        fprintf(stream, "%s%s\n", buffer->offset ? " at " : "", buffer->offset ? kiln_expr_text(buffer->offset) : "");
    }
}
