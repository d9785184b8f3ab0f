#include "backends/routines/lapack.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/abi.h"

enum {
    FORTRAN_ARGUMENTS = 18,
    /* OpenBLAS has threads of its own for larger matrices; for smaller ones ours share the batch. */
    MAX_SHARED_ELEMENTS = 96 * 96,
    INFO_NOT_FINITE = -4,
};

/* One matrix of the batch, in the terms that LAPACK takes. */
typedef struct Problem {
    const KilnCustomCall *call;
    KilnFortranRoutine *routine;
    bool is_complex, is_double;
    int32_t m, n, leading; /* Of the first result. */
    char letters[KILN_LAPACK_MAX_SETTINGS];
    void *in[KILN_LAPACK_MAX_BUFFERS], *out[KILN_LAPACK_MAX_BUFFERS];
    void *work, *real_work, *integer_work;
    int32_t work_size, real_work_size, integer_work_size; /* A `work_size` of -1 asks for the best size. */
    int32_t unused_info;
} Problem;

/* The problem's own address stands for an argument that this precision does not have. */
static void *if_complex(Problem *p, void *argument)
{
    return p->is_complex ? argument : p;
}

static void *if_real(Problem *p, void *argument)
{
    return p->is_complex ? p : argument;
}

static void *from_end(const Problem *p, int place)
{
    return p->out[p->call->result_count - place];
}

static void invoke(const Problem *p, size_t count, void *const *arguments)
{
    void *a[FORTRAN_ARGUMENTS];
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (arguments[i] != p)
            a[used++] = arguments[i];
    while (used < FORTRAN_ARGUMENTS)
        a[used++] = (void *)1; /* Every string is one letter long. */
    p->routine(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15],
               a[16], a[17]);
}

#define INVOKE(p, ...) invoke(p, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *), (void *[]){__VA_ARGS__})
#define INTEGER(value) (&(int32_t){(int32_t)(value)})
#define LEADING(buffer) INTEGER(kiln_larger(1, kiln_last_size(buffer, 1)))
#define MATRIX(p) (p)->out[0], &(p)->leading
#define WORK(p) (p)->work, &(p)->work_size

static int64_t reflector_count(const KilnCustomCall *call)
{
    return kiln_last_size(&call->operands[1], 1);
}

static void call_getrf(Problem *p)
{
    INVOKE(p, &p->m, &p->n, MATRIX(p), p->out[1], p->out[2]);
}

static void call_potrf(Problem *p)
{
    INVOKE(p, p->letters, &p->n, MATRIX(p), p->out[1]);
}

static void call_trsm(Problem *p)
{
    float single_one[2] = {1};
    double double_one[2] = {1};
    INVOKE(p, &p->letters[0], &p->letters[1], &p->letters[2], &p->letters[3], &p->m, &p->n,
           p->is_double ? (void *)double_one : single_one, p->in[0], LEADING(p->call->operands), MATRIX(p));
}

static void call_geqrf(Problem *p)
{
    INVOKE(p, &p->m, &p->n, MATRIX(p), p->out[1], WORK(p), &p->unused_info);
}

static void call_geqp3(Problem *p)
{
    INVOKE(p, &p->m, &p->n, MATRIX(p), p->out[1], p->out[2], WORK(p), if_complex(p, p->real_work), &p->unused_info);
}

static void call_orgqr(Problem *p)
{
    INVOKE(p, &p->m, &p->n, INTEGER(reflector_count(p->call)), MATRIX(p), p->in[1], WORK(p), &p->unused_info);
}

static void call_ormqr(Problem *p)
{
    char transpose = p->is_complex && p->letters[1] == 'T' ? 'C' : p->letters[1];
    INVOKE(p, p->letters, &transpose, &p->m, &p->n, INTEGER(reflector_count(p->call)), p->in[0],
           LEADING(p->call->operands), p->in[1], MATRIX(p), WORK(p), &p->unused_info);
}

static void call_gesdd(Problem *p)
{
    INVOKE(p, p->letters, &p->m, &p->n, MATRIX(p), p->out[1], p->out[2], &p->leading, p->out[3],
           LEADING(&p->call->results[3]), WORK(p), if_complex(p, p->real_work), p->integer_work, p->out[4]);
}

static void call_gesvd(Problem *p)
{
    INVOKE(p, p->letters, p->letters, &p->m, &p->n, MATRIX(p), p->out[1], p->out[2], &p->leading, p->out[3],
           LEADING(&p->call->results[3]), WORK(p), if_complex(p, p->real_work), p->out[4]);
}

static void call_syevd(Problem *p)
{
    INVOKE(p, &p->letters[0], &p->letters[1], &p->n, MATRIX(p), p->out[1], WORK(p), if_complex(p, p->real_work),
           if_complex(p, &p->real_work_size), p->integer_work, &p->integer_work_size, p->out[2]);
}

