#include "compiler/crosscheck/reference.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ir/evaluate.h"

enum {
    LAST_ULPS = 4,
    JITTER_MARGIN = 4,
    USELESS_SHARE = 4, /* A tolerance above this fraction of a result's largest number checks next to nothing. */
};

typedef struct Difference {
    bool in_shape;
    int64_t wrong, unchecked; /* Elements. */
    int64_t worst;            /* The wrong number that is furthest beyond its tolerance. */
    double largest;
} Difference;

static KilnElement part_of(const KilnExpected *expected)
{
    return kiln_part_element((KilnElement)expected->info->type);
}

static int parts_in(const KilnExpected *expected)
{
    return kiln_is_complex((KilnElement)expected->info->type) ? 2 : 1;
}

static const void *number_at(const KilnExpected *expected, const KilnResultSlot *slot, int64_t at)
{
    return (const char *)slot->data + at * kiln_elements[part_of(expected)].bytes;
}

static double value_at(const KilnExpected *expected, const KilnResultSlot *slot, int64_t at)
{
    return kiln_load_float(part_of(expected), number_at(expected, slot, at));
}

/* All NaNs are alike, and so are both zeros, whose sign a sum does not settle. */
static double distance(const KilnExpected *expected, const KilnResultSlot *slot, int64_t at)
{
    KilnElement part = part_of(expected);
    if (kiln_load_bits(part, number_at(expected, expected->slot, at)) ==
        kiln_load_bits(part, number_at(expected, slot, at)))
        return 0;
    if (!kiln_is_float(part))
        return INFINITY;
    double a = value_at(expected, expected->slot, at), b = value_at(expected, slot, at);
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b) ? 0 : INFINITY;
    return fabs(a - b);
}

static bool has_shape(const KilnExpected *expected, const KilnResultSlot *slot)
{
    return memcmp(expected->slot->shape, slot->shape, (size_t)expected->info->rank * sizeof *slot->shape) == 0;
}

/* CUDA's atomics flush subnormals. */
static void allow_last_bits(KilnExpected *expected)
{
    KilnElement part = part_of(expected);
    double share = kiln_epsilon(part) * (part == KILN_F32 || part == KILN_F64 ? LAST_ULPS : 1);
    for (int64_t at = 0; at < expected->count && kiln_is_float(part); at++) {
        double size = fmax(fabs(value_at(expected, expected->slot, at)),
                           fabs(value_at(expected, expected->slot, at ^ (parts_in(expected) - 1))));
        if (!isfinite(size))
            continue;
        expected->tolerances[at] = share * size + (part == KILN_F64 ? DBL_MIN : FLT_MIN);
        expected->largest = fmax(expected->largest, size);
    }
}

KilnResult kiln_make_reference(KilnReference *reference, const KilnFunctionInfo *function,
                               const KilnResultSlot *results, KilnArena *arena, KilnDiagnostics *diagnostics)
{
    for (int i = 0; i < function->result_count; i++) {
        KilnExpected expected = {.info = function->results[i], .slot = &results[i]};
        expected.count = parts_in(&expected);
        for (int axis = 0; axis < expected.info->rank; axis++)
            expected.count *= results[i].shape[axis];
        expected.tolerances = kiln_try_alloc(arena, (size_t)expected.count + 1, sizeof(double));
        if (!expected.tolerances)
            return kiln_fail(diagnostics, NULL, "out of memory verifying %s", expected.info->name);
        allow_last_bits(&expected);
        KILN_PUSH(arena, reference, expected);
    }
    return KILN_DONE;
}

void kiln_widen_reference(const KilnReference *reference, const KilnResultSlot *jittered)
{
    KILN_EACH(expected, *reference) {
        const KilnResultSlot *slot = jittered++;
        expected->has_unsettled_shape |= !has_shape(expected, slot);
        for (int64_t at = 0; at < expected->count && has_shape(expected, slot); at++)
            expected->tolerances[at] = fmax(expected->tolerances[at], JITTER_MARGIN * distance(expected, slot, at));
    }
}

