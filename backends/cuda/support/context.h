/* Chooses the context of a session, and keeps what the library has made in each context until it is unloaded. */
#ifndef KILN_BACKENDS_CUDA_SUPPORT_CONTEXT_H
#define KILN_BACKENDS_CUDA_SUPPORT_CONTEXT_H

#include <pthread.h>

#include "backends/cuda/support/session.h"

typedef struct KilnCudaContext {
    struct KilnCudaContext *next;
    CUcontext handle;
    unsigned long long id; /* A context may take the handle of one that was destroyed, but never its id. */
    CUdevice device;
    int architecture; /* 80 for sm_80. */
    bool is_primary;  /* Then the library retains it. */

    pthread_mutex_t lock; /* Of these two lists. */
    struct KilnCudaModule *modules;
    struct KilnCudaLane *lanes;
} KilnCudaContext;

enum { KILN_CUDA_ANY_DEVICE = -1 };

/* Takes the thread's current context if that is on the device, and else makes the device's primary context current.
 * The session must be left whatever the outcome, which gives its status. */
bool kiln_cuda_enter(KilnCudaSession *session, int device_id, const KilnCallOptions *options);
int kiln_cuda_leave(KilnCudaSession *session);

#endif
