/* The routines of fft.h in one precision, given by Real and NAME.
 *
 * Real and imaginary parts lie in separate arrays, and several rows are interleaved as lanes, so that every inner
 * loop is a plain vector loop. Exchanging the two arrays turns the forward transform into the inverse one. */

#define Split NAME(Split)
#define Plan NAME(Plan)
#define Rows NAME(Rows)

typedef struct Split {
    Real *re, *im;
} Split;

typedef struct Plan {
    int64_t length, packed, work;
    Split roots;          /* `work` roots of unity. */
    Split chirp;          /* Where work > packed: exp(-pi i k^2 / packed). */
    Split chirp_spectrum; /* The same: the transform of the chirp's conjugate, over `work`. */
    Split half_roots;     /* Where packed < length: exp(-2 pi i k / length) for k <= packed. */
} Plan;

static inline Split NAME(exchanged)(Split x)
{
    return (Split){x.im, x.re};
}

static Split NAME(carve)(Real **memory, int64_t count)
{
    Split x = {*memory, *memory + count};
    *memory += 2 * count;
    return x;
}

/* The gap keeps arrays whose lengths are powers of two out of each other's cache sets. */
static Split NAME(carve_scratch)(Real **memory, int64_t count)
{
    return NAME(carve)(memory, count + KILN_FFT_SLACK / 4);
}

static Plan NAME(lay_out_plan)(Real *memory, int64_t length, bool is_real)
{
    Plan plan = {.length = length};
    plan.packed = packed_length(length, is_real);
    plan.work = kiln_fft_work_length(length, is_real);
    plan.roots = NAME(carve)(&memory, plan.work);
    plan.chirp = NAME(carve)(&memory, plan.packed);
    plan.chirp_spectrum = NAME(carve)(&memory, plan.work);
    plan.half_roots = NAME(carve)(&memory, plan.packed < length ? plan.packed + 1 : 0);
    return plan;
}

/* The transform of `radix` points, in place. `c` and `s` are the parts of that many roots of unity. */
KILN_ALWAYS_INLINE void NAME(butterfly)(int radix, Real *re, Real *im, const Real *c, const Real *s)
{
    Real sum_re[MAX_RADIX], sum_im[MAX_RADIX], gap_re[MAX_RADIX], gap_im[MAX_RADIX];
    int half = radix / 2;
    bool is_even = radix % 2 == 0;
    UNROLLED
    for (int j = 0; j < half; j++) {
        int first = is_even ? j : j + 1, second = is_even ? j + half : radix - first;
        sum_re[j] = re[first] + re[second], sum_im[j] = im[first] + im[second];
        gap_re[j] = re[first] - re[second], gap_im[j] = im[first] - im[second];
    }
    if (radix == 2) {
        re[0] = sum_re[0], im[0] = sum_im[0];
        re[1] = gap_re[0], im[1] = gap_im[0];
        return;
    }
    if (radix == 4) {
        re[0] = sum_re[0] + sum_re[1], im[0] = sum_im[0] + sum_im[1];
        re[1] = gap_re[0] + gap_im[1], im[1] = gap_im[0] - gap_re[1];
        re[2] = sum_re[0] - sum_re[1], im[2] = sum_im[0] - sum_im[1];
        re[3] = gap_re[0] - gap_im[1], im[3] = gap_im[0] + gap_re[1];
        return;
    }
    UNROLLED
    for (int k = 1; k <= half; k++) {
        Real even_re = re[0], even_im = im[0], odd_re = -(Real)0, odd_im = -(Real)0;
        UNROLLED
        for (int j = 0; j < half; j++) {
            int root = (j + 1) * k % radix;
            even_re += c[root] * sum_re[j], even_im += c[root] * sum_im[j];
            odd_re += s[root] * gap_re[j], odd_im += s[root] * gap_im[j];
        }
        re[k] = even_re - odd_im, im[k] = even_im + odd_re;
        re[radix - k] = even_re + odd_im, im[radix - k] = even_im - odd_re;
    }
    UNROLLED
    for (int j = 0; j < half; j++)
        re[0] += sum_re[j], im[0] += sum_im[j];
}

