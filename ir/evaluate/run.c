/* The evaluator's main loop, control flow and entry points. */
#include <inttypes.h>
#include <stdlib.h>

#include "ir/evaluate/plan.h"

/* Each function's regions are within the limit, but those of its callees nest inside them. */
enum { MAX_DEPTH = 5 * KILN_MAX_NESTING };

KilnResult kiln_report_no_memory(const KilnEvaluator *evaluator, const KilnStep *step)
{
    const KilnNode *node = step->node;
    return kiln_fail(evaluator->evaluation->diagnostics, node ? node->location : NULL, "out of memory evaluating %s",
                     node ? kiln_ops[node->op].spelling : "the results");
}

KilnResult kiln_allocate_results(const KilnEvaluator *evaluator, const KilnStep *step)
{
    for (int i = 0; i < step->node->result_count; i++)
        if (!kiln_eval_allocate(step->results[i]))
            return kiln_report_no_memory(evaluator, step);
    return KILN_DONE;
}

static bool is_spare(const KilnStep *step, int index)
{
    const KilnEvalTensor *operand = step->operands[index];
    for (int i = 0; i < step->node->operand_count; i++)
        if (i != index && step->operands[i] == operand)
            return false;
    return operand->last_use == step && operand->storage && operand->storage->references == 1 &&
           kiln_eval_is_dense(operand);
}

KilnResult kiln_reuse_operand(const KilnEvaluator *evaluator, const KilnStep *step, int index)
{
    if (is_spare(step, index))
        kiln_eval_share(step->results[index], step->operands[index]);
    else if (!kiln_eval_copy(step->results[index], step->operands[index]))
        return kiln_report_no_memory(evaluator, step);
    return KILN_DONE;
}

void kiln_release_dying(const KilnStep *step)
{
    for (KilnEvalTensor *tensor = step->dying; tensor; tensor = tensor->next_dying)
        kiln_eval_release(tensor);
}

static void share_all(int count, KilnEvalTensor *const *tensors, KilnEvalTensor *const *sources)
{
    for (int i = 0; i < count; i++)
        kiln_eval_share(tensors[i], sources[i]);
}

static void release_all(int count, KilnEvalTensor *const *tensors)
{
    for (int i = 0; i < count; i++)
        kiln_eval_release(tensors[i]);
}

/* A control step lets go of its dead operands before its regions run, so that they can be updated in place. */
static void release_dying_operands(const KilnStep *step)
{
    for (int i = 0; i < step->node->operand_count; i++)
        if (step->operands[i]->last_use == step)
            kiln_eval_release(step->operands[i]);
}

static void bind_imports(const KilnBlock *block)
{
    KILN_EACH(import, block->imports)
        kiln_eval_share(import->inner, import->outer);
}

static void release_imports(const KilnBlock *block)
{
    KILN_EACH(import, block->imports)
        kiln_eval_release(import->inner);
}

static void take_results(const KilnStep *step, const KilnBlock *block)
{
    share_all(step->node->result_count, step->results, block->end->operands);
    kiln_release_dying(block->end);
}

/* Between iterations the carries stand in the step's results. */
static KilnResult iterate(KilnEvaluator *evaluator, const KilnStep *step, KilnBlock *body)
{
    int count = step->node->result_count;
    share_all(count, body->parameters + (body->region->parameter_count - count), step->results);
    release_all(count, step->results);
    KILN_TRY(kiln_run_block(evaluator, body));
    take_results(step, body);
    return KILN_DONE;
}

KilnResult kiln_step_loop(KilnEvaluator *evaluator, KilnStep *step)
{
    KilnBlock *body = step->regions[0];
    int64_t count = kiln_load_integer(KILN_I64, step->operands[0]->data);
    share_all(step->node->result_count, step->results, step->operands + 1);
    release_dying_operands(step);
    for (int64_t counter = 0; counter < count; counter++) {
        if (!kiln_eval_allocate(body->parameters[0]))
            return kiln_report_no_memory(evaluator, step);
        kiln_store_integer(KILN_I64, body->parameters[0]->data, counter);
        KILN_TRY(iterate(evaluator, step, body));
    }
    return KILN_DONE;
}

