#include "compiler/report/dump.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/files.h"

#define TIMES_FILE "times.txt"
#define STAGE_FILES "[0-9][0-9]+([0-9])-*.@(kir|kernels|plan|ptx|mlir|ll|s)"

static const char *const extensions[KILN_STAGE_WORK + 1] = {
    [KILN_STAGE_GRAPH] = "kir", [KILN_STAGE_VIEWS] = "kir", [KILN_STAGE_KERNELS] = "kernels",
    [KILN_STAGE_PLAN] = "plan", [KILN_STAGE_PTX] = "ptx",   [KILN_STAGE_MLIR] = "mlir",
    [KILN_STAGE_LLVM] = "ll",   [KILN_STAGE_ASSEMBLY] = "s"};

typedef struct Dump {
    const char *folder;
    KilnArena *arena;
    KilnDiagnostics *diagnostics;
    int file_count;
} Dump;

static char *path_of(const Dump *dump, const char *name)
{
    return kiln_format(dump->arena, "%s/%s", dump->folder, name);
}

static void make_folders(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

/* Line by line, so that a compilation that fails leaves its times too. */
static KilnResult write_times(const Dump *dump, const char *mode, const char *text)
{
    const char *path = path_of(dump, TIMES_FILE);
    FILE *file = fopen(path, mode);
    bool written = file && fputs(text, file) >= 0;
    if (file && fclose(file) == 0 && written)
        return KILN_DONE;
    return kiln_fail(dump->diagnostics, NULL, "cannot write %s: %s", path, strerror(errno));
}

static KilnResult clear_folder(const Dump *dump)
{
    make_folders(path_of(dump, ""));
    DIR *folder = opendir(dump->folder);
    if (!folder)
        return kiln_fail(dump->diagnostics, NULL, "cannot dump into %s: %s", dump->folder, strerror(errno));
    /* The list of times marks a folder as a dump. In any other, files with such names are the user's. */
    bool held_dump = access(path_of(dump, TIMES_FILE), F_OK) == 0;
    for (const struct dirent *entry; held_dump && (entry = readdir(folder));)
        if (fnmatch(STAGE_FILES, entry->d_name, FNM_EXTMATCH) == 0)
            unlink(path_of(dump, entry->d_name));
    closedir(folder);
    return write_times(dump, "we", "");
}

static KilnResult write_stage(Dump *dump, const char *name, const KilnStage *stage)
{
    KilnStagedFile file;
    const char *numbered = kiln_format(dump->arena, "%03d-%s.%s", dump->file_count++, name, extensions[stage->kind]);
    KILN_TRY(kiln_stage_file(&file, path_of(dump, numbered), false, dump->diagnostics));
    kiln_print_stage(file.stream, stage);
    return kiln_commit_file(&file, dump->diagnostics);
}

static KilnResult observe(void *context, const KilnStage *stage)
{
    Dump *dump = context;
    const char *name = kiln_format(dump->arena, "%s%s%s", stage->label, *stage->label ? "-" : "", stage->name);
    if (stage->seconds > 0)
        KILN_TRY(write_times(dump, "ae",
                             kiln_format(dump->arena, "%10.3f ms  %s%s\n", stage->seconds * 1e3, name,
                                         stage->changed ? "" : " (no change)")));
    bool repeats_the_last = stage->kind <= KILN_STAGE_VIEWS && !stage->changed;
    return extensions[stage->kind] && !repeats_the_last ? write_stage(dump, name, stage) : KILN_DONE;
}

KilnResult kiln_dump_observer(KilnArena *arena, const char *folder, KilnObserver *observer,
                              KilnDiagnostics *diagnostics)
{
    Dump *dump = KILN_NEW(arena, Dump);
    *dump = (Dump){folder, arena, diagnostics, 0};
    *observer = (KilnObserver){.observe = observe, .context = dump, .sees = ~0U};
    return clear_folder(dump);
}