/* Splits `stride` interleaved transforms of length `radix * rest` into `radix * stride` of length `rest`. */
KILN_ALWAYS_INLINE void NAME(pass)(int radix, const Plan *plan, Split from, Split to, int64_t rest, int64_t stride)
{
    Real c[MAX_RADIX], s[MAX_RADIX], twiddle_re[MAX_RADIX], twiddle_im[MAX_RADIX];
    int64_t turn = plan->work / radix, step = turn / rest;
    for (int j = 0; j < radix; j++)
        c[j] = plan->roots.re[j * turn], s[j] = plan->roots.im[j * turn];
    for (int64_t p = 0; p < rest; p++) {
        for (int j = 1; j < radix; j++)
            twiddle_re[j] = plan->roots.re[j * p * step], twiddle_im[j] = plan->roots.im[j * p * step];
        INDEPENDENT_STEPS
        for (int64_t q = 0; q < stride; q++) {
            Real re[MAX_RADIX], im[MAX_RADIX];
            int64_t in = p * stride + q, out = p * radix * stride + q;
            UNROLLED
            for (int j = 0; j < radix; j++)
                re[j] = from.re[in + j * rest * stride], im[j] = from.im[in + j * rest * stride];
            NAME(butterfly)(radix, re, im, c, s);
            to.re[out] = re[0], to.im[out] = im[0];
            UNROLLED
            for (int j = 1; j < radix; j++) {
                to.re[out + j * stride] = re[j] * twiddle_re[j] - im[j] * twiddle_im[j];
                to.im[out + j * stride] = re[j] * twiddle_im[j] + im[j] * twiddle_re[j];
            }
        }
    }
}

KILN_ALWAYS_INLINE void NAME(any_pass)(int radix, const Plan *plan, Split from, Split to, int64_t rest, int64_t stride)
{
    if (radix == 2)
        NAME(pass)(2, plan, from, to, rest, stride);
    else if (radix == 3)
        NAME(pass)(3, plan, from, to, rest, stride);
    else if (radix == 4)
        NAME(pass)(4, plan, from, to, rest, stride);
    else if (radix == 5)
        NAME(pass)(5, plan, from, to, rest, stride);
    else if (radix == 7)
        NAME(pass)(7, plan, from, to, rest, stride);
    else if (radix == 11)
        NAME(pass)(11, plan, from, to, rest, stride);
    else
        NAME(pass)(13, plan, from, to, rest, stride);
}

KILN_WIDE_VECTORS static void NAME(wide_pass)(int radix, const Plan *plan, Split from, Split to, int64_t rest,
                                              int64_t stride)
{
    NAME(any_pass)(radix, plan, from, to, rest, stride);
}

/* Transforms sequences of the work length. The two arrays may change places. */
static void NAME(transform_smooth)(const Plan *plan, Split *x, Split *spare, int64_t lanes)
{
    for (int64_t n = plan->work, stride = lanes; n > 1;) {
        int radix = n % 4 == 0 ? 4 : 2;
        while (n % radix != 0)
            radix++;
        n /= radix;
        if (stride * sizeof(Real) >= 32 && KILN_HAS_WIDE_VECTORS())
            NAME(wide_pass)(radix, plan, *x, *spare, n, stride);
        else
            NAME(any_pass)(radix, plan, *x, *spare, n, stride);
        Split result = *spare;
        *spare = *x;
        *x = result;
        stride *= radix;
    }
}

static void NAME(multiply)(Split x, Split factors, int64_t count, int64_t lanes)
{
    for (int64_t k = 0; k < count; k++) {
        Real c = factors.re[k], s = factors.im[k];
        INDEPENDENT_STEPS
        for (int64_t i = k * lanes; i < (k + 1) * lanes; i++) {
            Real re = x.re[i], im = x.im[i];
            x.re[i] = re * c - im * s, x.im[i] = re * s + im * c;
        }
    }
}

