/* The routines of dense.h in one precision, given by Real, IS_COMPLEX and NAME. */

#if IS_COMPLEX
#define Number Real _Complex

/* C's own complex product and quotient would call the compiler's runtime library. */
static inline Number NAME(times)(Number a, Number b)
{
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b));
}

static inline Number NAME(over)(Number a, Number b)
{
    Real scale = fabs(creal(b)) + fabs(cimag(b)), re = creal(b) / scale, im = cimag(b) / scale;
    Real norm = re * re + im * im;
    Number product = NAME(times)(a, __builtin_complex(re, -im));
    return __builtin_complex(creal(product) / norm / scale, cimag(product) / norm / scale);
}

static inline Number NAME(conjugate)(Number a)
{
    return __builtin_complex(creal(a), -cimag(a));
}

static inline Real NAME(magnitude)(Number a)
{
    return fabs(creal(a)) + fabs(cimag(a));
}
#else
#define Number Real

static inline Number NAME(times)(Number a, Number b)
{
    return a * b;
}

static inline Number NAME(over)(Number a, Number b)
{
    return a / b;
}

static inline Number NAME(conjugate)(Number a)
{
    return a;
}

static inline Real NAME(magnitude)(Number a)
{
    return fabs(a);
}
#endif

/* A vector of `count` factors times a matrix of that many rows. */
#define Product NAME(Product)
typedef struct Product {
    const Number *factors, *rows;
    int64_t count, factor_step, row_step;
} Product;

/* Subtracts `width` columns of the product from x. A constant width keeps the sums in registers. */
KILN_ALWAYS_INLINE void NAME(subtract_block)(Number *x, int64_t first, int width, Product p)
{
    Number sums[128 / sizeof(Number)];
    for (int c = 0; c < width; c++)
        sums[c] = x[first + c];
    for (int64_t j = 0; j < p.count; j++)
        for (int c = 0; c < width; c++)
            sums[c] -= NAME(times)(p.factors[j * p.factor_step], p.rows[j * p.row_step + first + c]);
    for (int c = 0; c < width; c++)
        x[first + c] = sums[c];
}

/* The same for any width, in blocks of four vectors while those fit. */
KILN_ALWAYS_INLINE void NAME(subtract_blocks)(int vector_bytes, Number *x, int64_t width, Product product)
{
    int vector = vector_bytes / (int)sizeof(Number), narrow = 16 / (int)sizeof(Number);
    int64_t c = 0;
    for (; c + 4 * vector <= width; c += 4 * vector)
        NAME(subtract_block)(x, c, 4 * vector, product);
    for (; c + 2 * vector <= width; c += 2 * vector)
        NAME(subtract_block)(x, c, 2 * vector, product);
    for (; c + narrow <= width; c += narrow)
        NAME(subtract_block)(x, c, narrow, product);
    for (; c < width; c++)
        NAME(subtract_block)(x, c, 1, product);
}

KILN_WIDE_VECTORS static void NAME(subtract_wide)(Number *x, int64_t width, const Product *product)
{
    NAME(subtract_blocks)(32, x, width, *product);
}

/* All three routines spend their time here. */
static void NAME(subtract)(Number *x, int64_t width, const Product *product)
{
    if (width * sizeof(Number) >= 64 && KILN_HAS_WIDE_VECTORS())
        NAME(subtract_wide)(x, width, product);
    else
        NAME(subtract_blocks)(16, x, width, *product);
}

static void NAME(divide_row)(Number *x, int64_t width, Number divisor)
{
    for (int64_t c = 0; c < width; c++)
        x[c] = NAME(over)(x[c], divisor);
}

static int32_t NAME(cholesky)(Number *a, int64_t n)
{
    Number column[KILN_MAX_DENSE_ORDER];
    for (int64_t i = 0; i < n; i++) {
        Number *row = a + i * n;
        for (int64_t j = 0; j < i; j++)
            column[j] = NAME(conjugate)(a[j * n + i]);
        NAME(subtract)(row + i, n - i, &(Product){column, a + i, i, 1, n});
        Real pivot = creal(row[i]);
        if (pivot <= 0)
            return (int32_t)(i + 1);
        row[i] = sqrt(pivot);
        NAME(divide_row)(row + i + 1, n - i - 1, row[i]);
    }
    return 0;
}

static void NAME(cholesky_batch)(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    (void)slot;
    const KilnCustomCall *call = closure;
    int64_t n = kiln_last_size(call->operands, 1);
    const Number *input = call->operands[0].data;
    Number *output = call->results[0].data;
    int32_t *info = call->results[1].data;
    for (int64_t i = begin; i < end; i++) {
        memcpy(output + i * n * n, input + i * n * n, (size_t)(n * n) * sizeof(Number));
        info[i] = NAME(cholesky)(output + i * n * n, n);
    }
}

const char *NAME(kiln_cholesky)(const KilnCustomCall *call)
{
    int64_t n = kiln_last_size(call->operands, 1), count = kiln_extent(call->operands, 0, call->operands->rank - 2);
    if (n > KILN_MAX_DENSE_ORDER)
        return "the matrix is too large for kiln's own Cholesky routine";
    kiln_share_work(call, NAME(cholesky_batch), (void *)call, count, n * n * (n + 64) / 16, count);
    return NULL;
}

static int64_t NAME(place_of_largest)(const Number *x, int64_t first, int64_t end)
{
    int64_t best = first;
    Real largest = NAME(magnitude)(x[first]);
    for (int64_t i = first + 1; i < end; i++) {
        Real size = NAME(magnitude)(x[i]);
        best = size > largest ? i : best;
        largest = size > largest ? size : largest;
    }
    return best;
}

