/* Checks a range of random graphs. Each program runs in a process of its own, so a crash is one more failure. */
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/cuda/target.h"
#include "compiler/files.h"
#include "ir/text.h"
#include "passes/pipeline.h"
#include "tests/random/check.h"

static const char usage[] =
    "usage: test_random [--passes] [--cuda] [--first SEED] [--count N] [--batch N] [--max-failures N] [--seconds N]\n"
    "                   [--cpu NAME] [--no-shrink] [--print]\n"
    "  --passes     compare the evaluator before and after the graph passes, in place of compiled code\n"
    "  --cuda       compile for a GPU, and run on whichever driver the dynamic linker finds\n"
    "  --batch      how many graphs share one program\n"
    "  --seconds    the processor time after which a program counts as hung\n"
    "  --no-shrink  report failures without looking for a smaller graph\n"
    "  --print      print the programs, and check nothing\n";

enum { MAX_WAITING_SECONDS = 600, SKIPPED = 77 };

typedef struct Options {
    int passes_only, for_gpu, no_shrink, prints;
    uint64_t first, count, batch, max_failures, seconds;
    KilnCompileOptions target;
} Options;

static KilnResult check(const Options *options, Recipe recipe, KilnDiagnostics *diagnostics)
{
    Program program;
    Run runs[RUN_COUNT];
    KILN_TRY(generate_program(recipe, &program, diagnostics));
    KILN_TRY(prepare_runs(&program, runs, diagnostics));
    if (options->passes_only || diagnostics->stream)
        KILN_TRY(check_passes(runs, options->for_gpu, diagnostics));
    return options->passes_only ? KILN_DONE : check_compiled(runs, options->target, diagnostics);
}

/* The child's wait status: 0 where the program passes. */
static int attempt(const Options *options, Recipe recipe, bool explains)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_CPU, &(struct rlimit){options->seconds, options->seconds + 1});
        alarm(MAX_WAITING_SECONDS);
        if (explains)
            dup2(STDOUT_FILENO, STDERR_FILENO);
        else if (!freopen("/dev/null", "w", stderr))
            _exit(1);
        _exit(check(options, recipe, &(KilnDiagnostics){.stream = explains ? stderr : NULL}) != KILN_DONE);
    }
    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) != child)
        perror("test_random");
    return status;
}

/* Sets each of the low `count` bits of one of the recipe's masks that leaves the failure as it was. */
static void drop_what_is_needless(const Options *options, Recipe *recipe, uint64_t *mask, int count, int status)
{
    for (int bit = (count < 64 ? count : 64) - 1; bit >= 0; bit--) {
        *mask |= UINT64_C(1) << bit;
        if (attempt(options, *recipe, false) != status)
            *mask &= ~(UINT64_C(1) << bit);
    }
}

static Recipe shrink(const Options *options, Recipe recipe, int status)
{
    Program program;
    generate_program(recipe, &program, &(KilnDiagnostics){0});
    drop_what_is_needless(options, &recipe, &recipe.skipped_steps, program.step_count, status);
    kiln_module_destroy(program.module);
    generate_program(recipe, &program, &(KilnDiagnostics){0});
    drop_what_is_needless(options, &recipe, &recipe.dropped_outputs, program.matches.count, status);
    kiln_module_destroy(program.module);
    return recipe;
}

static void print_program(Recipe recipe)
{
    Program program;
    KilnDiagnostics diagnostics = {.stream = stdout};
    if (generate_program(recipe, &program, &diagnostics) == KILN_DONE && recipe.dropped_outputs)
        kiln_run_pass(&(KilnPipeline){.diagnostics = &diagnostics}, kiln_find_pass("dead-code"), program.module);
    kiln_print_module(stdout, program.module);
    kiln_module_destroy(program.module);
}

static void report(const Options *options, Recipe recipe, int status)
{
    printf("\nFAILED: --first %" PRIu64 " --count %d%s%s\n", recipe.first_seed, recipe.graph_count,
           options->passes_only ? " --passes" : "", options->for_gpu ? " --cuda" : "");
    if (!options->no_shrink)
        recipe = shrink(options, recipe, status);
    status = attempt(options, recipe, true);
    if (WIFSIGNALED(status))
        printf("ended by a signal: %s\n", strsignal(WTERMSIG(status)));
    if (!options->no_shrink)
        print_program(recipe);
}