static void call_geev(Problem *p)
{
    INVOKE(p, &p->letters[0], &p->letters[1], &p->n, MATRIX(p), p->out[1], if_real(p, p->out[2]), from_end(p, 3),
           &p->leading, from_end(p, 2), &p->leading, WORK(p), if_complex(p, p->real_work), from_end(p, 1));
}

static void call_gees(Problem *p)
{
    INVOKE(p, &p->letters[0], &p->letters[1], NULL, &p->n, MATRIX(p), from_end(p, 2), p->out[2], if_real(p, p->out[3]),
           p->out[1], &p->leading, WORK(p), if_complex(p, p->real_work), p->integer_work, from_end(p, 1));
}

static void call_gehrd(Problem *p)
{
    INVOKE(p, &p->n, INTEGER(p->call->integers[0]), INTEGER(p->call->integers[1]), MATRIX(p), p->out[1], WORK(p),
           p->out[2]);
}

static void call_sytrd(Problem *p)
{
    INVOKE(p, p->letters, &p->n, MATRIX(p), p->out[1], p->out[2], p->out[3], WORK(p), p->out[4]);
}

static const struct Family {
    const char *real_name, *complex_name, *operands, *settings;
    void (*call)(Problem *p);
} families[KILN_LAPACK_FAMILY_COUNT] = {
#define KILN_LAPACK(real, complex, operands, results, settings) {#real, #complex, operands, settings, call_##real},
#include "backends/routines/lapack.def"
#undef KILN_LAPACK
};

bool kiln_find_lapack_family(const char *name, size_t length, KilnLapackFamily *family)
{
    if (length == 0 || !strchr("sdcz", name[0]))
        return false;
    for (int i = 0; i < KILN_LAPACK_FAMILY_COUNT; i++) {
        const char *known = strchr("sd", name[0]) ? families[i].real_name : families[i].complex_name;
        if (strlen(known) == length - 1 && memcmp(known, name + 1, length - 1) == 0) {
            *family = (KilnLapackFamily)i;
            return true;
        }
    }
    return false;
}

typedef struct Batch {
    KilnLapackFamily family;
    Problem problem; /* Without buffers. */
    int rank;
    _Atomic(const char *) failure;
} Batch;

static size_t real_bytes(const Problem *p)
{
    return p->is_double ? sizeof(double) : sizeof(float);
}

static size_t number_bytes(const Problem *p)
{
    return real_bytes(p) * (p->is_complex ? 2 : 1);
}

static double real_at(const Problem *p, const void *numbers, int64_t index)
{
    return p->is_double ? ((const double *)numbers)[index] : ((const float *)numbers)[index];
}

/* The bytes of one member of the batch. */
static size_t item_bytes(const Batch *batch, const KilnBuffer *buffer)
{
    const Problem *p = &batch->problem;
    size_t element = buffer->type == p->call->results[0].type ? number_bytes(p)
                     : buffer->type == KILN_TYPE_I32          ? sizeof(int32_t)
                                                              : real_bytes(p);
    return (size_t)kiln_extent(buffer, batch->rank, buffer->rank) * element;
}

/* Points the problem at one member of the batch, with its overwritten operands copied and its other results zero. */
static void load(const Batch *batch, Problem *p, int64_t item)
{
    const KilnCustomCall *call = p->call;
    for (int i = 0; i < call->operand_count; i++)
        p->in[i] = (char *)call->operands[i].data + (size_t)item * item_bytes(batch, &call->operands[i]);
    for (int i = 0; i < call->result_count; i++)
        p->out[i] = (char *)call->results[i].data + (size_t)item * item_bytes(batch, &call->results[i]);
    int operand = 0, result = 0;
    for (const char *mark = families[batch->family].operands; *mark; mark++) {
        operand += *mark == ' ';
        if (*mark == '=')
            memcpy(p->out[result++], p->in[operand], item_bytes(batch, &call->operands[operand]));
    }
    for (; result < call->result_count; result++)
        memset(p->out[result], 0, item_bytes(batch, &call->results[result]));
}

/* The iterative routines print complaints about other input, or never end. */
static bool is_finite(const Batch *batch, const Problem *p)
{
    char triangle = batch->family == KILN_LAPACK_syevd ? p->letters[1] : 0;
    int64_t parts = p->is_complex ? 2 : 1;
    for (int64_t column = 0; column < p->n; column++) {
        int64_t first = triangle == 'L' ? column : 0, end = triangle == 'U' ? column + 1 : p->m;
        for (int64_t i = first * parts; i < end * parts; i++)
            if (!isfinite(real_at(p, p->out[0], column * p->m * parts + i)))
                return false;
    }
    return true;
}

static bool needs_work(KilnLapackFamily family)
{
    return family != KILN_LAPACK_getrf && family != KILN_LAPACK_potrf && family != KILN_LAPACK_trsm;
}