static void NAME(exchange)(Number *x, Number *y, int64_t count, int64_t step)
{
    for (int64_t i = 0; i < count * step; i += step) {
        Number kept = x[i];
        x[i] = y[i];
        y[i] = kept;
    }
}

/* In Crout's order: step j finishes column j of L and row j of U. L is kept transposed in `columns` until the end,
 * so that both are sums of rows. */
static int32_t NAME(lu)(Number *a, int64_t m, int64_t n, int32_t *pivots)
{
    Number columns[KILN_MAX_DENSE_ORDER * KILN_MAX_DENSE_ORDER];
    int64_t steps = kiln_smaller(m, n);
    int32_t info = 0;
    for (int64_t j = 0; j < steps; j++) {
        Number *row = a + j * n, *column = columns + j * m;
        for (int64_t i = j; i < m; i++)
            column[i] = a[i * n + j];
        NAME(subtract)(column + j, m - j, &(Product){a + j, columns + j, j, n, m});
        int64_t best = NAME(place_of_largest)(column, j, m);
        pivots[j] = (int32_t)(best + 1);
        if (best != j) {
            NAME(exchange)(row + j, a + best * n + j, n - j, 1);
            NAME(exchange)(columns + j, columns + best, j + 1, m);
        }
        row[j] = column[j];
        if (row[j] != 0)
            NAME(divide_row)(column + j + 1, m - j - 1, row[j]);
        else if (info == 0)
            info = (int32_t)(j + 1);
        NAME(subtract)(row + j + 1, n - j - 1, &(Product){columns + j, a + j + 1, j, m, n});
    }
    for (int64_t i = 1; i < m; i++)
        for (int64_t j = 0; j < kiln_smaller(i, steps); j++)
            a[i * n + j] = columns[j * m + i];
    return info;
}

static void NAME(lu_batch)(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    (void)slot;
    const KilnCustomCall *call = closure;
    int64_t m = kiln_last_size(call->operands, 2), n = kiln_last_size(call->operands, 1);
    const Number *input = call->operands[0].data;
    Number *output = call->results[0].data;
    int32_t *pivots = call->results[1].data, *info = call->results[2].data;
    for (int64_t i = begin; i < end; i++) {
        memcpy(output + i * m * n, input + i * m * n, (size_t)(m * n) * sizeof(Number));
        info[i] = NAME(lu)(output + i * m * n, m, n, pivots + i * kiln_smaller(m, n));
    }
}

const char *NAME(kiln_lu)(const KilnCustomCall *call)
{
    int64_t m = kiln_last_size(call->operands, 2), n = kiln_last_size(call->operands, 1);
    int64_t count = kiln_extent(call->operands, 0, call->operands->rank - 2);
    if (kiln_larger(m, n) > KILN_MAX_DENSE_ORDER)
        return "the matrix is too large for kiln's own LU routine";
    kiln_share_work(call, NAME(lu_batch), (void *)call, count, m * n * (n + 16) / 4, count);
    return NULL;
}

/* Solves for `width` of the k columns of b. */
static void NAME(solve_panel)(const Number *a, const Number *b, Number *x, int64_t n, int64_t k, int64_t width,
                              const int64_t *settings)
{
    int64_t down = settings[KILN_SOLVE_TRANSPOSED] ? 1 : n, across = settings[KILN_SOLVE_TRANSPOSED] ? n : 1;
    int64_t first = settings[KILN_SOLVE_LOWER] ? 0 : n - 1, direction = settings[KILN_SOLVE_LOWER] ? 1 : -1;
    for (int64_t done = 0, i = first; done < n; done++, i += direction) {
        Number *row = x + i * k;
        memcpy(row, b + i * k, (size_t)width * sizeof(Number));
        const Number *factors = a + i * down + first * across;
        NAME(subtract)(row, width, &(Product){factors, x + first * k, done, direction * across, direction * k});
        if (!settings[KILN_SOLVE_UNIT_DIAGONAL])
            NAME(divide_row)(row, width, a[i * n + i]);
    }
}

static void NAME(solve_batch)(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    (void)slot;
    const KilnCustomCall *call = closure;
    int64_t n = kiln_last_size(call->results, 2), k = kiln_last_size(call->results, 1);
    int64_t panels = (k + SOLVE_PANEL - 1) / SOLVE_PANEL;
    const Number *a = call->operands[0].data, *b = call->operands[1].data;
    Number *x = call->results[0].data;
    for (int64_t item = begin; item < end; item++) {
        int64_t matrix = item / panels, column = item % panels * SOLVE_PANEL, offset = matrix * n * k + column;
        int64_t width = kiln_smaller(SOLVE_PANEL, k - column);
        NAME(solve_panel)(a + matrix * n * n, b + offset, x + offset, n, k, width, call->integers);
    }
}

const char *NAME(kiln_solve)(const KilnCustomCall *call)
{
    int64_t n = kiln_last_size(call->results, 2), k = kiln_last_size(call->results, 1);
    int64_t count = kiln_extent(call->results, 0, call->results->rank - 2) * ((k + SOLVE_PANEL - 1) / SOLVE_PANEL);
    int64_t cost = n * (n + 16) * (kiln_smaller(k, SOLVE_PANEL) + 8) / 8;
    kiln_share_work(call, NAME(solve_batch), (void *)call, count, cost, count);
    return NULL;
}

#undef Product
#undef Number
#undef Real
#undef IS_COMPLEX
#undef NAME
