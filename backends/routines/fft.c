/* Stockham's self-sorting transform for lengths made of small primes, Bluestein's convolution for the others, and a
 * complex transform of half the length for a real signal of even length. */
#include "backends/routines/fft.h"

#include <math.h>
#include <string.h>

enum { MAX_RADIX = 13 };

/* The passes write streams that never meet, which the vectoriser cannot prove. */
#ifdef __clang__
#define INDEPENDENT_STEPS _Pragma("clang loop vectorize(assume_safety) interleave_count(1)")
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define INDEPENDENT_STEPS _Pragma("GCC ivdep")
#define UNROLLED
#endif

static bool is_smooth(int64_t n, int largest_prime)
{
    for (int factor = 2; factor <= largest_prime; factor++)
        while (n > 1 && n % factor == 0)
            n /= factor;
    return n <= 1;
}

/* The least product of twos, threes and fives that is at least n. */
static int64_t next_smooth(int64_t n)
{
    int64_t best = INT64_MAX;
    for (int64_t fives = 1; fives < 5 * n; fives *= 5)
        for (int64_t odd = fives; odd < 3 * n; odd *= 3) {
            int64_t product = odd;
            while (product < n)
                product *= 2;
            best = kiln_smaller(best, product);
        }
    return best;
}

/* The length of the complex sequence that stands for the signal. */
static int64_t packed_length(int64_t length, bool is_real)
{
    return is_real && length % 2 == 0 ? length / 2 : length;
}

int64_t kiln_fft_work_length(int64_t length, bool is_real)
{
    int64_t packed = packed_length(length, is_real);
    return is_smooth(packed, MAX_RADIX) ? packed : next_smooth(2 * packed - 1);
}

typedef struct Root {
    double re, im;
} Root;

/* exp(-2 pi i k / n) for 0 <= k < n. The angle is folded into the first octant in integers, where that is exact. */
static Root unit_root(int64_t k, int64_t n)
{
    const double quarter_pi = 0.78539816339744830962;
    int64_t eighths = 8 * k;
    bool lower_half = eighths > 4 * n;
    eighths = lower_half ? 8 * n - eighths : eighths;
    bool left_half = eighths > 2 * n;
    eighths = left_half ? 4 * n - eighths : eighths;
    bool steep = eighths > n;
    eighths = steep ? 2 * n - eighths : eighths;
    double angle = quarter_pi * ((double)eighths / (double)n);
    double x = steep ? sin(angle) : cos(angle), y = steep ? cos(angle) : sin(angle);
    return (Root){left_half ? -x : x, lower_half ? y : -y};
}

typedef struct Job {
    const KilnCustomCall *call;
    KilnFftKind kind;
    int64_t length, rows, lanes;
    int64_t inner;               /* The elements behind the axis. */
    int64_t in_reals, out_reals; /* From the axis on. */
} Job;

static const char *run_job(const KilnCustomCall *call, KilnShare transform_groups, size_t real_bytes)
{
    const KilnBuffer *in = &call->operands[0], *out = &call->results[0], *scratch = &call->results[1];
    int axis = (int)call->integers[1];
    Job job = {.call = call, .kind = (KilnFftKind)call->integers[0], .lanes = scratch->shape[1]};
    job.length = (job.kind == KILN_IRFFT ? out : in)->shape[axis];
    job.inner = kiln_extent(in, axis + 1, in->rank);
    job.rows = kiln_extent(in, 0, axis) * job.inner;
    job.in_reals = kiln_extent(in, axis, in->rank) * (job.kind == KILN_RFFT ? 1 : 2);
    job.out_reals = kiln_extent(out, axis, out->rank) * (job.kind == KILN_IRFFT ? 1 : 2);
    if (job.rows == 0 || job.out_reals == 0)
        return NULL;
    if (job.length == 0)
        memset(out->data, 0, (size_t)(job.rows * job.out_reals) * real_bytes);
    else
        kiln_share_work(call, transform_groups, &job, (job.rows + job.lanes - 1) / job.lanes,
                        16 * job.length * job.lanes, scratch->shape[0]);
    return NULL;
}

#define Real float
#define NAME(name) name##_f32
#include "backends/routines/fft.inc"

#define Real double
#define NAME(name) name##_f64
#include "backends/routines/fft.inc"
