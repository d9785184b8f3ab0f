/* Outputs that appear whole or not at all, and temporary folders. kiln_remove_temporary_files covers both. */
#ifndef KILN_COMPILER_FILES_H
#define KILN_COMPILER_FILES_H

#include <limits.h>
#include <stdbool.h>

#include "ir/diagnostics.h"

/* Must not move between staging and its commit or discard. A zeroed one may be discarded. */
typedef struct KilnStagedFile {
    FILE *stream;
    const char *path;
    char destination[PATH_MAX]; /* With links resolved. */
    char temporary[PATH_MAX];   /* Empty where the destination is written directly. */
} KilnStagedFile;

/* Opens a temporary beside `path`. "-" is standard output. That, a device, a pipe and an open descriptor such as
 * /dev/fd/3 are written directly. */
KilnResult kiln_stage_file(KilnStagedFile *file, const char *path, bool executable, KilnDiagnostics *diagnostics);
/* Closes the stream and reports any failed write. Finish all of a group of files before committing the first. */
KilnResult kiln_finish_file(KilnStagedFile *file, KilnDiagnostics *diagnostics);
/* Finishes the file if need be, and moves it into place. A failure discards it. */
KilnResult kiln_commit_file(KilnStagedFile *file, KilnDiagnostics *diagnostics);
/* Does nothing after a commit. */
void kiln_discard_file(KilnStagedFile *file);
/* Stages, writes and commits. */
KilnResult kiln_write_file(const char *path, const void *bytes, size_t size, KilnDiagnostics *diagnostics);

/* Must not move between making and removal. A zeroed one may be removed. */
typedef struct KilnTemporaryFolder {
    char path[PATH_MAX];
} KilnTemporaryFolder;

/* Under TMPDIR, or /tmp. It may hold files, but no further folders. */
KilnResult kiln_make_temporary_folder(KilnTemporaryFolder *folder, KilnDiagnostics *diagnostics);
void kiln_remove_temporary_folder(KilnTemporaryFolder *folder);

/* Deletes every staged file and temporary folder. Safe in a signal handler. */
void kiln_remove_temporary_files(void);

#endif
