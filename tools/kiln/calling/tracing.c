#include "tools/kiln/calling/tracing.h"

KilnResult start_tracing(Tracing *tracing, const Options *options, KilnDiagnostics *diagnostics)
{
    if (!options->trace && !options->profile)
        return KILN_DONE;
    tracing->trace = kiln_trace_create(options->trace ? KILN_TRACE_DEFAULT_EVENTS : 0);
    if (!tracing->trace)
        return kiln_fail(diagnostics, NULL, "out of memory for the trace");
    tracing->sink = kiln_trace_sink(tracing->trace);
    return options->trace ? kiln_stage_file(&tracing->file, options->trace, false, diagnostics) : KILN_DONE;
}

KilnResult make_traced_call(const Tracing *tracing, Call *call)
{
    call->options.trace = tracing->sink;
    int64_t begin = kiln_trace_begin(tracing->sink);
    KilnResult result = make_call(call);
    kiln_trace_end(tracing->sink, call->function->name, "call", begin);
    call->options.trace = NULL;
    return result;
}

KilnResult finish_tracing(Tracing *tracing, KilnDiagnostics *diagnostics)
{
    if (!tracing->file.stream)
        return KILN_DONE;
    kiln_trace_write(tracing->trace, tracing->file.stream);
    return kiln_commit_file(&tracing->file, diagnostics);
}

void close_tracing(Tracing *tracing)
{
    kiln_discard_file(&tracing->file);
    kiln_trace_destroy(tracing->trace);
}
