#include "backends/cuda/support/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "backends/support/closing.h"
#include "runtime/options.h"

enum { OLDEST_BLAS = 11 };

KilnCudaDriver kiln_cuda;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_driver, has_blas;
static atomic_int opener_count;
static bool has_handlers, is_forked;
static _Atomic(KilnCudaUnload) unload_handler;

/* What a child of fork inherits of the driver's state, and of the locks here, belongs to its parent. */
static void note_fork(void)
{
    is_forked = atomic_load(&has_driver) || atomic_load(&opener_count) > 0;
}

static void unload_in_parent(void)
{
    KilnCudaUnload unload = atomic_load(&unload_handler);
    if (!is_forked)
        unload();
}

static void add_handlers(void)
{
    has_handlers = pthread_atfork(NULL, NULL, note_fork) == 0 && kiln_when_closed(unload_in_parent);
}

const char *kiln_cuda_error_name(CUresult result)
{
    const char *name;
    return kiln_cuda.cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

typedef struct Import {
    const char *name;
    void *pointer; /* To the pointer that receives it. */
} Import;
#define IMPORT(name, ...) {#name, (void *)&kiln_cuda.name},

/* Gives the name of one that is missing, or NULL. */
static const char *import_all(void *library, const Import *imports, size_t bytes)
{
    const char *missing = NULL;
    for (size_t i = bytes / sizeof *imports; i-- > 0;) {
        void *function = dlsym(library, imports[i].name);
        memcpy(imports[i].pointer, (void *)&function, sizeof function);
        missing = function ? missing : imports[i].name;
    }
    return missing;
}

/* Neither library is ever closed: each has threads and exit handlers of its own. */
static int load_driver(const KilnCallOptions *options)
{
    static const Import needed[] = {
#define KILN_CU_FUNCTION IMPORT
#include "backends/cuda/support/driver.def"
    };
    static const Import optional[] = {
#define KILN_CU_OPTIONAL IMPORT
#include "backends/cuda/support/driver.def"
    };
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return kiln_report(options, KILN_NO_DEVICE, "this library needs the NVIDIA driver: %s", dlerror());
    const char *missing = import_all(library, needed, sizeof needed);
    if (missing)
        return kiln_report(options, KILN_NO_DEVICE,
                           "the NVIDIA driver lacks %s: this library needs one for CUDA 11.4 or later", missing);
    import_all(library, optional, sizeof optional);

    CUresult result = kiln_cuda.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = kiln_cuda.cuDriverGetVersion(&kiln_cuda.version);
    if (result != CUDA_SUCCESS)
        return kiln_report(options, KILN_NO_DEVICE, "the NVIDIA driver finds no usable device: %s",
                           kiln_cuda_error_name(result));
    return KILN_OK;
}

/* A release of cuBLAS needs a driver at least as new. One that the process has already is better than a second. */
static void *find_blas(int flags)
{
    void *library = NULL;
    for (int major = kiln_cuda.version / 1000; !library && major >= OLDEST_BLAS; major--) {
        char name[32];
        snprintf(name, sizeof name, "libcublas.so.%d", major);
        library = dlopen(name, RTLD_NOW | RTLD_LOCAL | flags);
    }
    return library;
}

static int load_blas(const KilnCallOptions *options)
{
    static const Import needed[] = {
#define KILN_BLAS_FUNCTION IMPORT
#include "backends/cuda/support/driver.def"
    };
    void *library = find_blas(RTLD_NOLOAD);
    if (!library)
        library = find_blas(0);
    if (!library)
        return kiln_report(options, KILN_NO_DEVICE,
                           "a large matrix product needs cuBLAS, but none of libcublas.so.%d to libcublas.so.%d can "
                           "be opened: add its folder to LD_LIBRARY_PATH",
                           OLDEST_BLAS, kiln_cuda.version / 1000);
    const char *missing = import_all(library, needed, sizeof needed);
    return missing ? kiln_report(options, KILN_NO_DEVICE, "cuBLAS lacks %s", missing) : KILN_OK;
}

static int open_once(atomic_bool *is_open, int (*load)(const KilnCallOptions *), const KilnCallOptions *options)
{
    if (is_forked)
        return kiln_report(options, KILN_NO_DEVICE, "a child of fork cannot use the GPU once its parent has");
    if (atomic_load(is_open))
        return KILN_OK;
    atomic_fetch_add(&opener_count, 1);
    pthread_mutex_lock(&lock);
    int status = atomic_load(is_open) ? KILN_OK : load(options);
    atomic_store(is_open, status == KILN_OK);
    pthread_mutex_unlock(&lock);
    atomic_fetch_sub(&opener_count, 1);
    return status;
}

int kiln_cuda_open_driver(KilnCudaUnload unload, const KilnCallOptions *options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_handlers);
    if (!has_handlers)
        return kiln_report(options, KILN_NO_MEMORY, "out of memory opening the NVIDIA driver");
    if (!atomic_load(&has_driver))
        atomic_store(&unload_handler, unload);
    return open_once(&has_driver, load_driver, options);
}

int kiln_cuda_open_blas(const KilnCallOptions *options)
{
    return open_once(&has_blas, load_blas, options);
}
