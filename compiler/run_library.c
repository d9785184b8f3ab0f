#include "compiler/run_library.h"

#include <dlfcn.h>
#include <string.h>

#include "backends/routines/list.h"

static const struct {
    const char *symbol;
    KilnCustomFunction function;
} own_routines[] = {
#define ROUTINE(name) {#name, name},
    KILN_OWN_ROUTINES(ROUTINE)
#undef ROUTINE
};

typedef struct Runner {
    const KilnLibraries *libraries;
    const KilnNode *node;
    KilnDiagnostics *diagnostics;
    KilnArena arena;
} Runner;

static KilnBuffer *describe_buffers(Runner *runner, const int64_t *sizes, void *const *data)
{
    int count = runner->node->operand_count + runner->node->result_count;
    KilnBuffer *buffers = KILN_ARRAY(&runner->arena, KilnBuffer, count);
    for (int i = 0; i < count; i++) {
        const KilnType *type = runner->node->attributes.library->declared_types[i];
        int64_t *shape = KILN_ARRAY(&runner->arena, int64_t, type->rank);
        for (int axis = 0; axis < type->rank; axis++)
            shape[axis] = kiln_expr_evaluate(type->shape[axis], sizes);
        buffers[i] = (KilnBuffer){data[i], shape, type->rank, (int32_t)type->element};
    }
    return buffers;
}

/* The library stays loaded, so that opening it for the next call is only a look-up. `address` is NULL if the library
 * lacks the symbol. */
static KilnResult find_symbol(Runner *runner, const char *path, const char *symbol, void **address)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle)
        return kiln_fail(runner->diagnostics, runner->node->location,
                         "to interpret the call of '%s', kiln needs a shared library that it can load: %s", symbol,
                         dlerror());
    *address = dlsym(handle, symbol);
    dlclose(handle);
    return KILN_DONE;
}

/* OpenBLAS is opened only here, so kiln starts without it, and without its threads. */
static KilnResult run_lapack(Runner *runner, const char *name, const KilnCustomCall *call, const char **message)
{
    KilnLapackFamily family;
    void *routine = NULL;
    if (kiln_find_lapack_family(name, strlen(name), &family))
        KILN_TRY(find_symbol(runner, KILN_LAPACK_LIBRARY, kiln_format(&runner->arena, "%s_", name), &routine));
    if (!routine)
        return kiln_fail(runner->diagnostics, runner->node->location, "OpenBLAS has no routine '%s' for kiln", name);
    *message = kiln_call_lapack(call, family, name[0], (KilnFortranRoutine *)routine);
    return KILN_DONE;
}

static KilnResult run_function(Runner *runner, const char *symbol, const KilnCustomCall *call, const char **message)
{
    if (strncmp(symbol, KILN_LAPACK_PREFIX, strlen(KILN_LAPACK_PREFIX)) == 0)
        return run_lapack(runner, symbol + strlen(KILN_LAPACK_PREFIX), call, message);
    void *function = NULL;
    for (int i = 0; !function && i < KILN_COUNT_OF(own_routines); i++)
        if (strcmp(symbol, own_routines[i].symbol) == 0)
            function = (void *)own_routines[i].function;
    for (int i = 0; !function && runner->libraries && i < runner->libraries->file_count; i++) {
        const char *file = runner->libraries->files[i];
        /* A bare name would be looked for among the system's libraries. */
        KILN_TRY(find_symbol(runner, strchr(file, '/') ? file : kiln_format(&runner->arena, "./%s", file), symbol,
                             &function));
    }
    if (!function)
        return kiln_fail(runner->diagnostics, runner->node->location,
                         "no file given to --link defines the custom call '%s'", symbol);
    *message = ((KilnCustomFunction)function)(call);
    return KILN_DONE;
}

KilnResult kiln_run_library(void *context, const KilnNode *node, const int64_t *sizes, void *const *buffers,
                            KilnDiagnostics *diagnostics)
{
    Runner runner = {.libraries = context, .node = node, .diagnostics = diagnostics};
    const KilnLibraryCall *library = node->attributes.library;
    const KilnBuffer *described = describe_buffers(&runner, sizes, buffers);
    KilnCustomCall call = {
        .struct_size = sizeof call,
        .operand_count = node->operand_count,
        .result_count = node->result_count,
        .operands = described,
        .results = described + node->operand_count,
        .config = library->config,
        .integers = library->integers,
    };
    const char *message = NULL;
    KilnResult result = run_function(&runner, library->symbol, &call, &message);
    if (message)
        result = kiln_fail(diagnostics, node->location, "%s failed: %s", library->symbol, message);
    kiln_arena_release(&runner.arena);
    return result;
}
