/* kiln run: calls a graph or library once, and prints or saves its results. */
#include <stdlib.h>
#include <string.h>

#include "tools/kiln/calling/call.h"
#include "tools/kiln/calling/print.h"
#include "tools/kiln/calling/save.h"
#include "tools/kiln/calling/tracing.h"
#include "tools/kiln/command.h"
#include "tools/kiln/describe.h"
#include "tools/kiln/program.h"
#include "tools/kiln/run/verify.h"

static KilnTensor result_of(const Call *call, int index)
{
    const KilnTensorInfo *info = call->function->results[index];
    const KilnResultSlot *slot = &call->results[index];
    return (KilnTensor){.data = slot->data, .shape = slot->shape, .rank = info->rank, .type = info->type};
}

static void print_results(const Call *call)
{
    for (int i = 0; i < call->function->result_count; i++) {
        KilnTensor result = result_of(call, i);
        print_tensor(describe_name(call->arena, call->function->results[i]), &result);
    }
}

static KilnResult save_results(const Call *call, KilnStagedFile *file)
{
    int count = call->function->result_count;
    KilnArray *arrays = KILN_ARRAY(call->arena, KilnArray, count);
    for (int i = 0; i < count; i++) {
        KilnTensor result = result_of(call, i);
        arrays[i] = array_of_tensor(call->function->results[i]->name, &result);
    }
    return save_arrays(file, count, arrays, call->diagnostics);
}

static bool poison_is_wanted(void)
{
    const char *setting = getenv("KILN_POISON");
    return setting && *setting && strcmp(setting, "0") != 0;
}

/* What must be closed whatever the outcome. */
typedef struct Run {
    Program program;
    Call call;
    KilnStagedFile output;
    Tracing tracing;
    Verifier verifier;
} Run;

static KilnResult call_once(Run *run, const Options *options, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    if (options->verify)
        run->program.observer = start_verifier(&run->verifier, diagnostics);
    KILN_TRY(open_program(&run->program, options, arena, diagnostics));
    Call *call = &run->call;
    *call = (Call){
        .function = run->program.function, .poisons = poison_is_wanted(), .arena = arena, .diagnostics = diagnostics};
    KILN_TRY(prepare_call(call, options));
    if (options->output)
        KILN_TRY(stage_arrays(&run->output, options->output, call->function->result_count, diagnostics));
    KILN_TRY(start_tracing(&run->tracing, options, diagnostics));
    KILN_TRY(make_traced_call(&run->tracing, call));
    if (options->verify)
        KILN_TRY(verify_call(&run->verifier, call, options));
    if (options->output)
        KILN_TRY(save_results(call, &run->output));
    else
        print_results(call);
    return finish_tracing(&run->tracing, diagnostics);
}

static KilnResult run_once(const Options *options, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    Run run = {0};
    KilnResult result = call_once(&run, options, arena, diagnostics);
    close_verifier(&run.verifier);
    close_tracing(&run.tracing);
    kiln_discard_file(&run.output);
    close_call(&run.call);
    close_program(&run.program);
    return result;
}

static KilnResult check_run(const Options *options, KilnDiagnostics *diagnostics)
{
    if (options->verify && options->interpret)
        return kiln_fail(diagnostics, NULL,
                         "--verify compares compiled code with --interpret, so give only one of them");
    if (options->verify && is_library(options->file))
        return kiln_fail(diagnostics, NULL, "--verify expects a graph to evaluate, but %s is a library", options->file);
    return check_program(options, diagnostics);
}

const Command run_command = {
    .name = "run",
    .operands = "GRAPH|LIBRARY [-i INPUT]... [-o FILE.npz]",
    .summary = "Call a graph or library on NumPy arrays",
    .details = "Arguments are arg0, arg1, ..., or have their names from the graph. Symbolic sizes follow the inputs.\n",
    .option_groups = FOR_RUN | FOR_CALLING | FOR_GRAPHS,
    .check = check_run,
    .run = run_once,
};
