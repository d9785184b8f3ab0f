#include "compiler/report/summary.h"

#include <inttypes.h>

#include "compiler/report/work.h"
#include "passes/kernel/survey.h"
#include "passes/kernel/tuning.h"

static const char *const kind_names[] = {[KILN_KERNEL_FUSED] = "fused",   [KILN_KERNEL_LIBRARY] = "library",
                                         [KILN_KERNEL_CALL] = "call",     [KILN_KERNEL_LOOP] = "loop",
                                         [KILN_KERNEL_TILES] = "tiles",   [KILN_KERNEL_BRANCH] = "branch",
                                         [KILN_KERNEL_LAUNCH] = "launch", [KILN_KERNEL_ALONE] = "single_thread"};

static const struct {
    const char *name, *text;
} threadings[] = {
    [KILN_NOT_RUN] = {"none", "not run"},
    [KILN_SERIAL] = {"serial", "one thread"},
    [KILN_IN_PARALLEL_LOOP] = {"in_parallel_loop", "a tile on each thread"},
    [KILN_PARALLEL_IF_LARGE] = {"parallel_if_large", "all threads, if large"},
    [KILN_PARALLEL] = {"parallel", "all threads"},
    [KILN_ON_HOST] = {"host", "on the host"},
    [KILN_IN_LAUNCH] = {"in_launch", "within the launch"},
    [KILN_ON_GPU] = {"gpu", NULL},
    [KILN_IN_CUBLAS] = {"cublas", "cuBLAS"},
};

typedef struct Summariser {
    KilnArena *arena;
    KilnProgram *program; /* Only its pool of expressions changes. */
    KilnKernelSummary *summaries;
    KilnExpr *grids; /* By kernel number, as are the steps. */
    KilnExpr *steps;
    KilnExpr *calls; /* By routine. NULL where they are too many to count. */
    int routine;
} Summariser;

/* What a scheduled statement lies within. */
typedef struct Setting {
    const KilnStatement *parallel, *launch;
} Setting;

static KilnAxisInfo amount_of(const Summariser *s, KilnExpr count)
{
    if (!count || count->pool->overflowed)
        return (KilnAxisInfo){.size = -1};
    return (KilnAxisInfo){.size = kiln_expr_is_constant(count) ? count->constant : -1,
                          .text = kiln_format(s->arena, "%s", kiln_expr_text(count))};
}

static bool uses_vectors(const KilnLeaf *leaf)
{
    KilnArena arena = {0};
    KilnSurvey survey = kiln_survey(&arena, leaf);
    uint64_t axes = 0;
    KILN_EACH(x, survey.scalars)
        axes |= (*x)->axes;
    KILN_EACH(store, leaf->stores)
        axes |= store->target->axes;
    kiln_arena_release(&arena);
    return axes & KILN_LANES;
}

static KilnThreading threading_of(const Summariser *s, const KilnStatement *statement, Setting setting)
{
    if (setting.launch)
        return setting.launch->kernel == statement->kernel ? KILN_ON_GPU : KILN_IN_LAUNCH;
    if (s->program->for_gpu)
        return statement->kind == KILN_LEAF ? KILN_IN_CUBLAS : KILN_ON_HOST;
    if (!setting.parallel)
        return KILN_SERIAL;
    if (setting.parallel->kernel != statement->kernel)
        return KILN_IN_PARALLEL_LOOP;
    return setting.parallel->work->range.low < KILN_THREADED_WORK ? KILN_PARALLEL_IF_LARGE : KILN_PARALLEL;
}

static int64_t shared_bytes_of(const KilnStatement *launch)
{
    KilnArena arena = {0};
    KilnFootprint footprint = {.uses.arena = &arena};
    kiln_extend_footprint(&footprint, launch);
    int64_t bytes = 0;
    KILN_EACH(buffer, footprint.buffers)
        bytes += (*buffer)->storage == KILN_IN_SHARED_MEMORY ? kiln_buffer_bytes(*buffer)->constant : 0;
    kiln_arena_release(&arena);
    return bytes;
}

static void note_launch(const Summariser *s, const KilnStatement *launch, KilnKernelSummary *summary)
{
    KilnExpr grid = kiln_exact_index(s->program, launch->control), *widest = &s->grids[summary->number];
    if (*widest && (!grid || kiln_estimate(grid) <= kiln_estimate(*widest)))
        return;
    *widest = grid;
    summary->blocks = amount_of(s, grid ? kiln_bounding_count(grid) : NULL);
    summary->block_threads = launch->threads;
    summary->shared_bytes = shared_bytes_of(launch);
}

