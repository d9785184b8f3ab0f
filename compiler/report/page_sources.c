#include "compiler/report/page_sources.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "passes/kernel/label.h"

enum { LINES_AROUND = 4, LARGEST_FILE = 4 << 20 };

typedef struct KilnUserFile {
    const char *path;
    int index;
    KilnTable named; /* By line. */
} KilnUserFile;

static KilnUserFile *file_called(KilnUserFiles *files, const char *path, int length)
{
    KilnArena *arena = files->by_path.arena;
    void **slot = kiln_table_slot(&files->by_path, path, (size_t)length);
    if (!*slot) {
        KilnUserFile file = {kiln_format(arena, "%.*s", length, path), files->files.count, {.arena = arena}};
        *slot = KILN_COPY(arena, KilnUserFile, &file, 1);
        KILN_PUSH(arena, &files->files, *slot);
    }
    return *slot;
}

void kiln_json_user_line(KilnJson *json, KilnUserFiles *files, const KilnLocation *location)
{
    int line, length = location && location->origin ? kiln_split_origin(location->origin, &line) : 0;
    if (!length || line < 1)
        return;
    KilnUserFile *file = file_called(files, location->origin, length);
    *kiln_table_slot(&file->named, &line, sizeof line) = file;
    kiln_json_integer(json, "file", file->index);
    kiln_json_integer(json, "file_line", line);
}

static bool is_near_named_line(const KilnUserFile *file, int line)
{
    for (int near = line - LINES_AROUND; near <= line + LINES_AROUND; near++)
        if (kiln_table_find(&file->named, &near, sizeof near))
            return true;
    return false;
}

/* A graph may name any path, and its page may be passed on, so nothing but Python is quoted. */
static FILE *open_python(const char *path)
{
    char resolved[PATH_MAX];
    struct stat status;
    bool is_python = realpath(path, resolved) && fnmatch("*.py", resolved, 0) == 0 && stat(resolved, &status) == 0 &&
                     S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE;
    return is_python ? fopen(resolved, "re") : NULL;
}

static void json_lines(KilnJson *json, const KilnUserFile *file)
{
    FILE *stream = open_python(file->path);
    if (!stream)
        return;
    char *text = NULL;
    size_t room = 0;
    for (int line = 1; getline(&text, &room, stream) >= 0; line++) {
        text[strcspn(text, "\r\n")] = '\0';
        if (is_near_named_line(file, line))
            kiln_json_string(json, kiln_format(file->named.arena, "%d", line), text);
    }
    free(text);
    fclose(stream);
}

void kiln_json_user_files(KilnJson *json, const char *key, const KilnUserFiles *files)
{
    kiln_json_open(json, key, '[', KILN_SPREAD);
    KILN_EACH(file, files->files) {
        kiln_json_open(json, NULL, '{', KILN_ONE_LINE);
        kiln_json_string(json, "path", (*file)->path);
        kiln_json_open(json, "lines", '{', KILN_ONE_LINE);
        json_lines(json, *file);
        kiln_json_close(json, '}');
        kiln_json_close(json, '}');
    }
    kiln_json_close(json, ']');
}
