#include "compiler/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TEMPORARIES = 256, MAX_NAME_ATTEMPTS = 1000 };

/* Global, because a signal handler has no other way to find them. */
static _Atomic(const char *) temporaries[MAX_TEMPORARIES];

static void exchange_temporary(const char *old, const char *new)
{
    for (int i = 0; i < MAX_TEMPORARIES; i++) {
        const char *expected = old;
        if (atomic_compare_exchange_strong(&temporaries[i], &expected, new))
            return;
    }
}

/* By system calls alone: opendir allocates, which a signal handler must not. */
static void remove_file_or_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) {
        unlink(path);
        return;
    }
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            unlinkat(folder, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    close(folder);
    rmdir(path);
}

static void remove_temporary(char *path)
{
    if (!path[0])
        return;
    remove_file_or_folder(path);
    exchange_temporary(path, NULL);
    path[0] = '\0';
}

void kiln_remove_temporary_files(void)
{
    /* Latest first, since a staged file may lie in a temporary folder. */
    for (int i = MAX_TEMPORARIES - 1; i >= 0; i--) {
        const char *path = atomic_load(&temporaries[i]);
        if (path)
            remove_file_or_folder(path);
    }
}

static KilnResult fail_to_write(KilnStagedFile *file, KilnDiagnostics *diagnostics)
{
    int error = errno ? errno : EIO;
    kiln_discard_file(file);
    kiln_fail(diagnostics, NULL, "cannot write %s: %s", file->path, strerror(error));
    return KILN_FAILED;
}

static FILE *create_beside_destination(KilnStagedFile *file, mode_t mode)
{
    const char *slash = strrchr(file->destination, '/');
    int folder_length = slash ? (int)(slash + 1 - file->destination) : 0;
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        char name[PATH_MAX];
        if (snprintf(name, sizeof name, "%.*s.kiln-%d-%d.tmp", folder_length, file->destination, (int)getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return NULL;
        }
        int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0) {
            memcpy(file->temporary, name, sizeof name);
            exchange_temporary(NULL, file->temporary);
            return fdopen(descriptor, "w");
        }
        if (errno != EEXIST)
            break;
    }
    return NULL;
}

/* The descriptor that a path such as /dev/stdout stands for, or -1. */
static int descriptor_named(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        if (strncmp(path, folders[i], strlen(folders[i])) != 0)
            continue;
        const char *digits = path + strlen(folders[i]);
        char *end;
        unsigned long number = strtoul(digits, &end, 10);
        return end > digits && !*end && number <= INT_MAX ? (int)number : -1;
    }
    return -1;
}

/* Opening its path again would lose its place in a file, and replacing that file would lose all that went before. */
static FILE *share_descriptor(int descriptor)
{
    if (descriptor == STDOUT_FILENO)
        return stdout;
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *stream = copy < 0 ? NULL : fdopen(copy, "w");
    if (copy >= 0 && !stream)
        close(copy);
    return stream;
}

KilnResult kiln_stage_file(KilnStagedFile *file, const char *path, bool executable, KilnDiagnostics *diagnostics)
{
    *file = (KilnStagedFile){.path = path};
    struct stat status;
    int descriptor = descriptor_named(path);
    if (descriptor >= 0) {
        file->stream = share_descriptor(descriptor);
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        file->stream = fopen(path, "we");
    } else if (realpath(path, file->destination) || snprintf(file->destination, PATH_MAX, "%s", path) < PATH_MAX) {
        file->stream = create_beside_destination(file, executable ? 0777 : 0666);
    }
    return file->stream ? KILN_DONE : fail_to_write(file, diagnostics);
}

static bool close_stream(KilnStagedFile *file)
{
    FILE *stream = file->stream;
    file->stream = NULL;
    if (!stream)
        return true;
    bool written = fflush(stream) == 0 && !ferror(stream);
    return (stream == stdout || fclose(stream) == 0) && written;
}

KilnResult kiln_finish_file(KilnStagedFile *file, KilnDiagnostics *diagnostics)
{
    return close_stream(file) ? KILN_DONE : fail_to_write(file, diagnostics);
}

KilnResult kiln_commit_file(KilnStagedFile *file, KilnDiagnostics *diagnostics)
{
    KILN_TRY(kiln_finish_file(file, diagnostics));
    if (!file->temporary[0])
        return KILN_DONE;
    if (rename(file->temporary, file->destination) != 0)
        return fail_to_write(file, diagnostics);
    exchange_temporary(file->temporary, NULL);
    file->temporary[0] = '\0';
    return KILN_DONE;
}

void kiln_discard_file(KilnStagedFile *file)
{
    close_stream(file);
    remove_temporary(file->temporary);
}

KilnResult kiln_write_file(const char *path, const void *bytes, size_t size, KilnDiagnostics *diagnostics)
{
    KilnStagedFile file;
    KILN_TRY(kiln_stage_file(&file, path, false, diagnostics));
    fwrite(bytes, 1, size, file.stream);
    return kiln_commit_file(&file, diagnostics);
}

KilnResult kiln_make_temporary_folder(KilnTemporaryFolder *folder, KilnDiagnostics *diagnostics)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !parent[0])
        parent = "/tmp";
    snprintf(folder->path, sizeof folder->path, "%s/kiln-XXXXXX", parent);
    if (!mkdtemp(folder->path)) {
        folder->path[0] = '\0';
        return kiln_fail(diagnostics, NULL, "cannot make a temporary folder in %s: %s", parent, strerror(errno));
    }
    exchange_temporary(NULL, folder->path);
    return KILN_DONE;
}

void kiln_remove_temporary_folder(KilnTemporaryFolder *folder)
{
    remove_temporary(folder->path);
}
