/* Writes results to the .npz or .npy file that -o names. */
#ifndef KILN_TOOLS_SAVE_H
#define KILN_TOOLS_SAVE_H

#include "compiler/files.h"
#include "runtime/arrays/arrays.h"

/* Before the work, so that a long run does not end at a folder that is missing. */
KilnResult stage_arrays(KilnStagedFile *file, const char *path, int count, KilnDiagnostics *diagnostics);
/* Of a dense tensor in host memory. */
KilnArray array_of_tensor(const char *name, const KilnTensor *tensor);
/* Commits the file. An .npy file takes the first array. */
KilnResult save_arrays(KilnStagedFile *file, int count, const KilnArray *arrays, KilnDiagnostics *diagnostics);

#endif
