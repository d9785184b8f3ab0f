/* Discrete Fourier transforms of any length along one axis, in f32 and f64.
 *
 * kiln_fft_plan_*  () -> (plan, scratch, marker)  The tables for one length, which is the first size of the empty
 *                                                 marker. The integer says whether the signal is real.
 * kiln_fft_*       (x, plan) -> (y, scratch)      The integers are the KilnFftKind and the axis, which for a real
 *                                                 transform is the last. Scratch is [slots, lanes, reals]. */
#ifndef KILN_BACKENDS_ROUTINES_FFT_H
#define KILN_BACKENDS_ROUTINES_FFT_H

#include "backends/routines/routine.h"

typedef enum KilnFftKind { KILN_FFT, KILN_IFFT, KILN_RFFT, KILN_IRFFT } KilnFftKind;

/* The length of the complex transforms that do the work. At most 3 * length. */
int64_t kiln_fft_work_length(int64_t length, bool is_real);

/* Sizes in reals, for a work length w: a plan takes 4 w + 2 length + KILN_FFT_SLACK, and a lane of scratch, which is
 * also what planning needs, takes 4 w + KILN_FFT_SLACK. */
enum { KILN_FFT_SLACK = 128, KILN_FFT_MAX_LANES = 8 };

#define KILN_FFT_ROUTINES(X) X(kiln_fft_plan_f32) X(kiln_fft_plan_f64) X(kiln_fft_f32) X(kiln_fft_f64)

KILN_FFT_ROUTINES(KILN_DECLARE_ROUTINE)

#endif
