/* Moves the results of each op at random, by about as much as docs/numerics.md lets compiled code differ.
 *
 * How a value moves depends only on the value and the seed. So equal values stay equal, as they do in compiled code,
 * and a maximum is still found among the values that it was taken from. */
#include <math.h>
#include <string.h>

#include "ir/evaluate/plan.h"
#include "ir/query.h"

enum {
    FUNCTION_ULPS = 4,
    COMPLEX_ULPS = 8,
    COMPLEX_POWER_ULPS = 64, /* Of `pow` and `atan2`. */
    LIBRARY_ULPS = 8,
    LONGEST_SUM_ULPS = 256, /* The error of a sum grows with the root of its length, until it is taken in blocks. */
    SPARSE_SCATTER = 16,    /* Elements of the target for each update, beyond which moving them all costs too much. */
};

double kiln_epsilon(KilnElement element)
{
    static const int fraction_bits[KILN_ELEMENT_COUNT] = {[KILN_F8E4M3FN] = 3, [KILN_F8E5M2] = 2, [KILN_F16] = 10,
                                                          [KILN_BF16] = 7,     [KILN_F32] = 23,   [KILN_F64] = 52};
    return ldexp(1, -fraction_bits[kiln_part_element(element)]);
}

static bool is_inexact(KilnElement element)
{
    return kiln_is_float(element) || kiln_is_complex(element);
}

static bool is_narrow(KilnElement element)
{
    return kiln_elements[element].bytes < kiln_elements[KILN_F32].bytes;
}

/* Between -1 and 1. The mixing is SplitMix64's. */
static double noise(const KilnJitter *jitter, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits += jitter->seed * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (double)(int64_t)(bits ^ bits >> 31) * 0x1p-63;
}

static void move(KilnElement element, char *data, double value, double by)
{
    if (!isfinite(value) || !isfinite(by) || by == 0)
        return;
    kiln_store_float(element, data, value + by);
    if (!isfinite(kiln_load_float(element, data)))
        kiln_store_float(element, data, value);
}

/* A narrow type is computed in f32 and rounded once, which costs it one ulp at most. The tensor is dense. */
static void shake(const KilnJitter *jitter, const KilnEvalTensor *tensor, double ulps)
{
    KilnElement part = kiln_part_element(tensor->element);
    double share = kiln_epsilon(part) * (is_narrow(part) ? 1 : ulps);
    for (int64_t i = 0; i < tensor->count && is_inexact(part); i++) {
        char *first = tensor->data + i * tensor->element_bytes;
        char *last = first + tensor->element_bytes - kiln_elements[part].bytes;
        double real = kiln_load_float(part, first), imaginary = kiln_load_float(part, last);
        double reach = share * fmax(fabs(real), fabs(imaginary));
        move(part, first, real, reach * noise(jitter, real));
        if (last != first)
            move(part, last, imaginary, reach * noise(jitter, imaginary));
    }
}

/* What rounding took from a sum or product. */
static double rounding_error(KilnOp op, double x, double y, double rounded)
{
    if (op == KILN_OP_MUL)
        return fma(x, y, -rounded);
    y = op == KILN_OP_SUB ? -y : y;
    return fabs(x) > fabs(y) ? x - rounded + y : y - rounded + x;
}

/* Exact results stay. The others scatter around their true value, which shows up any bias in a long running sum. */
static void round_at_random(const KilnJitter *jitter, const KilnStep *step)
{
    const KilnEvalTensor *result = step->results[0];
    KilnElement element = result->element;
    KilnCursor left, right;
    kiln_cursor_over(&left, step->operands[0]);
    kiln_cursor_over(&right, step->operands[1]);
    for (int64_t i = 0; i < result->count; i++) {
        char *data = result->data + i * result->element_bytes;
        double x = kiln_load_float(element, kiln_cursor_next(&left));
        double y = kiln_load_float(element, kiln_cursor_next(&right));
        double rounded = kiln_load_float(element, data), error = rounding_error(step->node->op, x, y, rounded);
        if (error != 0)
            move(element, data, rounded, error + kiln_epsilon(element) * rounded * noise(jitter, rounded + error));
    }
}

