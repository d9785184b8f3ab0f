#include "tests/random/check.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/run_library.h"
#include "ir/text.h"
#include "passes/pipeline.h"

int64_t bytes_in_run(const Run *run, const KilnType *type)
{
    return kiln_expr_evaluate(kiln_type_bytes(type), run->sizes);
}

static void **allocate_results(const Run *run)
{
    KilnModule *module = run->program->module;
    void **results = KILN_ARRAY(&module->arena, void *, module->signature.outputs.count);
    for (int i = 0; i < module->signature.outputs.count; i++)
        results[i] = KILN_ARRAY(&module->arena, char, bytes_in_run(run, module->signature.outputs.items[i].type));
    return results;
}

static KilnResult evaluate(const KilnModule *module, const Run *run, void **results, KilnDiagnostics *diagnostics)
{
    KilnEvaluation evaluation = {.sizes = run->sizes, .run_library = kiln_run_library, .diagnostics = diagnostics};
    return kiln_evaluate(module, &evaluation, (const void *const *)run->arguments, results);
}

KilnResult prepare_runs(const Program *program, Run *runs, KilnDiagnostics *diagnostics)
{
    KilnModule *module = program->module;
    for (int r = 0; r < program->run_count; r++) {
        Run *run = &runs[r];
        *run = (Run){.program = program, .sizes = program->sizes[r]};
        run->arguments = KILN_ARRAY(&module->arena, void *, module->signature.arguments.count);
        for (int i = 0; i < module->signature.arguments.count; i++) {
            const KilnType *type = module->signature.arguments.items[i].type;
            run->arguments[i] = KILN_ARRAY(&module->arena, char, bytes_in_run(run, type));
            fill_elements(program->fillings.items[i], type->element, kiln_expr_evaluate(type->count, run->sizes),
                          run->arguments[i]);
        }
        run->expected = allocate_results(run);
        KILN_TRY(evaluate(module, run, run->expected, diagnostics));
    }
    return KILN_DONE;
}

static bool elements_match(KilnElement element, Match match, const void *expected, const void *found)
{
    if (memcmp(expected, found, (size_t)kiln_elements[element].bytes) == 0)
        return true;
    if (!kiln_is_float(element))
        return false;
    double a = kiln_load_float(element, expected), b = kiln_load_float(element, found);
    if (match == MATCH_CLOSELY && fabs(a - b) <= fabs(a) * (element == KILN_F32 ? 2e-3 : 1e-11))
        return true;
    return (isnan(a) && isnan(b)) || (a == b && match != MATCH_EXACTLY);
}

static KilnResult compare_result(const Run *run, int index, const char *found, const char *source,
                                 KilnDiagnostics *diagnostics)
{
    const KilnType *type = run->program->module->signature.outputs.items[index].type;
    const char *expected = run->expected[index];
    KilnElement part = kiln_part_element(type->element);
    int64_t size = bytes_in_run(run, type);
    if (memcmp(expected, found, (size_t)size) == 0)
        return KILN_DONE;
    for (int64_t at = 0; at < size; at += kiln_elements[part].bytes)
        if (!elements_match(part, run->program->matches.items[index], expected + at, found + at))
            return kiln_fail(diagnostics, NULL,
                             "%s, element %" PRId64 " of out%d (%s) is %.17g (0x%" PRIx64 "), not %.17g (0x%" PRIx64
                             ")",
                             source, at / kiln_elements[type->element].bytes, index, kiln_type_text(type),
                             kiln_load_float(part, found + at), kiln_load_bits(part, found + at),
                             kiln_load_float(part, expected + at), kiln_load_bits(part, expected + at));
    return KILN_DONE;
}

KilnResult compare_results(const Run *run, void *const *results, const char *source, KilnDiagnostics *diagnostics)
{
    const KilnSignature *signature = &run->program->module->signature;
    KilnResult result = KILN_DONE;
    for (int i = 0; i < signature->outputs.count && result == KILN_DONE; i++)
        result = compare_result(run, i, results[i], source, diagnostics);
    for (int i = 0; i < run->program->symbol_count && result != KILN_DONE; i++)
        kiln_note(diagnostics, NULL, "%s is %" PRId64, kiln_expr_text(signature->sizes.items[i]), run->sizes[i]);
    return result;
}

typedef struct Observer {
    const Run *runs;
    KilnDiagnostics *diagnostics;
    bool for_gpu;
} Observer;

static KilnResult compare_evaluation(const Observer *observer, const KilnModule *module, const char *source)
{
    for (const Run *run = observer->runs; run < observer->runs + observer->runs->program->run_count; run++) {
        void **results = allocate_results(run);
        KILN_TRY(evaluate(module, run, results, observer->diagnostics));
        KILN_TRY(compare_results(run, results, source, observer->diagnostics));
    }
    return KILN_DONE;
}

static KilnResult compare_after_pass(void *context, const char *pass, const KilnModule *module, bool changed,
                                     double seconds)
{
    (void)seconds;
    const Observer *observer = context;
    if (!changed)
        return KILN_DONE;
    return compare_evaluation(observer, module,
                              kiln_format(&observer->runs->program->module->arena, "after '%s'", pass));
}

static KilnResult optimise_and_compare(Observer *observer, const KilnSource *source, KilnModule *copy)
{
    /* Evaluating after each pass names the culprit, which is worth its cost only where someone is told. */
    KilnPipeline pipeline = {.diagnostics = observer->diagnostics,
                             .observe = observer->diagnostics->stream ? compare_after_pass : NULL,
                             .context = observer,
                             .for_gpu = observer->for_gpu};
    KILN_TRY(kiln_read_ir(source, copy, observer->diagnostics));
    KILN_TRY(kiln_optimise(&pipeline, copy));
    return compare_evaluation(observer, copy, "after the passes");
}

KilnResult check_passes(const Run *runs, bool for_gpu, KilnDiagnostics *diagnostics)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return kiln_fail(diagnostics, NULL, "out of memory");
    kiln_print_module(stream, runs->program->module);
    fclose(stream);
    KilnModule *copy = kiln_module_create();
    KilnResult result =
        optimise_and_compare(&(Observer){runs, diagnostics, for_gpu}, &(KilnSource){"random", text, size}, copy);
    kiln_module_destroy(copy);
    free(text);
    return result;
}