static Difference compare(const KilnExpected *expected, const KilnResultSlot *slot)
{
    if (!has_shape(expected, slot))
        return expected->has_unsettled_shape ? (Difference){.unchecked = expected->count / parts_in(expected)}
                                             : (Difference){.in_shape = true, .wrong = 1};
    Difference difference = {0};
    double furthest = 0;
    for (int64_t first = 0; first < expected->count; first += parts_in(expected)) {
        bool is_wrong = false, is_unchecked = false;
        for (int64_t at = first; at < first + parts_in(expected); at++) {
            double found = distance(expected, slot, at), allowed = expected->tolerances[at];
            if (found > allowed && found - allowed > furthest) {
                furthest = found - allowed;
                difference.worst = at;
            }
            is_wrong |= found > allowed;
            is_unchecked |= found > 0 && allowed > expected->largest / USELESS_SHARE + FLT_MIN;
            if (isfinite(found))
                difference.largest = fmax(difference.largest, found);
        }
        difference.wrong += is_wrong;
        difference.unchecked += is_unchecked;
    }
    return difference;
}

bool kiln_agrees(const KilnReference *reference, const KilnResultSlot *results)
{
    KILN_EACH(expected, *reference)
        if (compare(expected, results++).wrong)
            return false;
    return true;
}

static const char *list_text(KilnArena *arena, int count, const int64_t *numbers)
{
    const char *text = "";
    for (int i = 0; i < count; i++)
        text = kiln_format(arena, "%s%s%" PRId64, text, i ? "," : "", numbers[i]);
    return text;
}

static const char *place_text(KilnArena *arena, const KilnExpected *expected, int64_t at)
{
    int rank = expected->info->rank;
    int64_t index[KILN_MAX_TENSOR_RANK], rest = at / parts_in(expected);
    for (int axis = rank - 1; axis >= 0; rest /= expected->slot->shape[axis--])
        index[axis] = rest % expected->slot->shape[axis];
    const char *part = parts_in(expected) == 1 ? "" : at % 2 ? ".imag" : ".real";
    return rank ? kiln_format(arena, "%s[%s]%s", expected->info->name, list_text(arena, rank, index), part)
                : kiln_format(arena, "%s%s", expected->info->name, part);
}

static const char *number_text(KilnArena *arena, const KilnExpected *expected, const KilnResultSlot *slot, int64_t at)
{
    KilnElement part = part_of(expected);
    if (kiln_is_float(part))
        return kiln_format(arena, "%.*g", part == KILN_F64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG,
                           value_at(expected, slot, at));
    int64_t value = kiln_load_integer(part, number_at(expected, slot, at));
    return kiln_is_signed(part) ? kiln_format(arena, "%" PRId64, value)
                                : kiln_format(arena, "%" PRIu64, (uint64_t)value);
}

static void report_wrong(const KilnExpected *expected, const KilnResultSlot *slot, Difference difference,
                         KilnArena *arena, KilnDiagnostics *diagnostics)
{
    if (difference.in_shape) {
        kiln_fail(diagnostics, NULL, "%s has the shape [%s], but the evaluator gives [%s]", expected->info->name,
                  list_text(arena, expected->info->rank, slot->shape),
                  list_text(arena, expected->info->rank, expected->slot->shape));
        return;
    }
    int64_t at = difference.worst;
    double found = distance(expected, slot, at);
    const char *extent = isfinite(found) ? kiln_format(arena, ": off by %.3g, where rounding explains %.3g", found,
                                                       expected->tolerances[at])
                                         : "";
    kiln_fail(diagnostics, NULL, "%s is %s, but the evaluator gives %s%s (wrong elements: %" PRId64 " of %" PRId64 ")",
              place_text(arena, expected, at), number_text(arena, expected, slot, at),
              number_text(arena, expected, expected->slot, at), extent, difference.wrong,
              expected->count / parts_in(expected));
}

void kiln_report_differences(const KilnReference *reference, const KilnResultSlot *results,
                             KilnDiagnostics *diagnostics)
{
    KilnArena arena = {0};
    const char *closeness = "";
    double largest = 0;
    bool agrees = true;
    KILN_EACH(expected, *reference) {
        const KilnResultSlot *slot = results++;
        Difference difference = compare(expected, slot);
        agrees &= !difference.wrong;
        if (difference.wrong)
            report_wrong(expected, slot, difference, &arena, diagnostics);
        else if (difference.unchecked)
            kiln_note(diagnostics, NULL,
                      "%s depends so much on rounding that %" PRId64 " of its %" PRId64 " elements cannot be verified",
                      expected->info->name, difference.unchecked, expected->count / parts_in(expected));
        if (difference.largest > largest) {
            largest = difference.largest;
            closeness = kiln_format(&arena, ", to within %.2g in %s", largest, expected->info->name);
        }
    }
    if (agrees)
        kiln_note(diagnostics, NULL, "the compiled code agrees with the evaluator%s", closeness);
    kiln_arena_release(&arena);
}
