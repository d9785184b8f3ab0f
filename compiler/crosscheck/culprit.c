/* The evaluator can run the graph after each pass. Kernels can only be run once compiled, so their optional stages are
 * switched off, and then on again one by one. */
#include "compiler/crosscheck/checker.h"
#include "compiler/load.h"
#include "compiler/observer.h"
#include "ir/text.h"

typedef struct PassWatch {
    const KilnChecker *checker;
    const char *culprit;
} PassWatch;

static KilnResult evaluate_after_pass(void *context, const KilnStage *stage)
{
    PassWatch *watch = context;
    const KilnChecker *checker = watch->checker;
    const KilnObserver *callers = checker->check->compiling.observer;
    if (callers && callers->sees & 1U << stage->kind)
        KILN_TRY(callers->observe(callers->context, stage));
    /* Evaluating only interns types and sizes, which changes nothing that the module means. */
    if (!stage->changed || !kiln_find_pass(stage->name) ||
        (kiln_try_evaluation(checker, (KilnModule *)stage->module, 0) &&
         kiln_agrees(&checker->reference, checker->trial)))
        return KILN_DONE;
    watch->culprit = stage->name;
    return KILN_FAILED;
}

static KilnCompileOptions options_of(const KilnChecker *checker)
{
    KilnCompileOptions options = checker->check->compiling;
    options.output = options.dump_folder = NULL;
    return options;
}

static const char *find_pass(const KilnChecker *checker)
{
    PassWatch watch = {.checker = checker};
    KilnCompileOptions options = options_of(checker);
    options.observer = &(KilnObserver){evaluate_after_pass, .context = &watch, .sees = 1U << KILN_STAGE_GRAPH,
                                       .needs = KILN_STAGE_OPTIMISED};
    KilnModule *module = kiln_module_create();
    if (kiln_read_ir(&checker->check->graph, module, checker->diagnostics) == KILN_DONE)
        kiln_compile(module, &options, checker->diagnostics);
    kiln_module_destroy(module);
    return watch.culprit;
}

static bool compiles_rightly(const KilnChecker *checker, const KilnCompileOptions *options)
{
    KilnModule *module = kiln_module_create();
    KilnLibrary *library = NULL;
    bool agrees =
        kiln_read_ir(&checker->check->graph, module, checker->diagnostics) == KILN_DONE &&
        kiln_compile_and_load((KilnEntryPoint){NULL, module}, options, &library, checker->diagnostics) == KILN_DONE &&
        kiln_try_call(checker, kiln_library_function(library, NULL)) &&
        kiln_agrees(&checker->reference, checker->trial);
    kiln_library_close(library);
    kiln_module_destroy(module);
    return agrees;
}

static void blame(const KilnChecker *checker, const char *kind, const char *name, bool is_optional)
{
    kiln_note(checker->diagnostics, NULL, "the first stage that differs is the %s '%s'%s%s", kind, name,
              is_optional ? "; try --disable-pass " : "", is_optional ? name : "");
}

static void search_back_end(const KilnChecker *checker, KilnArena *arena)
{
    KilnCompileOptions options = options_of(checker);
    int given = options.disabled_count, stage_count = 0;
    while (kiln_optional_kernel_stages[stage_count])
        stage_count++;
    /* The user's own, and then the stages from last to first. */
    const char **disabled = KILN_ARRAY(arena, const char *, given + stage_count + 1);
    for (int i = 0; i < given + stage_count; i++)
        disabled[i] = i < given ? options.disabled_passes[i] : kiln_optional_kernel_stages[given + stage_count - 1 - i];
    disabled[given + stage_count] = KILN_VIEWS_STAGE;
    options.disabled_passes = disabled;
    options.disabled_count = given + stage_count + 1;
    if (!compiles_rightly(checker, &options)) {
        kiln_note(checker->diagnostics, NULL,
                  "the first stage that differs is code generation: the graph is right after every pass, and the "
                  "code is wrong without any optional kernel stage");
        return;
    }
    while (options.disabled_count-- > given) {
        if (!compiles_rightly(checker, &options)) {
            blame(checker, "kernel stage", disabled[options.disabled_count], true);
            return;
        }
    }
    kiln_note(checker->diagnostics, NULL,
              "the same code agreed when it was compiled and run again, which points to a race or to unset memory");
}

void kiln_find_culprit(const KilnChecker *checker)
{
    const char *pass = find_pass(checker);
    KilnArena arena = {0};
    if (pass)
        blame(checker, "graph pass", pass, !kiln_find_pass(pass)->required);
    else
        search_back_end(checker, &arena);
    kiln_arena_release(&arena);
}
