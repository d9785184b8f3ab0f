#include "compiler/expand/factor.h"

#include "backends/routines/dense.h"
#include "compiler/expand/matrix.h"
#include "compiler/expand/unrolled.h"

static bool suits_own_routine(const KilnValue *matrix)
{
    return kiln_rows(matrix)->range.high <= KILN_MAX_DENSE_ORDER &&
           kiln_columns(matrix)->range.high <= KILN_MAX_DENSE_ORDER;
}

static void call_own_routine(KilnBuilder *b, const char *name, KilnLibraryCall call, int operand_count,
                             KilnValue *const *operands, KilnValue **results)
{
    call.symbol = kiln_format(&b->module->arena, "%s_%s", name, kiln_elements[call.result_types[0]->element].spelling);
    KilnNode *node = kiln_library(b, call, operand_count, operands);
    for (int i = 0; i < call.result_count; i++)
        results[i] = kiln_result(node, i);
}

/* The transpose of a Hermitian matrix's factor is the other factor of its transpose. */
static void cholesky(KilnBuilder *b, KilnValue *a, bool lower, KilnValue **results)
{
    bool unrolls = kiln_can_unroll(a), transposes = lower != unrolls;
    const KilnType *types[] = {a->type, kiln_batched_type(b, a, KILN_I32, 0, NULL)};
    a = transposes ? kiln_transpose_matrix(b, a) : a;
    if (a && unrolls)
        kiln_unroll_cholesky(b, a, results);
    else
        call_own_routine(b, "kiln_cholesky", (KilnLibraryCall){.result_count = 2, .result_types = types}, 1, &a,
                         results);
    results[0] = transposes ? kiln_transpose_matrix(b, results[0]) : results[0];
}

static void lu(KilnBuilder *b, KilnValue *a, KilnValue **results)
{
    KilnExpr steps = kiln_expr_min(kiln_rows(a), kiln_columns(a));
    const KilnType *types[] = {a->type, kiln_batched_type(b, a, KILN_I32, 1, &steps),
                               kiln_batched_type(b, a, KILN_I32, 0, NULL)};
    if (kiln_can_unroll(a))
        kiln_unroll_lu(b, a, results);
    else
        call_own_routine(b, "kiln_lu", (KilnLibraryCall){.result_count = 3, .result_types = types}, 1, &a, results);
}

/* x a = rhs is solved as a^T x^T = rhs^T. */
static KilnValue *solve(KilnBuilder *b, KilnValue *a, KilnValue *rhs, const int64_t *letters)
{
    bool on_right = letters[0] == 'R', transposed = (letters[2] != 'N') != on_right;
    int64_t settings[KILN_SOLVE_SETTING_COUNT] = {
        [KILN_SOLVE_TRANSPOSED] = transposed,
        [KILN_SOLVE_LOWER] = (letters[1] == 'L') != transposed,
        [KILN_SOLVE_UNIT_DIAGONAL] = letters[3] == 'U',
    };
    bool unrolls = kiln_can_unroll(a);
    a = letters[2] == 'C' ? kiln_conjugate(b, a) : a;
    a = unrolls && transposed ? kiln_transpose_matrix(b, a) : a;
    rhs = on_right ? kiln_transpose_matrix(b, rhs) : rhs;
    if (!a || !rhs)
        return NULL;
    KilnValue *x;
    KilnLibraryCall call = {
        .integer_count = KILN_SOLVE_SETTING_COUNT, .integers = settings, .result_count = 1, .result_types = &rhs->type};
    if (unrolls)
        x = kiln_unroll_solve(b, a, rhs, settings[KILN_SOLVE_LOWER], settings[KILN_SOLVE_UNIT_DIAGONAL]);
    else
        call_own_routine(b, "kiln_solve", call, 2, (KilnValue *[]){a, rhs}, &x);
    return on_right ? kiln_transpose_matrix(b, x) : x;
}

static bool can_unroll_reflectors(const KilnValue *a, const KilnValue *factors)
{
    KilnExpr count = kiln_columns(factors);
    return kiln_expr_is_constant(count) && count->constant <= kiln_columns(a)->constant &&
           kiln_columns(a)->constant <= kiln_rows(a)->constant;
}

bool kiln_factor_without_lapack(KilnBuilder *b, KilnLapackFamily family, KilnValue *const *operands,
                                const int64_t *settings, KilnValue **results)
{
    KilnValue *a = operands[0];
    bool is_tiny_and_real = kiln_can_unroll(a) && !kiln_is_complex(a->type->element);
    if (family == KILN_LAPACK_potrf && suits_own_routine(a))
        cholesky(b, a, settings[0] == 'L', results);
    else if (family == KILN_LAPACK_getrf && suits_own_routine(a))
        lu(b, a, results);
    else if (family == KILN_LAPACK_trsm && suits_own_routine(a))
        results[0] = solve(b, a, operands[1], settings);
    else if (family == KILN_LAPACK_geqrf && is_tiny_and_real)
        kiln_unroll_qr(b, a, results);
    else if (family == KILN_LAPACK_orgqr && is_tiny_and_real && can_unroll_reflectors(a, operands[1]))
        results[0] = kiln_unroll_reflectors(b, a, operands[1]);
    else
        return false;
    return true;
}
