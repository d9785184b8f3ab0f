#include "tools/kiln/stream/plan.h"

#include "runtime/loader.h"
#include "tools/kiln/calling/inputs.h"
#include "tools/kiln/paths.h"

KilnResult check_stream(int status, const KilnCallOptions *calling, KilnDiagnostics *diagnostics)
{
    if (status == KILN_OK)
        return KILN_DONE;
    return kiln_fail(diagnostics, NULL, "%s%s", calling->message,
                     status == KILN_STREAM_SHORT_BATCH
                         ? "; leave those rows out with --drop-remainder, or export it with a symbolic batch size"
                         : "");
}

static KilnStreamPlan make_plan(const Options *options, KilnArena *arena)
{
    const char **files = KILN_ARRAY(arena, const char *, options->data_files.count + 1);
    for (int i = 0; i < options->data_files.count; i++)
        files[i] = input_path(options->data_files.items[i]);
    KilnFeed *feeds = KILN_ARRAY(arena, KilnFeed, options->feeds.count + 1);
    for (int i = 0; i < options->feeds.count; i++)
        feeds[i] = (KilnFeed){options->feeds.items[i].left, options->feeds.items[i].right};
    KilnCarry *carries = KILN_ARRAY(arena, KilnCarry, options->carries.count + 1);
    for (int i = 0; i < options->carries.count; i++)
        carries[i] = (KilnCarry){options->carries.items[i].left, options->carries.items[i].right};
    return (KilnStreamPlan){
        .struct_size = sizeof(KilnStreamPlan),
        .files = files,
        .batch = options->batch,
        .feeds = feeds,
        .carries = carries,
        .epochs = options->epochs,
        .prefetch = options->prefetch,
        .drop_remainder = options->drop_remainder,
    };
}

/* The values lie in `arena`. */
static KilnResult read_inputs(const KilnFunctionInfo *function, const Options *options, Inputs *inputs,
                              KilnStreamPlan *plan, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    inputs->feeds = &options->feeds;
    inputs->carries = &options->carries;
    KILN_TRY(open_inputs(&options->inputs, function, inputs, arena, diagnostics));
    KilnInput *next = KILN_ARRAY(arena, KilnInput, function->argument_count + 1);
    plan->inputs = next;
    for (int i = 0; i < function->argument_count; i++) {
        const KilnTensorInfo *info = function->arguments[i];
        const KilnArray *array = inputs->of_argument[i].array;
        if (!array)
            continue;
        void *data = kiln_alloc(arena, kiln_array_count(array), kiln_data_type_bytes(info->type));
        KILN_TRY(convert_input(&inputs->of_argument[i], info, data, arena, diagnostics));
        *next++ =
            (KilnInput){info->name, {.data = data, .shape = array->shape, .rank = array->rank, .type = info->type}};
    }
    return KILN_DONE;
}

KilnResult open_stream(KilnStream **stream, const KilnFunctionInfo *function, const Options *options,
                       const KilnCallOptions *calling, const char *temporary_folder, KilnDiagnostics *diagnostics)
{
    /* The stream copies what it needs, so that the inputs need not take up memory twice. */
    KilnArena arena = {0};
    Inputs inputs = {0};
    KilnStreamPlan plan = make_plan(options, &arena);
    plan.temporary_folder = temporary_folder;
    KilnResult result = read_inputs(function, options, &inputs, &plan, &arena, diagnostics);
    if (result == KILN_DONE)
        result = check_stream(kiln_stream_open(function, &plan, stream, calling), calling, diagnostics);
    close_inputs(&inputs);
    kiln_arena_release(&arena);
    KILN_TRY(result);
    for (int i = 0; i < options->data_files.count; i++)
        if (!kiln_stream_reads_file(*stream, i))
            kiln_note(diagnostics, NULL, "%s is skipped: no --feed names its stem", options->data_files.items[i]);
    return KILN_DONE;
}
