#include "passes/pipeline.h"

#include <string.h>

#include "ir/clock.h"
#include "ir/verify.h"
#include "passes/legalize/legalize.h"
#include "passes/passes.h"
#include "passes/sort/sort.h"

enum { MAX_ROUNDS = 8 }; /* Programs settle in three or four; the bound keeps odd ones linear. */

#define NORMALISE(name, run, summary) {name, summary, run, KILN_NORMALISES, false, KILN_ALL_DEVICES}
#define OPTIMISE_FOR(devices, name, run, summary) {name, summary, run, KILN_TRANSFORMS, false, devices}
#define OPTIMISE(name, run, summary) OPTIMISE_FOR(KILN_ALL_DEVICES, name, run, summary)
#define REQUIRE(name, run, summary) {name, summary, run, KILN_TRANSFORMS, true, KILN_ALL_DEVICES}

/* In the order that they run. */
const KilnPassInfo kiln_passes[] = {
    /* These run in rounds until none finds anything to do, after each of the others that changes the program. */
    NORMALISE("simplify", kiln_simplify, "Fold constants, share equal nodes and apply local rules"),
    NORMALISE("carries", kiln_simplify_carries, "Bypass carries that are constant, duplicate or count steps"),
    NORMALISE("hoist", kiln_hoist_invariants, "Move invariant work out of loops"),
    NORMALISE("count-loops", kiln_count_loops, "Turn whiles with a counter into counted loops"),
    NORMALISE("unroll", kiln_unroll_loops, "Unroll short loops with small bodies"),
    NORMALISE("selects", kiln_branches_to_selects, "Turn cheap scalar branches into selects"),

    /* Unused calls must not count against the growth that inlining allows. */
    {"dead-code", "Remove unused functions, nodes, results and carries", kiln_remove_dead_code, KILN_TIDIES, true,
     KILN_ALL_DEVICES},
    REQUIRE("inline", kiln_inline_calls, "Replace calls by their callees"),

    /* These look for patterns that legalising would hide. */
    OPTIMISE("shorten-sorts", kiln_shorten_sorts, "Keep only the part of a sort that is used"),
    OPTIMISE("split-phases", kiln_split_phases, "Keep a transposed convolution off the zeros of its input"),
    OPTIMISE("invert-scatters", kiln_invert_scatters, "Turn scatters with constant indices into gathers"),
    OPTIMISE("scatter-into-sums", kiln_scatter_into_sums, "Add a sparse term straight into what it is added to"),
    OPTIMISE_FOR(KILN_GPU_ONLY, "widen-scatters", kiln_widen_scatters, "Give a GPU's atomics elements of four bytes"),

    /* What kernels cannot express. */
    REQUIRE("complex", kiln_split_complex, "Split complex values into real and imaginary parts"),
    REQUIRE("narrow", kiln_widen_narrow, "Compute f16, bf16, f8 and 4-bit integers in wider types"),
    REQUIRE("sorts", kiln_lower_sorts, "Turn sorts into library calls or loops"),
    REQUIRE("combiners", kiln_expand_combiners, "Turn ops whose combiner is not plain arithmetic into loops"),

    OPTIMISE_FOR(KILN_CPU_ONLY, "privatise-scatters", kiln_privatise_scatters,
                 "Share many updates among copies of a small target"),

    /* Whether a product is rounded is settled before anything is computed in two places. */
    OPTIMISE("muladd", kiln_contract_products, "Contract products with their one user"),

    /* Forwarding leaves more carries that are only written. Batching comes last, as it hides what the steps cover. */
    OPTIMISE("forward-stores", kiln_forward_stores, "Carry what one step stores and the next loads"),
    OPTIMISE("unstack", kiln_unstack, "Stack no rows that are duplicates or copies"),
    OPTIMISE("recompute", kiln_recompute_rows, "Stack the small values that a wide row follows from"),
    OPTIMISE("overwritten", kiln_undefine_overwritten, "Do not fill what a loop overwrites"),
    OPTIMISE("run-ahead", kiln_run_carries_ahead, "Give a chain of random keys a loop of its own"),
    OPTIMISE("batch", kiln_batch_steps, "Vectorise what no step waits for across blocks of steps"),
};

const int kiln_pass_count = KILN_COUNT_OF(kiln_passes);

const KilnPassInfo *kiln_find_pass(const char *name)
{
    for (int i = 0; i < kiln_pass_count; i++)
        if (strcmp(kiln_passes[i].name, name) == 0)
            return &kiln_passes[i];
    return NULL;
}

static KilnResult run_and_check(const KilnPassInfo *info, KilnPass *pass)
{
    KILN_TRY(info->run(pass));
    if (!pass->changed)
        return KILN_DONE;
    KILN_TRY(kiln_remove_dead_code(pass));
    if (kiln_verify(pass->module, pass->diagnostics) != KILN_DONE)
        return kiln_fail(pass->diagnostics, NULL, "internal: the pass '%s' left an invalid program", info->name);
    return KILN_DONE;
}

/* Sets `changed` if the pass changes the module, and otherwise leaves it. */
static KilnResult run_pass(const KilnPipeline *pipeline, const KilnPassInfo *info, KilnModule *module, bool *changed)
{
    double start = kiln_seconds();
    KilnArena scratch = {0};
    KilnPass pass = {module, pipeline->diagnostics, &scratch, .for_gpu = pipeline->for_gpu};
    KilnResult result = run_and_check(info, &pass);
    kiln_arena_release(&scratch);
    KILN_TRY(result);
    *changed |= pass.changed;
    if (!pipeline->observe)
        return KILN_DONE;
    return pipeline->observe(pipeline->context, info->name, module, pass.changed, kiln_seconds() - start);
}

KilnResult kiln_run_pass(const KilnPipeline *pipeline, const KilnPassInfo *pass, KilnModule *module)
{
    bool changed = false;
    return run_pass(pipeline, pass, module, &changed);
}

bool kiln_is_disabled(const KilnPipeline *pipeline, const char *name)
{
    for (int i = 0; i < pipeline->disabled_count; i++)
        if (strcmp(pipeline->disabled[i], name) == 0)
            return true;
    return false;
}

static bool is_enabled(const KilnPipeline *pipeline, const KilnPassInfo *pass)
{
    return pass->devices != (pipeline->for_gpu ? KILN_CPU_ONLY : KILN_GPU_ONLY) &&
           (pass->required || !kiln_is_disabled(pipeline, pass->name));
}

static KilnResult normalise(const KilnPipeline *pipeline, KilnModule *module)
{
    bool changed = true;
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = false;
        for (const KilnPassInfo *pass = kiln_passes; pass->role == KILN_NORMALISES; pass++)
            if (is_enabled(pipeline, pass))
                KILN_TRY(run_pass(pipeline, pass, module, &changed));
    }
    return KILN_DONE;
}

KilnResult kiln_optimise(const KilnPipeline *pipeline, KilnModule *module)
{
    bool is_untidy = true;
    for (const KilnPassInfo *pass = kiln_passes; pass < kiln_passes + kiln_pass_count; pass++) {
        if (pass->role == KILN_NORMALISES || !is_enabled(pipeline, pass))
            continue;
        KILN_TRY(run_pass(pipeline, pass, module, &is_untidy));
        if (is_untidy && pass->role == KILN_TRANSFORMS) {
            KILN_TRY(normalise(pipeline, module));
            is_untidy = false;
        }
    }
    return KILN_DONE;
}