/* Transforms sequences of the packed length. */
static Split NAME(transform)(const Plan *plan, Split x, Split spare, int64_t lanes)
{
    if (plan->work == plan->packed) {
        NAME(transform_smooth)(plan, &x, &spare, lanes);
        return x;
    }
    size_t tail = (size_t)((plan->work - plan->packed) * lanes) * sizeof(Real);
    NAME(multiply)(x, plan->chirp, plan->packed, lanes);
    memset(x.re + plan->packed * lanes, 0, tail);
    memset(x.im + plan->packed * lanes, 0, tail);
    NAME(transform_smooth)(plan, &x, &spare, lanes);
    NAME(multiply)(x, plan->chirp_spectrum, plan->work, lanes);
    x = NAME(exchanged)(x);
    NAME(transform_smooth)(plan, &x, &spare, lanes);
    x = NAME(exchanged)(x);
    NAME(multiply)(x, plan->chirp, plan->packed, lanes);
    return x;
}

/* Each root is the product of two from the library's sine and cosine, which leaves far fewer of those to compute. */
static void NAME(fill_roots)(Split table, int64_t count, int64_t n)
{
    enum { BLOCK = 64 };
    Root fine[BLOCK];
    for (int64_t k = 0; k < kiln_smaller(BLOCK, count); k++)
        fine[k] = unit_root(k, n);
    for (int64_t start = 0; start < count; start += BLOCK) {
        Root coarse = unit_root(start, n);
        for (int64_t k = 0; k < kiln_smaller(BLOCK, count - start); k++) {
            table.re[start + k] = (Real)(coarse.re * fine[k].re - coarse.im * fine[k].im);
            table.im[start + k] = (Real)(coarse.re * fine[k].im + coarse.im * fine[k].re);
        }
    }
}

static void NAME(fill_chirp)(const Plan *plan, Real *scratch)
{
    Split x = NAME(carve_scratch)(&scratch, plan->work), spare = NAME(carve_scratch)(&scratch, plan->work);
    for (int64_t k = 0, square = 0; k < plan->packed; square = (square + 2 * k + 1) % (2 * plan->packed), k++) {
        Root root = unit_root(square, 2 * plan->packed);
        int64_t mirror = k ? plan->work - k : 0;
        plan->chirp.re[k] = (Real)root.re, plan->chirp.im[k] = (Real)root.im;
        x.re[k] = x.re[mirror] = (Real)(root.re / (double)plan->work);
        x.im[k] = x.im[mirror] = (Real)(-root.im / (double)plan->work);
    }
    NAME(transform_smooth)(plan, &x, &spare, 1);
    memcpy(plan->chirp_spectrum.re, x.re, (size_t)plan->work * sizeof(Real));
    memcpy(plan->chirp_spectrum.im, x.im, (size_t)plan->work * sizeof(Real));
}

const char *NAME(kiln_fft_plan)(const KilnCustomCall *call)
{
    Plan plan = NAME(lay_out_plan)(call->results[0].data, call->results[2].shape[0], call->integers[0]);
    NAME(fill_roots)(plan.roots, plan.work, plan.work);
    if (plan.packed < plan.length)
        NAME(fill_roots)(plan.half_roots, plan.packed + 1, plan.length);
    if (plan.work > plan.packed) {
        memset(call->results[1].data, 0, (size_t)call->results[1].shape[0] * sizeof(Real));
        NAME(fill_chirp)(&plan, call->results[1].data);
    }
    return NULL;
}

/* The rows that are transformed together. Their elements lie `step` reals apart. */
typedef struct Rows {
    const Real *in[KILN_FFT_MAX_LANES];
    Real *out[KILN_FFT_MAX_LANES];
    int64_t lanes, step;
} Rows;

/* Pairs of reals are complex numbers, or neighbours in a real signal. Going through small arrays lets a constant
 * number of lanes be moved as vectors. */
KILN_ALWAYS_INLINE void NAME(load_lanes)(Rows rows, int64_t lanes, Split x, int64_t count)
{
    for (int64_t k = 0; k < count; k++) {
        Real pairs[KILN_FFT_MAX_LANES][2];
        for (int64_t lane = 0; lane < lanes; lane++)
            memcpy(pairs[lane], rows.in[lane] + k * rows.step, sizeof *pairs);
        for (int64_t lane = 0; lane < lanes; lane++)
            x.re[k * lanes + lane] = pairs[lane][0];
        for (int64_t lane = 0; lane < lanes; lane++)
            x.im[k * lanes + lane] = pairs[lane][1];
    }
}