static void note_schedule(const Summariser *s, const KilnStatement *statement, Setting setting)
{
    KilnKernelSummary *summary = &s->summaries[statement->kernel->number - 1];
    summary->routine = s->routine + 1 < s->program->routines.count ? s->routine : KILN_NONE;
    KilnThreading threading = threading_of(s, statement, setting);
    if (threading > summary->threading)
        summary->threading = threading;
    if (statement->leaf.lanes > summary->lanes && uses_vectors(&statement->leaf))
        summary->lanes = statement->leaf.lanes;
    if (statement->kind == KILN_LAUNCH)
        note_launch(s, statement, summary);
}

static void survey_block(const Summariser *s, const KilnBlock *block, Setting outer)
{
    KILN_EACH(item, *block) {
        const KilnStatement *statement = *item;
        Setting setting = outer;
        if (statement->kind == KILN_LAUNCH)
            setting.launch = statement;
        else if (statement->parallel_depth)
            setting.parallel = statement;
        if (statement->kernel)
            note_schedule(s, statement, setting);
        for (int i = 0; i < statement->block_count; i++)
            survey_block(s, &statement->blocks[i], setting);
    }
}

static KilnKernelKind kind_of(const KilnStatement *statement)
{
    switch (statement->kind) {
    case KILN_LOOP:
        return statement->carried.count ? KILN_KERNEL_LOOP : KILN_KERNEL_TILES;
    case KILN_WHILE:
        return KILN_KERNEL_LOOP;
    case KILN_CASE:
        return KILN_KERNEL_BRANCH;
    case KILN_LAUNCH:
        return KILN_KERNEL_LAUNCH;
    case KILN_ALONE:
        return KILN_KERNEL_ALONE;
    case KILN_CALL:
        return KILN_KERNEL_CALL;
    case KILN_LIBRARY:
        return KILN_KERNEL_LIBRARY;
    default:
        return KILN_KERNEL_FUSED;
    }
}

static KilnExpr steps_of(const Summariser *s, const KilnKernel *kernel)
{
    const KilnStatement *loop = &kernel->fused;
    if (loop->kind == KILN_LAUNCH)
        return kiln_extent(loop->counter);
    if (loop->kind != KILN_LOOP && loop->kind != KILN_WHILE)
        return NULL;
    if (loop->kind == KILN_LOOP && kiln_extent(loop->counter))
        return kiln_extent(loop->counter);
    const char *name = kiln_format(s->program->arena, "steps%d", kernel->number);
    return kiln_expr_leaf(s->program->exprs, (KilnAtom){KILN_ATOM_SYMBOL, .name = name, .range = {0, INT32_MAX}});
}

static void begin_summary(const Summariser *s, const KilnKernel *kernel)
{
    KilnKernelSummary *summary = &s->summaries[kernel->number - 1];
    KilnExpr steps = s->steps[kernel->number] = steps_of(s, kernel);
    *summary = (KilnKernelSummary){
        .number = kernel->number,
        .routine = KILN_NONE,
        .kind = kind_of(&kernel->fused),
        .label = kiln_format(s->arena, "%s", kernel->label),
        .steps = amount_of(s, steps && kernel->fused.kind != KILN_LAUNCH ? kiln_bounding_count(steps) : NULL),
        .lanes = 1};
    /* A GPU may take a branch without any statement for it. */
    if (kiln_holds_kernels(summary))
        summary->threading = s->program->for_gpu ? KILN_ON_HOST : KILN_SERIAL;
    if (kernel->parent) {
        summary->parent = kernel->parent->number;
        summary->depth = s->summaries[summary->parent - 1].depth + 1;
    }
}