/* The real and integer arrays get the most that any routine documents; pages that stay untouched cost nothing. */
static const char *allocate_work(const Batch *batch, Problem *p)
{
    double small = fmin(p->m, p->n), large = fmax(p->m, p->n);
    double reals = p->is_complex ? 5 * small * small + 2 * large * small + 7 * large + 1 : 1;
    p->real_work_size = (int32_t)fmin(reals, INT32_MAX);
    p->integer_work_size = (int32_t)(8 * small + 8);
    p->real_work = malloc((size_t)reals * real_bytes(p));
    p->integer_work = malloc((size_t)p->integer_work_size * sizeof(int32_t));
    if (!p->real_work || !p->integer_work)
        return "out of memory for LAPACK's work arrays";

    double answer[2] = {0};
    Problem query = *p;
    query.work = answer;
    query.work_size = -1;
    families[batch->family].call(&query);
    /* In single precision the answer may have been rounded down. */
    double size = fmax(real_at(p, answer, 0), large) * (1 + 0x1p-22) + 1;
    if (size > INT32_MAX)
        return "the matrix is too large for LAPACK's 32-bit sizes";
    p->work_size = (int32_t)size;
    p->work = malloc((size_t)p->work_size * number_bytes(p));
    return p->work ? NULL : "out of memory for LAPACK's work arrays";
}

/* ormqr changes its reflectors while it runs, and an operand may be read-only or shared. */
static void call_on_copy(Batch *batch, Problem *p)
{
    size_t bytes = item_bytes(batch, p->call->operands);
    void *copy = malloc(bytes + 1);
    if (!copy) {
        batch->failure = "out of memory for LAPACK's work arrays";
        return;
    }
    p->in[0] = memcpy(copy, p->in[0], bytes);
    families[batch->family].call(p);
    free(copy);
}

static void solve_items(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    (void)slot;
    Batch *batch = closure;
    const struct Family *family = &families[batch->family];
    Problem p = batch->problem;
    for (int64_t item = begin; item < end && !batch->failure; item++) {
        load(batch, &p, item);
        const char *failure = item == begin && needs_work(batch->family) ? allocate_work(batch, &p) : NULL;
        if (failure)
            batch->failure = failure;
        else if (strchr(family->operands, '!') && !is_finite(batch, &p))
            *(int32_t *)from_end(&p, 1) = INFO_NOT_FINITE;
        else if (batch->family == KILN_LAPACK_ormqr)
            call_on_copy(batch, &p);
        else
            family->call(&p);
    }
    free(p.work);
    free(p.real_work);
    free(p.integer_work);
}

/* What symbolic sizes leave open until now. LAPACK would print its own complaint. */
static const char *check_sizes(const KilnCustomCall *call, KilnLapackFamily family, int64_t m, int64_t n)
{
    if (m > INT32_MAX || n > INT32_MAX)
        return "the matrix is too large for LAPACK's 32-bit sizes";
    if (family == KILN_LAPACK_orgqr && (n > m || reflector_count(call) > n))
        return "orgqr needs no more reflectors than columns, and no more columns than rows";
    if (family == KILN_LAPACK_ormqr &&
        reflector_count(call) > kiln_smaller(kiln_last_size(call->operands, 1), kiln_last_size(call->operands, 2)))
        return "ormqr was given more factors than reflectors";
    if (family == KILN_LAPACK_gehrd) {
        int64_t low = call->integers[0], high = call->integers[1];
        if (low < 1 || low > kiln_larger(n, 1) || high < kiln_smaller(low, n) || high > n)
            return "gehrd needs 1 <= low <= high <= n";
    }
    return NULL;
}

const char *kiln_call_lapack(const KilnCustomCall *call, KilnLapackFamily family, char precision,
                             KilnFortranRoutine *routine)
{
    int64_t m = kiln_last_size(call->results, 1), n = kiln_last_size(call->results, 2);
    Batch batch = {
        .family = family,
        .problem = {.call = call,
                    .routine = routine,
                    .is_complex = precision == 'c' || precision == 'z',
                    .is_double = precision == 'd' || precision == 'z',
                    .m = (int32_t)m,
                    .n = (int32_t)n,
                    .leading = (int32_t)kiln_larger(m, 1)},
        .rank = call->results->rank - 2,
        .failure = check_sizes(call, family, m, n),
    };
    const char *settings = families[family].settings;
    for (int i = 0; *settings; i++) {
        batch.problem.letters[i] = (char)call->integers[i];
        settings += strcspn(settings, " ");
        settings += *settings == ' ';
    }
    int64_t count = kiln_extent(call->results, 0, batch.rank);
    kiln_share_work(call, solve_items, &batch, count, 1000 + 16 * m * n, m * n <= MAX_SHARED_ELEMENTS ? count : 1);
    return batch.failure;
}