KILN_ALWAYS_INLINE void NAME(store_lanes)(Rows rows, int64_t lanes, Split x, int64_t count, Real scale)
{
    for (int64_t k = 0; k < count; k++) {
        Real pairs[KILN_FFT_MAX_LANES][2];
        for (int64_t lane = 0; lane < lanes; lane++)
            pairs[lane][0] = x.re[k * lanes + lane] * scale, pairs[lane][1] = x.im[k * lanes + lane] * scale;
        for (int64_t lane = 0; lane < lanes; lane++)
            memcpy(rows.out[lane] + k * rows.step, pairs[lane], sizeof *pairs);
    }
}

static void NAME(load_pairs)(const Rows *rows, Split x, int64_t count)
{
    if (rows->lanes == KILN_FFT_MAX_LANES)
        NAME(load_lanes)(*rows, KILN_FFT_MAX_LANES, x, count);
    else if (rows->lanes == 1)
        NAME(load_lanes)(*rows, 1, x, count);
    else
        NAME(load_lanes)(*rows, rows->lanes, x, count);
}

static void NAME(store_pairs)(const Rows *rows, Split x, int64_t count, Real scale)
{
    if (rows->lanes == KILN_FFT_MAX_LANES)
        NAME(store_lanes)(*rows, KILN_FFT_MAX_LANES, x, count, scale);
    else if (rows->lanes == 1)
        NAME(store_lanes)(*rows, 1, x, count, scale);
    else
        NAME(store_lanes)(*rows, rows->lanes, x, count, scale);
}

/* Between the spectrum of a real signal and that of its samples taken in pairs: the same step serves both ways, with
 * the root's cosine negated. It doubles the values, and does the frequencies from 1 to packed - 1. */
static void NAME(untangle)(const Plan *plan, Split x, int64_t lanes, Real sign)
{
    for (int64_t k = 1; 2 * k <= plan->packed; k++) {
        Real c = sign * plan->half_roots.re[k], s = plan->half_roots.im[k];
        INDEPENDENT_STEPS
        for (int64_t lane = 0; lane < lanes; lane++) {
            int64_t i = k * lanes + lane, j = (plan->packed - k) * lanes + lane;
            Real even_re = x.re[i] + x.re[j], even_im = x.im[i] - x.im[j];
            Real gap_re = x.re[i] - x.re[j], gap_im = x.im[i] + x.im[j];
            Real odd_re = gap_im * c + gap_re * s, odd_im = gap_im * s - gap_re * c;
            x.re[j] = even_re - odd_re, x.im[j] = odd_im - even_im;
            x.re[i] = even_re + odd_re, x.im[i] = odd_im + even_im;
        }
    }
}

static void NAME(real_forward_even)(const Plan *plan, const Rows *rows, Split x, Split spare)
{
    NAME(load_pairs)(rows, x, plan->packed);
    x = NAME(transform)(plan, x, spare, rows->lanes);
    NAME(untangle)(plan, x, rows->lanes, 1);
    NAME(store_pairs)(rows, x, plan->packed, (Real)0.5);
    for (int64_t lane = 0; lane < rows->lanes; lane++) {
        Real *out = rows->out[lane];
        out[0] = x.re[lane] + x.im[lane], out[1] = 0;
        out[plan->length] = x.re[lane] - x.im[lane], out[plan->length + 1] = 0;
    }
}

static void NAME(real_inverse_even)(const Plan *plan, const Rows *rows, Split x, Split spare)
{
    NAME(load_pairs)(rows, x, plan->packed);
    for (int64_t lane = 0; lane < rows->lanes; lane++) {
        const Real *in = rows->in[lane];
        x.re[lane] = in[0] + in[plan->length], x.im[lane] = in[0] - in[plan->length];
    }
    NAME(untangle)(plan, x, rows->lanes, -1);
    x = NAME(exchanged)(NAME(transform)(plan, NAME(exchanged)(x), spare, rows->lanes));
    NAME(store_pairs)(rows, x, plan->packed, 1 / (Real)plan->length);
}