static void count(const Summariser *s, const KilnKernel *kernel)
{
    KilnKernelSummary *summary = &s->summaries[kernel->number - 1];
    KilnExprPool *pool = s->program->exprs;
    KilnRepeats repeats = {summary->routine == KILN_NONE ? kiln_expr(pool, 1) : s->calls[summary->routine], s->steps};
    if (summary->threading == KILN_NOT_RUN)
        repeats.calls = kiln_expr(pool, 0);
    KilnExpr runs = repeats.calls ? kiln_count_runs(kernel, repeats) : NULL;
    summary->runs = amount_of(s, runs);
    if (summary->kind == KILN_KERNEL_CALL) {
        KilnExpr *calls = &s->calls[kernel->fused.subroutine];
        *calls = *calls && runs ? kiln_expr_add(*calls, runs) : NULL;
        *calls = pool->overflowed ? NULL : *calls;
    }
    KilnWork work = runs ? kiln_count_work(kernel, repeats) : (KilnWork){0};
    bool is_opaque = summary->kind == KILN_KERNEL_LIBRARY;
    summary->operations = amount_of(s, is_opaque ? NULL : work.operations);
    summary->functions = amount_of(s, is_opaque ? NULL : work.functions);
    summary->bytes_read = amount_of(s, work.bytes_read);
    summary->bytes_written = amount_of(s, work.bytes_written);
    pool->overflowed = false; /* No code is made of these counts. */
}

KilnKernelSummaries kiln_summarise_kernels(KilnArena *arena, const KilnProgram *program)
{
    int kernel_count = program->kernels.count;
    Summariser s = {arena,
                    (KilnProgram *)program,
                    KILN_ARRAY(arena, KilnKernelSummary, kernel_count),
                    KILN_ARRAY(arena, KilnExpr, kernel_count + 1),
                    KILN_ARRAY(arena, KilnExpr, kernel_count + 1),
                    .calls = KILN_ARRAY(arena, KilnExpr, program->routines.count)};
    KILN_EACH(kernel, program->kernels)
        begin_summary(&s, *kernel);
    for (; s.routine < program->routines.count; s.routine++) {
        s.calls[s.routine] = kiln_expr(program->exprs, 0);
        survey_block(&s, program->routines.items[s.routine], (Setting){0});
    }
    for (int i = kernel_count - 1; i >= 0; i--) /* Callers first. */
        count(&s, program->kernels.items[i]);
    return (KilnKernelSummaries){s.summaries, kernel_count, kernel_count};
}

const char *kiln_threading_text(KilnArena *arena, const KilnKernelSummary *kernel)
{
    if (kernel->kind == KILN_KERNEL_LIBRARY && kernel->threading == KILN_SERIAL)
        return "as the routine chooses";
    if (kernel->kind != KILN_KERNEL_LIBRARY && kernel->threading == KILN_ON_HOST)
        return "queued by the host";
    if (!kernel->block_threads)
        return threadings[kernel->threading].text;
    const char *shared = kernel->shared_bytes ? kiln_format(arena, ", %" PRId64 " B shared", kernel->shared_bytes) : "";
    return kiln_format(arena, "%s%s block%s of %d threads%s", kernel->threading == KILN_IN_CUBLAS ? "cuBLAS, and " : "",
                       kernel->blocks.text ? kernel->blocks.text : "?", kernel->blocks.size == 1 ? "" : "s",
                       kernel->block_threads, shared);
}

void kiln_json_kernel(KilnJson *json, const KilnKernelSummary *kernel)
{
    kiln_json_integer(json, "number", kernel->number);
    kiln_json_string(json, "label", kernel->label);
    kiln_json_string(json, "kind", kind_names[kernel->kind]);
    if (kernel->parent)
        kiln_json_integer(json, "parent", kernel->parent);
    if (kernel->routine != KILN_NONE)
        kiln_json_integer(json, "subroutine", kernel->routine);
    kiln_json_size(json, "runs", kernel->runs);
    if (kernel->kind == KILN_KERNEL_LOOP || kernel->kind == KILN_KERNEL_TILES)
        kiln_json_size(json, "steps", kernel->steps);
    if (kernel->kind <= KILN_KERNEL_LIBRARY) {
        kiln_json_size(json, "operations", kernel->operations);
        kiln_json_size(json, "elementary_functions", kernel->functions);
        kiln_json_size(json, "bytes_read", kernel->bytes_read);
        kiln_json_size(json, "bytes_written", kernel->bytes_written);
    }
    if (kernel->kind == KILN_KERNEL_FUSED)
        kiln_json_integer(json, "vector_lanes", kernel->lanes);
    kiln_json_string(json, "threading", threadings[kernel->threading].name);
    if (kernel->block_threads) {
        kiln_json_size(json, "blocks", kernel->blocks);
        kiln_json_integer(json, "block_threads", kernel->block_threads);
        kiln_json_integer(json, "shared_bytes", kernel->shared_bytes);
    }
}
