#include "tools/kiln/calling/save.h"

#include "tools/kiln/options.h"

KilnResult stage_arrays(KilnStagedFile *file, const char *path, int count, KilnDiagnostics *diagnostics)
{
    if (has_suffix(path, ".npy") && count != 1)
        return kiln_fail(diagnostics, NULL, "%s holds one array, but there are %d results; name an .npz file", path,
                         count);
    return kiln_stage_file(file, path, false, diagnostics);
}

KilnArray array_of_tensor(const char *name, const KilnTensor *tensor)
{
    KilnArray array = {.name = name, .dtype = kiln_dtype_of(tensor->type), .rank = tensor->rank, .data = tensor->data};
    for (int axis = 0; axis < tensor->rank; axis++)
        array.shape[axis] = tensor->shape[axis];
    return array;
}

KilnResult save_arrays(KilnStagedFile *file, int count, const KilnArray *arrays, KilnDiagnostics *diagnostics)
{
    KilnArrayError error;
    if (has_suffix(file->path, ".npy"))
        kiln_write_npy(file->stream, arrays);
    else if (!kiln_write_npz(file->stream, (size_t)count, arrays, &error))
        return kiln_fail(diagnostics, NULL, "%s: %s", file->path, error.text);
    return kiln_commit_file(file, diagnostics);
}