static void NAME(real_forward_odd)(const Plan *plan, const Rows *rows, Split x, Split spare)
{
    for (int64_t k = 0, i = 0; k < plan->length; k++)
        for (int64_t lane = 0; lane < rows->lanes; lane++, i++)
            x.re[i] = rows->in[lane][k], x.im[i] = 0;
    x = NAME(transform)(plan, x, spare, rows->lanes);
    memset(x.im, 0, (size_t)rows->lanes * sizeof(Real));
    NAME(store_pairs)(rows, x, plan->length / 2 + 1, 1);
}

static void NAME(real_inverse_odd)(const Plan *plan, const Rows *rows, Split x, Split spare)
{
    int64_t n = plan->length, lanes = rows->lanes;
    NAME(load_pairs)(rows, x, n / 2 + 1);
    memset(x.im, 0, (size_t)lanes * sizeof(Real));
    for (int64_t k = 1; k <= n / 2; k++)
        for (int64_t lane = 0; lane < lanes; lane++) {
            x.re[(n - k) * lanes + lane] = x.re[k * lanes + lane];
            x.im[(n - k) * lanes + lane] = -x.im[k * lanes + lane];
        }
    x = NAME(exchanged)(NAME(transform)(plan, NAME(exchanged)(x), spare, lanes));
    Real scale = 1 / (Real)n;
    for (int64_t k = 0, i = 0; k < n; k++)
        for (int64_t lane = 0; lane < lanes; lane++, i++)
            rows->out[lane][k] = x.re[i] * scale;
}

static void NAME(transform_rows)(KilnFftKind kind, const Plan *plan, const Rows *rows, Real *scratch)
{
    Split x = NAME(carve_scratch)(&scratch, plan->work * rows->lanes);
    Split spare = NAME(carve_scratch)(&scratch, plan->work * rows->lanes);
    bool is_even = plan->length % 2 == 0;
    if (kind == KILN_RFFT) {
        (is_even ? NAME(real_forward_even) : NAME(real_forward_odd))(plan, rows, x, spare);
    } else if (kind == KILN_IRFFT) {
        (is_even ? NAME(real_inverse_even) : NAME(real_inverse_odd))(plan, rows, x, spare);
    } else if (kind == KILN_FFT) {
        NAME(load_pairs)(rows, x, plan->length);
        NAME(store_pairs)(rows, NAME(transform)(plan, x, spare, rows->lanes), plan->length, 1);
    } else {
        NAME(load_pairs)(rows, x, plan->length);
        x = NAME(exchanged)(NAME(transform)(plan, NAME(exchanged)(x), spare, rows->lanes));
        NAME(store_pairs)(rows, x, plan->length, 1 / (Real)plan->length);
    }
}

static void NAME(transform_groups)(void *closure, int64_t begin, int64_t end, int64_t slot)
{
    const Job *job = closure;
    const KilnCustomCall *call = job->call;
    const KilnBuffer *scratch = &call->results[1];
    Plan plan = NAME(lay_out_plan)(call->operands[1].data, job->length, job->kind >= KILN_RFFT);
    for (int64_t group = begin; group < end; group++) {
        Rows rows = {.lanes = kiln_smaller(job->lanes, job->rows - group * job->lanes), .step = 2 * job->inner};
        for (int64_t lane = 0; lane < rows.lanes; lane++) {
            int64_t row = group * job->lanes + lane, outer = row / job->inner, inner = row % job->inner;
            rows.in[lane] = (const Real *)call->operands[0].data + outer * job->in_reals + 2 * inner;
            rows.out[lane] = (Real *)call->results[0].data + outer * job->out_reals + 2 * inner;
        }
        NAME(transform_rows)(job->kind, &plan, &rows, (Real *)scratch->data + slot * kiln_extent(scratch, 1, 3));
    }
}

const char *NAME(kiln_fft)(const KilnCustomCall *call)
{
    return run_job(call, NAME(transform_groups), sizeof(Real));
}

#undef Split
#undef Plan
#undef Rows
#undef Real
#undef NAME
