/* Times a call's device work with events, and reports it to a trace sink. What repeats is reported as one sum. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_TIMER_H
#define KILN_BACKENDS_CUDA_SUPPORT_TIMER_H

#include "backends/cuda/support/sequences.h"

typedef struct KilnCudaTimer KilnCudaTimer;

/* NULL on failure. */
KilnCudaTimer *kiln_cuda_start_timer(KilnCudaSession *session);
void kiln_cuda_issue_timed(KilnCudaTimer *timer, KilnCudaIssue issue, KilnCudaLabel label, const void *operands);
/* For work on the host from `begin`, a time of kiln_nanoseconds, until now. */
void kiln_cuda_note_host_work(KilnCudaTimer *timer, KilnCudaLabel label, int64_t begin);
/* Waits for the work, reports it and frees the timer. */
void kiln_cuda_finish_timer(KilnCudaTimer *timer, const KilnTraceSink *sink);

#endif