static Recipe recipe_of(const Options *options, uint64_t first_seed, int graph_count)
{
    return (Recipe){first_seed, graph_count, .for_gpu = options->for_gpu};
}

/* Halves a failing program until the failure has one graph, or needs them all. Returns how many failures it found. */
static uint64_t check_batch(const Options *options, Recipe recipe)
{
    int status = attempt(options, recipe, false), half = recipe.graph_count / 2;
    if (status == 0)
        return 0;
    uint64_t failures = 0;
    if (half) {
        failures += check_batch(options, recipe_of(options, recipe.first_seed, half));
        failures +=
            check_batch(options, recipe_of(options, recipe.first_seed + (uint64_t)half, recipe.graph_count - half));
    }
    if (!failures)
        report(options, recipe, status);
    return failures ? failures : 1;
}

static uint64_t check_range(const Options *options)
{
    uint64_t done = 0, failures = 0;
    while (done < options->count && failures < options->max_failures) {
        uint64_t batch = options->count - done < options->batch ? options->count - done : options->batch;
        Recipe recipe = recipe_of(options, options->first + done, (int)batch);
        if (options->prints)
            print_program(recipe);
        else
            failures += check_batch(options, recipe);
        done += batch;
    }
    if (!options->prints)
        printf("%" PRIu64 " graphs from seed %" PRIu64 ": %" PRIu64 " failed\n", done, options->first, failures);
    return failures;
}

static bool parse_options(int argc, char **argv, Options *options)
{
    uint64_t *const numbers[] = {&options->first, &options->count, &options->batch, &options->max_failures,
                                 &options->seconds};
    const struct option known[] = {{"first", required_argument, NULL, 'n'},
                                   {"count", required_argument, NULL, 'n'},
                                   {"batch", required_argument, NULL, 'n'},
                                   {"max-failures", required_argument, NULL, 'n'},
                                   {"seconds", required_argument, NULL, 'n'},
                                   {"cpu", required_argument, NULL, 'c'},
                                   {"passes", no_argument, &options->passes_only, 1},
                                   {"no-shrink", no_argument, &options->no_shrink, 1},
                                   {"print", no_argument, &options->prints, 1},
                                   {"cuda", no_argument, &options->for_gpu, 1},
                                   {0}};
    for (int index, kind; (kind = getopt_long(argc, argv, "", known, &index)) != -1;) {
        char *end = "";
        if (kind == 'n')
            *numbers[index] = strtoull(optarg, &end, 10);
        if (kind == 'c')
            options->target.cpu = optarg;
        if (kind == '?' || *end)
            return false;
    }
    return optind == argc && options->batch >= 1 && options->batch <= MAX_GRAPHS;
}

static bool has_cuda_toolkit(void)
{
    KilnArena arena = {0};
    KilnResult result = kiln_find_cuda_toolkit(&arena, &(KilnCudaTarget){0}, &(KilnDiagnostics){.stream = stderr});
    kiln_arena_release(&arena);
    return result == KILN_DONE;
}

int main(int argc, char **argv)
{
    Options options = {.count = 200, .batch = 8, .max_failures = 10, .seconds = 20};
    if (!parse_options(argc, argv, &options)) {
        fputs(usage, stderr);
        return 2;
    }
    if (options.for_gpu && !has_cuda_toolkit())
        return SKIPPED;
    KilnTemporaryFolder folder;
    if (kiln_make_temporary_folder(&folder, &(KilnDiagnostics){.stream = stderr}) != KILN_DONE)
        return 1;
    char library_path[PATH_MAX + 16];
    snprintf(library_path, sizeof library_path, "%s/librandom.so", folder.path);
    options.target.output = library_path;
    options.target.device = options.for_gpu ? KILN_DEVICE_CUDA : KILN_DEVICE_CPU;
    uint64_t failures = check_range(&options);
    kiln_remove_temporary_folder(&folder);
    return failures != 0;
}
