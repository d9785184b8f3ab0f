/* The lines of the user's own files that a graph's locations name. */
#ifndef KILN_COMPILER_REPORT_PAGE_SOURCES_H
#define KILN_COMPILER_REPORT_PAGE_SOURCES_H

#include "compiler/report/json.h"
#include "ir/diagnostics.h"
#include "ir/table.h"

/* `KilnUserFiles files = {.by_path.arena = arena}` is empty. */
typedef struct KilnUserFiles {
    KilnTable by_path;
    KILN_LIST(struct KilnUserFile *) files;
} KilnUserFiles;

/* Adds `file`, an index into the files, and `file_line` to an open object, where the location names such a line. */
void kiln_json_user_line(KilnJson *json, KilnUserFiles *files, const KilnLocation *location);
/* A list of the files. Those that are Python and can be read come with the text around each line that was named. */
void kiln_json_user_files(KilnJson *json, const char *key, const KilnUserFiles *files);

#endif
