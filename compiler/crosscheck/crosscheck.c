/* No fixed tolerance suits all graphs. So the evaluator measures, for each element, how far other roundings move it. */
#include "compiler/crosscheck/checker.h"
#include "compiler/interpret.h"
#include "ir/text.h"
#include "runtime/loader.h"

enum {
    /* Each has an even chance to tip a comparison that rounding decides. Most graphs need one or two. */
    MOST_JITTERED_RUNS = 16,
    /* Passes and other roundings change how many ops are evaluated, but only a loop that never ends goes past this. */
    STEP_GROWTH = 200,
    FREE_STEPS = 1000000,
};

static int call(const KilnChecker *checker, const KilnFunctionInfo *function, KilnResultSlot *results)
{
    KilnCallOptions options = {sizeof options, .thread_count = checker->check->thread_count};
    return kiln_invoke(function, checker->check->arguments, results, &options);
}

bool kiln_try_call(const KilnChecker *checker, const KilnFunctionInfo *function)
{
    return call(checker, function, checker->trial) == KILN_OK;
}

bool kiln_try_evaluation(const KilnChecker *checker, KilnModule *module, uint64_t jitter_seed)
{
    KilnJitter jitter = {jitter_seed, .most_steps = checker->most_steps};
    KilnDiagnostics silence = {0};
    return kiln_try_call(checker, kiln_jittered_function(module, &checker->libraries, &jitter, &silence));
}

/* NULL once it has reported. */
static KilnResultSlot *allocate_results(const KilnChecker *checker, const KilnFunctionInfo *function, KilnArena *arena)
{
    KilnResultSlot *slots = KILN_ARRAY(arena, KilnResultSlot, function->result_count + 1);
    for (int i = 0; i < function->result_count; i++) {
        size_t bytes = checker->check->results[i].buffer_bytes;
        slots[i] = (KilnResultSlot){kiln_try_alloc(arena, bytes + 1, 1), bytes,
                                    .shape = KILN_ARRAY(arena, int64_t, function->results[i]->rank + 1)};
        if (!slots[i].buffer) {
            kiln_fail(checker->diagnostics, NULL, "out of memory verifying %s", function->results[i]->name);
            return NULL;
        }
    }
    return slots;
}

static KilnResult evaluate_reference(KilnChecker *checker, KilnModule *module)
{
    KilnJitter counter = {.most_steps = INT64_MAX};
    const KilnFunctionInfo *function =
        kiln_jittered_function(module, &checker->libraries, &counter, checker->diagnostics);
    KilnResultSlot *expected = allocate_results(checker, function, &module->arena);
    if (!expected || !(checker->trial = allocate_results(checker, function, &module->arena)))
        return KILN_FAILED;
    if (call(checker, function, expected) != KILN_OK)
        return kiln_fail(checker->diagnostics, NULL, "the compiled code ran, but the evaluator failed");
    checker->most_steps = FREE_STEPS + STEP_GROWTH * counter.steps;
    return kiln_make_reference(&checker->reference, function, expected, &module->arena, checker->diagnostics);
}

/* Jitter would take the whims of a custom call for the effect of rounding. */
static bool is_repeatable(const KilnChecker *checker, KilnModule *module)
{
    return !checker->libraries.file_count ||
           (kiln_try_evaluation(checker, module, 0) && kiln_agrees(&checker->reference, checker->trial));
}

static KilnResult cross_check(KilnChecker *checker, KilnModule *module)
{
    const KilnReference *reference = &checker->reference;
    const KilnResultSlot *found = checker->check->results;
    KILN_TRY(kiln_read_ir(&checker->check->graph, module, checker->diagnostics));
    KILN_TRY(evaluate_reference(checker, module));
    bool agrees = kiln_agrees(reference, found), repeats = agrees || is_repeatable(checker, module);
    for (uint64_t seed = 1; !agrees && repeats && seed <= MOST_JITTERED_RUNS; seed++) {
        if (kiln_try_evaluation(checker, module, seed))
            kiln_widen_reference(reference, checker->trial);
        agrees = kiln_agrees(reference, found);
    }
    kiln_report_differences(reference, found, checker->diagnostics);
    if (!repeats)
        kiln_note(checker->diagnostics, NULL,
                  "two evaluations differ as well, so a custom call's results do not depend on its operands alone");
    else if (!agrees)
        kiln_find_culprit(checker);
    return agrees ? KILN_DONE : KILN_FAILED;
}

KilnResult kiln_cross_check(const KilnCrossCheck *check, KilnDiagnostics *diagnostics)
{
    KilnChecker checker = {check, diagnostics, .libraries = {check->compiling.link_count, check->compiling.link_files}};
    KilnModule *module = kiln_module_create();
    KilnResult result = cross_check(&checker, module);
    kiln_module_destroy(module);
    return result;
}
