#include "tools/kiln/run/verify.h"

#include <stdlib.h>

#include "compiler/crosscheck/crosscheck.h"
#include "tools/kiln/graph.h"

static KilnResult keep_first_graph(void *context, const KilnStage *stage)
{
    Verifier *verifier = context;
    if (!verifier->graph)
        verifier->graph = kiln_stage_text(stage, &verifier->graph_size);
    if (verifier->graph)
        return KILN_DONE;
    return kiln_fail(verifier->diagnostics, NULL, "out of memory keeping the graph for --verify");
}

const KilnObserver *start_verifier(Verifier *verifier, KilnDiagnostics *diagnostics)
{
    verifier->diagnostics = diagnostics;
    verifier->observer = (KilnObserver){keep_first_graph, .context = verifier, .sees = 1U << KILN_STAGE_GRAPH};
    return &verifier->observer;
}

KilnResult verify_call(const Verifier *verifier, const Call *call, const Options *options)
{
    KilnCrossCheck check = {
        .graph = {"<the graph in kiln's IR>", verifier->graph, verifier->graph_size},
        .compiling = compile_options(options),
        .thread_count = options->thread_count,
        .arguments = call->arguments,
        .results = call->results,
    };
    return kiln_cross_check(&check, call->diagnostics);
}

void close_verifier(Verifier *verifier)
{
    free(verifier->graph);
}