static void shake_elementwise(const KilnJitter *jitter, const KilnStep *step)
{
    KilnOp op = step->node->op;
    KilnElement element = step->operands[0]->element;
    bool is_basic = op == KILN_OP_ADD || op == KILN_OP_SUB || op == KILN_OP_MUL;
    bool is_function = kiln_has_trait(step->node, KILN_ELEMENTARY) || op == KILN_OP_RSQRT;
    bool is_costly = kiln_has_trait(step->node, KILN_COSTLY);
    if (kiln_is_complex(element) && (is_basic || is_function || is_costly || op == KILN_OP_ABS))
        shake(jitter, step->results[0], op == KILN_OP_POW || op == KILN_OP_ATAN2 ? COMPLEX_POWER_ULPS : COMPLEX_ULPS);
    else if (kiln_is_float(element) && is_basic)
        round_at_random(jitter, step);
    else if (is_function || op == KILN_OP_MULADD || (is_costly && is_narrow(element)))
        shake(jitter, step->results[0], is_function ? FUNCTION_ULPS : 1);
}

/* Whether the evaluator sums or multiplies by itself. Any other region is run, and shaken, op by op. */
static bool accumulates(const KilnNode *node)
{
    bool any = false;
    for (int i = 0; i < node->result_count; i++) {
        KilnOp op;
        if (!kiln_combines_with(node->regions[0], i, &op))
            return false;
        any |= op == KILN_OP_ADD || op == KILN_OP_MUL;
    }
    return any;
}

/* The operands that a step may take in any grouping, and the error that this allows. */
typedef struct Terms {
    int first, end;
    double ulps;
} Terms;

static Terms terms_of(const KilnStep *step)
{
    const KilnNode *node = step->node;
    if (node->op == KILN_OP_LIBRARY)
        return (Terms){0, node->operand_count, LIBRARY_ULPS};
    bool folds = kiln_has_trait(node, KILN_SCALAR_REGION) && node->op != KILN_OP_SORT && accumulates(node);
    if (!(folds || node->op == KILN_OP_DOT) || !step->results[0]->count)
        return (Terms){0};
    int first = node->op == KILN_OP_SCATTER ? node->result_count : 0;
    const KilnEvalTensor *x = step->operands[first];
    int64_t length = node->op == KILN_OP_DOT ? kiln_eval_span(x, x->rank - node->attributes.contracted_rank, x->rank)
                     : node->op == KILN_OP_PREFIX  ? x->shape[node->attributes.axis]
                     : node->op == KILN_OP_SCATTER ? kiln_eval_span(x, 0, x->rank - step->results[0]->rank)
                                                   : x->count / step->results[0]->count;
    return (Terms){first, first + node->result_count, fmin(sqrt((double)length), LONGEST_SUM_ULPS)};
}

/* A regrouped sum is the exact sum of slightly different terms, which accounts for cancellation. */
static KilnResult run_on_shaken_terms(KilnEvaluator *evaluator, KilnStep *step, KilnStepFunction run, Terms terms)
{
    while (terms.first < terms.end && !is_inexact(step->operands[terms.first]->element))
        terms.first++;
    if (terms.first == terms.end)
        return run(evaluator, step);
    KilnEvalTensor **operand = &step->operands[terms.first++], *original = *operand, copy = *original;
    int64_t strides[KILN_MAX_RANK];
    copy.strides = strides;
    copy.storage = NULL;
    if (!kiln_eval_copy(&copy, original))
        return kiln_report_no_memory(evaluator, step);
    shake(evaluator->evaluation->jitter, &copy, terms.ulps);
    *operand = &copy;
    KilnResult result = run_on_shaken_terms(evaluator, step, run, terms);
    *operand = original;
    kiln_eval_release(&copy);
    return result;
}

KilnResult kiln_run_jittered(KilnEvaluator *evaluator, KilnStep *step, KilnStepFunction run)
{
    KilnJitter *jitter = evaluator->evaluation->jitter;
    const KilnNode *node = step->node;
    if (++jitter->steps > jitter->most_steps)
        return kiln_fail(evaluator->evaluation->diagnostics, node->location, "the evaluation does not come to an end");
    if (!jitter->seed)
        return run(evaluator, step);
    Terms terms = terms_of(step);
    KILN_TRY(run_on_shaken_terms(evaluator, step, run, terms));
    if (kiln_has_trait(node, KILN_ELEMENTWISE))
        shake_elementwise(jitter, step);
    for (int i = 0; i < node->result_count && terms.ulps > 0; i++)
        if (node->op != KILN_OP_SCATTER ||
            step->results[i]->count / SPARSE_SCATTER <= step->operands[terms.first]->count)
            shake(jitter, step->results[i], terms.ulps);
    return KILN_DONE;
}