KilnResult kiln_step_while(KilnEvaluator *evaluator, KilnStep *step)
{
    KilnBlock *condition = step->regions[0];
    share_all(step->node->result_count, step->results, step->operands);
    release_dying_operands(step);
    for (;;) {
        share_all(step->node->result_count, condition->parameters, step->results);
        KILN_TRY(kiln_run_block(evaluator, condition));
        bool goes_on = kiln_load_bits(KILN_BOOL, condition->end->operands[0]->data);
        kiln_release_dying(condition->end);
        if (!goes_on)
            return KILN_DONE;
        KILN_TRY(iterate(evaluator, step, step->regions[1]));
    }
}

KilnResult kiln_step_case(KilnEvaluator *evaluator, KilnStep *step)
{
    int64_t index = kiln_load_integer(KILN_I32, step->operands[0]->data), last = step->node->region_count - 1;
    KilnBlock *branch = step->regions[index >= 0 && index < last ? index : last];
    bind_imports(branch);
    kiln_release_dying(step);
    KILN_TRY(kiln_run_block(evaluator, branch));
    take_results(step, branch);
    return KILN_DONE;
}

/* The main loop then goes on in the callee, and comes back from its last step. */
KilnResult kiln_step_call(KilnEvaluator *evaluator, KilnStep *step)
{
    (void)evaluator;
    step->regions[0]->caller = step;
    share_all(step->node->operand_count, step->regions[0]->parameters, step->operands);
    return KILN_DONE;
}

KilnResult kiln_step_library(KilnEvaluator *evaluator, KilnStep *step)
{
    const KilnEvaluation *evaluation = evaluator->evaluation;
    const KilnNode *node = step->node;
    if (!evaluation->run_library)
        return kiln_fail(evaluation->diagnostics, node->location, "the function %s cannot be called here",
                         node->attributes.library->symbol);
    for (int i = 0; i < node->operand_count; i++)
        if (!kiln_eval_is_dense(step->operands[i]) && !kiln_eval_detach(step->operands[i]))
            return kiln_report_no_memory(evaluator, step);
    KILN_TRY(kiln_allocate_results(evaluator, step));
    void **buffers = (void **)calloc((size_t)node->operand_count + (size_t)node->result_count + 1, sizeof *buffers);
    if (!buffers)
        return kiln_report_no_memory(evaluator, step);
    for (int i = 0; i < node->operand_count + node->result_count; i++)
        buffers[i] = (i < node->operand_count ? step->operands[i] : step->results[i - node->operand_count])->data;
    KilnResult result =
        evaluation->run_library(evaluation->library_context, node, evaluation->sizes, buffers, evaluation->diagnostics);
    free((void *)buffers);
    return result;
}

static KilnResult step_elementwise(KilnEvaluator *evaluator, KilnStep *step)
{
    KILN_TRY(kiln_allocate_results(evaluator, step));
    const KilnEvalTensor *result = step->results[0];
    int count = step->node->operand_count;
    KilnCursor cursors[3];
    for (int i = 0; i < count; i++)
        kiln_cursor_over(&cursors[i], step->operands[i]);
    for (int64_t at = 0; at < result->count; at++) {
        const void *operands[3] = {0};
        for (int i = 0; i < count; i++)
            operands[i] = kiln_cursor_next(&cursors[i]);
        kiln_evaluate_element(step->node->op, step->operands[count - 1]->element, result->element, operands,
                              result->data + at * result->element_bytes);
    }
    return KILN_DONE;
}

static const KilnStepFunction step_functions[KILN_OP_COUNT] = {
#define KILN_ELEMENTWISE_OP(...) step_elementwise,
#define KILN_OP(name, spelling, traits, rule) kiln_step_##rule,
#include "ir/ops.def"
#undef KILN_OP
#undef KILN_ELEMENTWISE_OP
};

