#include "backends/cuda/support/module.h"

#include <stdlib.h>

#include "backends/cuda/support/context.h"

static void load_kernels(KilnCudaSession *session, KilnCudaModule *module)
{
    const KilnCudaCode *code = module->code;
    CUmodule handle;
    if (!code->machine_code || kiln_cuda.cuModuleLoadData(&handle, code->machine_code) != CUDA_SUCCESS) {
        char log[512] = "";
        CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
        void *values[] = {log, (void *)(sizeof log - 1)};
        CUresult result = kiln_cuda.cuModuleLoadDataEx(&handle, code->ptx, 2, names, values);
        if (result != CUDA_SUCCESS) {
            kiln_cuda_fail(session, kiln_cuda_status_of(result),
                           "the driver for CUDA %d.%d cannot compile the library's PTX: %s%s%s",
                           kiln_cuda.version / 1000, kiln_cuda.version % 1000 / 10, kiln_cuda_error_name(result),
                           *log ? ": " : "", log);
            return;
        }
    }
    module->handle = handle;
    for (int64_t i = 0; i < code->kernel_count; i++)
        KILN_CU(session, cuModuleGetFunction, &module->functions[i], handle, code->kernels[i].symbol);
}

static void load_weights(KilnCudaSession *session, KilnCudaModule *module, CUstream stream)
{
    const KilnCudaCode *code = module->code;
    for (const KilnCudaModule *other = session->context->modules; other; other = other->next) {
        if (other->code->weights == code->weights && other->code->weight_bytes >= code->weight_bytes) {
            module->weights = other->weights;
            return;
        }
    }
    module->weights = kiln_cuda_allocate(session, (size_t)code->weight_bytes);
    module->owns_weights = module->weights;
    KILN_CU(session, cuMemcpyHtoDAsync_v2, module->weights, code->weights, (size_t)code->weight_bytes, stream);
    KILN_CU(session, cuStreamSynchronize, stream);
}

static KilnCudaModule *add_module(KilnCudaSession *session, const KilnCudaCode *code, CUstream stream)
{
    KilnCudaContext *context = session->context;
    if (context->architecture < code->architecture)
        kiln_cuda_fail(session, KILN_NO_DEVICE, "the library was compiled for sm_%d and later, but device %d is sm_%d",
                       (int)code->architecture, context->device, context->architecture);
    KilnCudaModule *module =
        kiln_cuda_allocate_host(session, sizeof *module + (size_t)code->kernel_count * sizeof(CUfunction));
    if (!module)
        return NULL;
    module->code = code;
    if (code->kernel_count > 0)
        load_kernels(session, module);
    if (code->weight_bytes > 0)
        load_weights(session, module, stream);
    if (!kiln_cuda_ok(session)) {
        kiln_cuda_destroy_modules(&(KilnCudaSession){0}, module);
        return NULL;
    }
    module->next = context->modules;
    return context->modules = module;
}

const KilnCudaModule *kiln_cuda_module(KilnCudaSession *session, const KilnCudaCode *code, CUstream stream)
{
    if (!kiln_cuda_ok(session))
        return NULL;
    pthread_mutex_lock(&session->context->lock);
    const KilnCudaModule *module = session->context->modules;
    while (module && module->code != code)
        module = module->next;
    if (!module)
        module = add_module(session, code, stream);
    pthread_mutex_unlock(&session->context->lock);
    return module;
}

void kiln_cuda_destroy_modules(KilnCudaSession *session, KilnCudaModule *first)
{
    for (KilnCudaModule *module = first, *next; module; module = next) {
        next = module->next;
        if (module->handle)
            KILN_CU(session, cuModuleUnload, module->handle);
        if (module->owns_weights)
            KILN_CU(session, cuMemFree_v2, module->weights);
        free(module);
    }
}
