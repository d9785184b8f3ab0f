/* Tells a user what became of each loop and scatter, and why each copy is left. */
#include <stdarg.h>

#include "passes/kernel/stages.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/tuning.h"

typedef struct Report {
    FILE *stream;
    const KilnProgram *program;
    int lines;
} Report;

/* What holds for a statement because of those around it. */
typedef struct Setting {
    bool threaded, repeated;
    const KilnStatement *launch;
} Setting;

static __attribute__((format(printf, 3, 4))) void say(Report *report, const KilnNode *origin, const char *format, ...)
{
    const KilnLocation *location = origin ? origin->location : NULL;
    report->lines++;
    if (location)
        fprintf(report->stream, "  line %d%s%s%s: ", location->line, location->origin ? " (" : "",
                location->origin ? location->origin : "", location->origin ? ")" : "");
    else
        fputs("  ", report->stream);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(report->stream, format, arguments);
    va_end(arguments);
    fputc('\n', report->stream);
}

static bool has_threads(const KilnStatement *statement)
{
    for (int i = 0; i < statement->block_count; i++)
        KILN_EACH(inner, statement->blocks[i])
            if (has_threads(*inner))
                return true;
    return statement->parallel_depth;
}

static const char *on_cpu(const KilnStatement *loop, Setting setting)
{
    if (setting.threaded)
        return "run whole by each thread on its part of the batch";
    return has_threads(loop) ? "with threads inside each step" : "on one thread";
}

static const char *on_gpu(const KilnStatement *loop, Setting setting)
{
    if (setting.launch)
        return kiln_expr_is(kiln_extent(setting.launch->counter), 1)
                   ? "within one kernel, in a single block"
                   : "within one kernel, each block on its part of the batch";
    if (loop->kind == KILN_WHILE)
        return "with launches in each step, and the host waits for the device to test its condition";
    if (loop->control->kind == KILN_SCALAR_LOAD)
        return "with launches in each step, once the host has waited for its count";
    return loop->period ? "with launches in each step, replayed as CUDA graphs" : "with launches in each step";
}

static void explain_loop(Report *report, const KilnStatement *loop, Setting setting)
{
    int small = 0, swapped = loop->swaps.count;
    KILN_EACH(buffer, loop->carried)
        small += (*buffer)->storage == KILN_IN_STACK || (*buffer)->storage == KILN_IN_SHARED_MEMORY;
    KilnExpr steps = loop->kind == KILN_LOOP ? kiln_extent(loop->counter) : NULL;
    const char *kind = steps ? kiln_format(report->program->arena, "loop of %s steps", kiln_expr_text(steps))
                       : loop->kind == KILN_LOOP ? "counted loop"
                                                 : "while loop";
    bool for_gpu = report->program->for_gpu;
    say(report, loop->origin, "%s, %s; carries: %d in registers or %s, %d in place, %d by swapping buffers", kind,
        (for_gpu ? on_gpu : on_cpu)(loop, setting), small, for_gpu ? "shared memory" : "on the stack",
        loop->carried.count - small - 2 * swapped, swapped);
}

static void explain_block(Report *report, const KilnBlock *block, Setting setting)
{
    KILN_EACH(item, *block) {
        const KilnStatement *statement = *item;
        const KilnNode *origin = statement->origin;
        bool from_graph = statement->carried.count;
        if (from_graph)
            explain_loop(report, statement, setting);
        if (statement->remark)
            say(report, origin, "%s%s", statement->remark, setting.repeated ? ", in every step" : "");
        for (int i = 0; i < statement->block_count; i++)
            explain_block(report, &statement->blocks[i],
                          (Setting){setting.threaded || statement->parallel_depth, setting.repeated || from_graph,
                                    statement->kind == KILN_LAUNCH ? statement : setting.launch});
    }
}

const char *kiln_remark_on(KilnProgram *program, const KilnNode *origin, const KilnLeaf *leaf, const char *scattering)
{
    KilnExpr bytes = kiln_buffer_bytes(leaf->stores.items[0].target->buffer);
    if (leaf->copy_reason && bytes->range.high > KILN_MAX_STACK_BUFFER_BYTES)
        return kiln_format(program->arena, "copy of %s bytes, because %s", kiln_expr_text(bytes), leaf->copy_reason);
    if (leaf->copy_reason || !origin || origin->op != KILN_OP_SCATTER)
        return NULL;
    return kiln_format(program->arena, "scatter of %s elements in place, %s", kiln_expr_text(leaf->axes->points),
                       scattering);
}

void kiln_explain_program(FILE *stream, const KilnProgram *program)
{
    Report report = {stream, program, 0};
    fputs("loops, scatters and copies:\n", stream);
    KILN_EACH(routine, program->routines)
        explain_block(&report, *routine, (Setting){0});
    if (!report.lines)
        fputs("  none are left\n", stream);
}