static KilnResult run_step(KilnEvaluator *evaluator, KilnStep *step)
{
    if (step->misfit)
        return kiln_fail(evaluator->evaluation->diagnostics, step->node->location,
                         "these sizes do not fit the graph's %s: %s must be at least 0, and is %" PRId64,
                         kiln_ops[step->node->op].spelling, kiln_expr_text(step->misfit),
                         kiln_size_value(evaluator, step->misfit));
    int lasting = step->node->op == KILN_OP_CASE ? 0 : step->node->region_count;
    for (int i = 0; i < lasting; i++)
        bind_imports(step->regions[i]);
    KilnStepFunction run = step_functions[step->node->op];
    KILN_TRY(evaluator->evaluation->jitter ? kiln_run_jittered(evaluator, step, run) : run(evaluator, step));
    for (int i = 0; i < lasting; i++)
        release_imports(step->regions[i]);
    kiln_release_dying(step);
    return KILN_DONE;
}

KilnResult kiln_run_block(KilnEvaluator *evaluator, KilnBlock *block)
{
    if (++evaluator->depth > MAX_DEPTH)
        return kiln_fail(evaluator->evaluation->diagnostics, block->region->owner->location,
                         "regions may be nested at most %d deep through calls", MAX_DEPTH);
    for (KilnStep *step = block->steps; step != block->end;) {
        if (step->node) {
            KILN_TRY(run_step(evaluator, step));
            step = step->node->op == KILN_OP_CALL ? step->regions[0]->steps : step + 1;
        } else {
            KilnStep *caller = step->block->caller;
            take_results(caller, step->block);
            kiln_release_dying(caller);
            step = caller + 1;
        }
    }
    evaluator->depth--;
    return KILN_DONE;
}

static KilnResult run_function(KilnEvaluator *evaluator, const KilnRegion *body, const void *const *arguments,
                               void *const *results)
{
    static const char nothing[16];
    KilnBlock *block;
    KILN_TRY(kiln_plan_evaluation(evaluator, body, &block));
    for (int i = 0; i < body->parameter_count; i++)
        kiln_eval_borrow(block->parameters[i], arguments[i] ? arguments[i] : nothing);
    KILN_TRY(kiln_run_block(evaluator, block));
    /* A donated argument is overwritten, and another result may still be a view of it. */
    KilnEvalTensor *const *values = block->end->operands;
    for (int i = 0; i < body->result_count; i++)
        if (results[i] && !values[i]->storage && !kiln_eval_detach(values[i]))
            return kiln_report_no_memory(evaluator, block->end);
    for (int i = 0; i < body->result_count; i++)
        if (results[i])
            kiln_eval_write(values[i], results[i]);
    return KILN_DONE;
}

static KilnResult evaluate(const KilnModule *module, const KilnRegion *body, const KilnEvaluation *evaluation,
                           const void *const *arguments, void *const *results)
{
    /* Inference only interns types and sizes, which changes nothing that the module means. */
    KilnEvaluator evaluator = {.evaluation = evaluation,
                               .inference = {.module = (KilnModule *)module,
                                             .diagnostics = evaluation->diagnostics,
                                             .arena = &evaluator.arena},
                               .tensors_by_value.arena = &evaluator.arena,
                               .blocks_by_function.arena = &evaluator.arena};
    KilnResult result = run_function(&evaluator, body, arguments, results);
    release_all(evaluator.tensors.count, evaluator.tensors.items);
    kiln_arena_release(&evaluator.arena);
    return result;
}

KilnResult kiln_evaluate(const KilnModule *module, const KilnEvaluation *evaluation, const void *const *arguments,
                         void *const *results)
{
    return evaluate(module, module->entry->body, evaluation, arguments, results);
}

KilnResult kiln_evaluate_node(const KilnModule *module, const KilnNode *node, const KilnEvaluation *evaluation,
                              const void *const *operands, void *const *results)
{
    KilnNode alone = *node;
    alone.next = NULL;
    KilnRegion body = {.parameter_count = node->operand_count,
                       .parameters = node->operands,
                       .result_count = node->result_count,
                       .results = node->results,
                       .first = &alone};
    return evaluate(module, &body, evaluation, operands, results);
}
