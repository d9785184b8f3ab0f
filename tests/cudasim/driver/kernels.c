/* Modules, their functions, and launches. */
#include "driver/driver.h"
#include "loader/module.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct LoadedModule {
    Object object;
    Module contents;
    LIST(Function *) functions;
};

struct Function {
    Object object;
    const Kernel *kernel;
    uint64_t most_dynamic_bytes;
};

typedef struct KernelLaunch {
    Work work;
    const Function *function;
    Geometry geometry;
    _Alignas(16) uint8_t parameters[];
} KernelLaunch;

static const ObjectKind function_kind = {"function", sizeof(Function), NULL, false};

static void release_module(Object *object)
{
    LoadedModule *module = (LoadedModule *)object;
    finish_context(object->context);
    for (size_t index = 0; index < module->functions.count; index++)
        module->functions.items[index]->object.is_live = false;
    free(module->functions.items);
    unload_module(&module->contents);
}

static const ObjectKind module_kind = {"module", sizeof(LoadedModule), release_module, true};

/* Machine code is never for this device, so a library that carries some falls back to its PTX. */
static CUresult load(LoadedModule **loaded, const char *image, char *log, size_t log_size)
{
    if (!strncmp(image, "\177ELF", 4) || !strncmp(image, "\x50\xED\x55\xBA", 4))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    Module contents = {0};
    char error[640];
    CUresult result = load_module(&contents, image, current_context(), error, sizeof error);
    if (result) {
        snprintf(log, log ? log_size : 0, "%s", error);
        return refuse_call(result, "%s", error);
    }
    LoadedModule *module = *loaded = create_object(&module_kind, current_context());
    module->contents = contents;
    for (size_t index = 0; index < contents.kernels.count; index++) {
        Function *function = create_object(&function_kind, current_context());
        function->kernel = contents.kernels.items[index];
        function->most_dynamic_bytes = DEFAULT_SHARED_BYTES - function->kernel->space_bytes[SPACE_SHARED];
        APPEND(module->functions, function);
    }
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(LoadedModule **module, const void *image)
{
    ENTER(NEEDS_CONTEXT);
    return load(module, image, NULL, 0);
}

CUresult cuModuleLoadDataEx(LoadedModule **module, const void *image, unsigned count, const int *options, void **values)
{
    ENTER(NEEDS_CONTEXT);
    char *log = NULL;
    size_t log_size = 0;
    for (unsigned index = 0; index < count; index++)
        if (options[index] == JIT_ERROR_LOG)
            log = values[index];
        else if (options[index] == JIT_ERROR_LOG_SIZE)
            log_size = (unsigned)(uintptr_t)values[index];
    return load(module, image, log, log_size);
}

CUresult cuModuleUnload(LoadedModule *module)
{
    ENTER(NEEDS_DRIVER);
    return destroy_object(module, &module_kind);
}

CUresult cuModuleGetFunction(Function **function, LoadedModule *module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_object(module, &module_kind));
    for (size_t index = 0; index < module->functions.count; index++)
        if (!strcmp(module->functions.items[index]->kernel->name, name)) {
            *function = module->functions.items[index];
            return CUDA_SUCCESS;
        }
    return refuse_call(CUDA_ERROR_NOT_FOUND, "the module has no kernel %s", name);
}

CUresult cuFuncSetAttribute(Function *function, int attribute, int value)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_object(function, &function_kind));
    if (attribute != FUNCTION_MAX_DYNAMIC_SHARED_BYTES)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "the attribute %d is unknown", attribute);
    if (value < 0 || (uint64_t)value + function->kernel->space_bytes[SPACE_SHARED] > most_shared_bytes())
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "the device has %u bytes of shared memory", most_shared_bytes());
    function->most_dynamic_bytes = (uint64_t)value;
    return CUDA_SUCCESS;
}

static const char *broken_limit(const Function *function, const Geometry *geometry)
{
    static const uint32_t largest_grid[] = {INT32_MAX, UINT16_MAX, UINT16_MAX};
    static const uint32_t largest_block[] = {MAX_THREADS, MAX_THREADS, 64};
    const Kernel *kernel = function->kernel;
    for (int axis = 0; axis < 3; axis++) {
        if (!geometry->grid[axis] || !geometry->block[axis])
            return "an extent is 0";
        if (geometry->grid[axis] > largest_grid[axis] || geometry->block[axis] > largest_block[axis])
            return "an extent is over the device's limit";
        if (kernel->required_threads[axis] && kernel->required_threads[axis] != geometry->block[axis])
            return "the block differs from the kernel's .reqntid";
    }
    if (volume(geometry->block) > MAX_THREADS)
        return "the block is over the device's limit of threads";
    if (kernel->max_threads && volume(geometry->block) > kernel->max_threads)
        return "the block is over the kernel's .maxntid";
    return geometry->dynamic_shared_bytes > function->most_dynamic_bytes ? "its shared memory is over the limit" : NULL;
}

static CUresult run_launch(Work *work, Context *context, bool is_replayed)
{
    KernelLaunch *launch = (KernelLaunch *)work;
    if (!launch->function->object.is_live)
        return complain(CUDA_ERROR_INVALID_HANDLE, "a graph launches a kernel of a module that was unloaded");
    const Kernel *kernel = launch->function->kernel;
    Cost cost;
    CUresult result = run_kernel(kernel, &launch->geometry, launch->parameters, context, &cost);
    log_launch(kernel->name, &launch->geometry, &cost, is_replayed);
    return result;
}

/* Parameters come one by one or, through `extra`, all in one buffer. */
static CUresult copy_parameters(const Kernel *kernel, void **parameters, void **extra, uint8_t *bytes)
{
    enum { END, BUFFER, BUFFER_SIZE };
    const void *buffer = NULL;
    size_t size = 0;
    for (void **option = extra; option && (uintptr_t)option[0] != END; option += 2)
        if ((uintptr_t)option[0] == BUFFER)
            buffer = option[1];
        else if ((uintptr_t)option[0] == BUFFER_SIZE)
            size = *(size_t *)option[1];
    uint64_t wanted = kernel->space_bytes[SPACE_PARAMETER];
    if (!kernel->variables[SPACE_PARAMETER].count)
        return CUDA_SUCCESS;
    if (parameters ? extra != NULL : !buffer || size < wanted)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "kernel %s takes %" PRIu64 " bytes of parameters, given one way",
                           kernel->name, wanted);
    if (!parameters)
        memcpy(bytes, buffer, wanted);
    for (size_t index = 0; parameters && index < kernel->variables[SPACE_PARAMETER].count; index++) {
        const Variable *parameter = &kernel->variables[SPACE_PARAMETER].items[index];
        memcpy(bytes + parameter->offset, parameters[index], parameter->size);
    }
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(Function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream *stream, void **parameters,
                        void **extra)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_own_object(function, &function_kind));
    TRY(find_stream(&stream));
    const Kernel *kernel = function->kernel;
    Geometry geometry = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    const char *problem = broken_limit(function, &geometry);
    if (problem)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "kernel %s, grid %u,%u,%u, block %u,%u,%u: %s", kernel->name,
                           grid_x, grid_y, grid_z, block_x, block_y, block_z, problem);
    KernelLaunch *launch = allocate(sizeof *launch + kernel->space_bytes[SPACE_PARAMETER]);
    *launch = (KernelLaunch){{run_launch, .is_launch = true}, function, geometry};
    CUresult result = copy_parameters(kernel, parameters, extra, launch->parameters);
    if (result)
        free(launch);
    return result ? result : submit(stream, &launch->work);
}
