#include "backends/cuda/target.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBDEVICE "nvvm/libdevice/libdevice.10.bc"

/* Those that LLVM knows. It would only warn of another. */
static const int architectures[] = {80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120, 121};

KilnResult kiln_choose_gpu(KilnArena *arena, const char *name, KilnCudaTarget *target, KilnDiagnostics *diagnostics)
{
    const char *known = "";
    for (int i = 0; i < KILN_COUNT_OF(architectures); i++) {
        *target = (KilnCudaTarget){kiln_format(arena, "sm_%d", architectures[i]), .architecture = architectures[i]};
        if (!name || strcmp(name, target->name) == 0)
            return KILN_DONE;
        known = kiln_format(arena, "%s%s%s", known, i ? ", " : "", target->name);
    }
    return kiln_fail(diagnostics, NULL, "--gpu-arch expected one of %s, found '%s'", known, name);
}

static const char *file_in(KilnArena *arena, const char *folder, const char *name, int access_mode)
{
    const char *path = folder ? kiln_format(arena, "%s/%s", folder, name) : NULL;
    return path && access(path, access_mode) == 0 ? path : NULL;
}

static const char *folder_on_path(KilnArena *arena, const char *program)
{
    for (const char *rest = getenv("PATH"); rest && *rest;) {
        int length = (int)strcspn(rest, ":");
        const char *folder = kiln_format(arena, "%.*s", length, rest);
        if (length && file_in(arena, folder, program, X_OK))
            return folder;
        rest += length + (rest[length] == ':');
    }
    return NULL;
}

static bool look_in(KilnArena *arena, const char *root, KilnCudaTarget *target)
{
    target->libdevice = file_in(arena, root, LIBDEVICE, R_OK);
    target->ptxas = file_in(arena, root, "bin/ptxas", X_OK);
    return target->libdevice;
}

KilnResult kiln_find_cuda_toolkit(KilnArena *arena, KilnCudaTarget *target, KilnDiagnostics *diagnostics)
{
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH"};
    for (int i = 0; i < KILN_COUNT_OF(variables); i++) {
        const char *root = getenv(variables[i]);
        if (root && *root)
            return look_in(arena, root, target)
                       ? KILN_DONE
                       : kiln_fail(diagnostics, NULL,
                                   "--target cuda needs the CUDA Toolkit, but %s is %s, which has no " LIBDEVICE,
                                   variables[i], root);
    }
    const char *programs = folder_on_path(arena, "ptxas");
    const char *const roots[] = {programs ? kiln_format(arena, "%s/..", programs) : NULL, "/usr/local/cuda",
                                 "/opt/cuda", "/usr/lib/cuda"};
    for (int i = 0; i < KILN_COUNT_OF(roots); i++) {
        if (!look_in(arena, roots[i], target))
            continue;
        /* Debian keeps the two apart. */
        target->ptxas = target->ptxas ? target->ptxas : file_in(arena, programs, "ptxas", X_OK);
        return KILN_DONE;
    }
    return kiln_fail(
        diagnostics, NULL,
        "--target cuda needs the CUDA Toolkit: install it, or set CUDA_HOME to the folder that holds " LIBDEVICE);
}
