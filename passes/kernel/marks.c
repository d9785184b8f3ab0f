/* Untraced, a mark costs a test and a branch, and LLVM schedules no code across it. So marks stand only beside kernels
 * that take far longer than that, most of which are functions of their own anyway. Needs numbered kernels. */
#include "passes/kernel/marks.h"

#include <math.h>

#include "passes/kernel/numbering.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/tuning.h"

enum { MIN_TIMED_WORK = 4000 }; /* About as long as reading the clock. */

typedef struct Weight {
    double work; /* The most that one run may take. */
    bool holds_large;
} Weight;

typedef struct Marker {
    KilnProgram *program;
    Weight *weights; /* By kernel number. */
} Marker;

/* Small kernels that stand together. */
typedef struct Run {
    KilnStatement *first;
    const KilnKernel *heaviest;
    int count;
    double work;
} Run;

static bool is_loop(const KilnKernel *kernel)
{
    return kernel->fused.kind == KILN_LOOP || kernel->fused.kind == KILN_WHILE;
}

/* A loop whose steps the data decide may be the whole of a call, but within another it may as well be one step. */
static double most_steps(const KilnKernel *loop)
{
    KilnExpr steps = loop->fused.kind == KILN_LOOP ? kiln_extent(loop->fused.counter) : NULL;
    if (steps)
        return (double)steps->range.high;
    for (const KilnKernel *outer = loop->parent; outer; outer = outer->parent)
        if (is_loop(outer))
            return 1;
    return MIN_TIMED_WORK;
}

static void weigh(const Marker *marker)
{
    KilnProgram *program = marker->program;
    for (int i = program->kernels.count - 1; i >= 0; i--) {
        const KilnKernel *kernel = program->kernels.items[i];
        Weight *weight = &marker->weights[kernel->number];
        if (kernel->fused.kind == KILN_LEAF)
            weight->work = (double)kiln_work(program, &kernel->fused)->range.high;
        else if (!kernel->fused.block_count)
            weight->work = MIN_TIMED_WORK;
        else if (is_loop(kernel))
            weight->work = fmax(weight->work * most_steps(kernel), weight->holds_large * MIN_TIMED_WORK);
        if (kernel->parent) {
            marker->weights[kernel->parent->number].work += weight->work;
            marker->weights[kernel->parent->number].holds_large |= weight->work >= MIN_TIMED_WORK;
        }
    }
}

static int add_section(KilnProgram *program, KilnStatement *first, KilnSection section)
{
    first->mark = program->sections.count;
    section.end = first->mark + 1;
    KILN_PUSH(program->arena, &program->sections, section);
    return first->mark;
}

/* A run that is too short to matter, even without vectors, counts toward the section before it. */
static void end_run(KilnProgram *program, Run *run, KilnSection section, bool is_all)
{
    if (run->count && (is_all || run->work * KILN_SCALAR_WORK >= MIN_TIMED_WORK)) {
        section.kernel = run->heaviest->number;
        section.name = run->count > 1
                           ? kiln_format(program->arena, "%s and %d more", run->heaviest->label, run->count - 1)
                           : run->heaviest->label;
        add_section(program, run->first, section);
    }
    *run = (Run){0};
}

static void extend_run(const Marker *marker, Run *run, KilnStatement *statement)
{
    double work = marker->weights[statement->kernel->number].work;
    if (!run->count++)
        run->first = statement;
    if (!run->heaviest || work > marker->weights[run->heaviest->number].work)
        run->heaviest = statement->kernel;
    run->work += work;
}

/* `section` has the parent and the threading of those to be made. */
static void mark_block(const Marker *marker, const KilnBlock *block, const KilnKernel *owner, KilnSection section)
{
    KilnProgram *program = marker->program;
    Run run = {0};
    const KilnKernel *previous = NULL;
    KILN_EACH(item, *block) {
        KilnStatement *statement = *item;
        const KilnKernel *kernel = statement->kernel;
        if (kernel == previous)
            continue;
        previous = kernel;
        Weight weight = marker->weights[kernel->number];
        if (weight.work < MIN_TIMED_WORK) {
            extend_run(marker, &run, statement);
            continue;
        }
        end_run(program, &run, section, false);
        bool is_hoisted = kernel->parent != owner;
        section.kernel = kernel->number;
        section.name = is_hoisted ? kiln_format(program->arena, "packing for %s", kernel->label) : kernel->label;
        int index = add_section(program, statement, section);
        KilnSection inner = {.parent = index, .threaded = statement->parallel_depth ? index : section.threaded};
        for (int i = 0; i < statement->block_count && weight.holds_large; i++)
            mark_block(marker, &statement->blocks[i], kernel, inner);
        program->sections.items[index].end = program->sections.count;
    }
    end_run(program, &run, section, program->sections.count == 0);
}

/* A subroutine runs within several sections, so it is timed whole, at each call. */
void kiln_mark_sections(KilnProgram *program)
{
    KilnArena arena = {0};
    Marker marker = {program, KILN_ARRAY(&arena, Weight, program->kernels.count + 1)};
    weigh(&marker);
    mark_block(&marker, program->routines.items[program->routines.count - 1], NULL,
               (KilnSection){.parent = KILN_NONE, .threaded = KILN_NONE});
    kiln_arena_release(&arena);
}
