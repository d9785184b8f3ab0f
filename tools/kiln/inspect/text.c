/* `kiln inspect`, for people. */
#include <string.h>

#include "compiler/report/printable.h"
#include "tools/kiln/describe.h"
#include "tools/kiln/inspect/inspection.h"

enum { NUMBER, LABEL, RUNS, OPERATIONS, READ, WRITTEN, LANES, THREADING, COLUMN_COUNT };
enum { WIDEST_COLUMN = 48 }; /* A longer cell pushes only its own row out of line. */

typedef struct Row {
    const char *cells[COLUMN_COUNT];
} Row;

static void print_names(KilnArena *arena, const char *heading, KilnNames names)
{
    KILN_EACH(name, names)
        printf("%s%s", name == names.items ? heading : ", ", kiln_printable(arena, *name));
    if (names.count)
        putchar('\n');
}

static void print_library(KilnArena *arena, const KilnLibraryFile *file)
{
    const KilnLibraryInfo *library = file->info;
    printf("library %s\n", kiln_printable(arena, library->name));
    printf("  compiler   %s\n", library->compiler);
    printf("  target     %s, %s, %s\n", describe_device(library), library->triple, library->cpu);
    if (file->gpu_arch)
        printf("  gpu        %s or later\n", file->gpu_arch);
    if (strchr(library->cpus, ','))
        printf("  cpus       %s, of which a call takes the first that it can run\n", library->cpus);
    print_names(arena, "  needs      ", file->needs);
    print_names(arena, "  routines   ", file->routines);
    if (file->calls_on_host)
        puts("  note       Its LAPACK calls, FFTs and custom calls run on the host. Each waits for the GPU,\n"
             "             and copies its operands out and its results back.");
}

static void print_function(KilnArena *arena, const KilnLibraryInfo *library, const KilnFunctionInfo *function)
{
    printf("\nfunction %s\n", kiln_printable(arena, function->name));
    for (int i = 0; i < function->size_count; i++)
        printf("  size       %s\n", function->size_names[i]);
    for (int i = 0; i < function->argument_count; i++)
        printf("  argument   %s%s\n", describe_tensor(arena, function->arguments[i]),
               function->arguments[i]->strided ? ", with any strides" : "");
    for (int i = 0; i < function->result_count; i++) {
        const KilnTensorInfo *result = function->results[i];
        printf("  result     %s", describe_tensor(arena, result));
        if (describe_donor(function, result))
            printf(", may overwrite %s", describe_donor(function, result));
        if (describe_view_base(function, result))
            printf(", can be a view of %s", describe_view_base(function, result));
        putchar('\n');
    }
    printf("  workspace  %s bytes", function->shared_workspace.text);
    if (function->per_thread_workspace.size)
        printf(", and %s for each thread", function->per_thread_workspace.text);
    if (library->device == KILN_DEVICE_CPU)
        printf("\n  threads    %s\n", function->uses_threads ? "all that it is given" : "the caller's alone");
    else
        puts(", on the device");
}

/* Three digits are enough to compare by: 12345 is "12.3k". */
static const char *abbreviated(KilnArena *arena, KilnAxisInfo amount, const char *unit)
{
    if (!amount.text)
        return "?";
    if (amount.size < 1000)
        return kiln_format(arena, "%s%s%s", amount.text, *unit ? " " : "", unit);
    double value = (double)amount.size / 1000;
    const char *prefix = "kMGTPE";
    for (; value >= 999.5; prefix++)
        value /= 1000;
    return kiln_format(arena, "%.3g%s%c%s", value, *unit ? " " : "", *prefix, unit);
}

static Row row_of(KilnArena *arena, const KilnKernelSummary *kernel)
{
    const char *label = kiln_format(arena, "%*s%s", 2 * kernel->depth, "", kiln_printable(arena, kernel->label));
    if (kernel->steps.text)
        label = kiln_format(arena, "%s, %s times", label, kernel->steps.text);
    Row row = {{kiln_format(arena, "%d", kernel->number), label, abbreviated(arena, kernel->runs, ""), "", "", "", "",
                kiln_threading_text(arena, kernel)}};
    if (kernel->kind > KILN_KERNEL_LIBRARY)
        return row;
    row.cells[OPERATIONS] = abbreviated(arena, kernel->operations, "");
    row.cells[READ] = abbreviated(arena, kernel->bytes_read, "B");
    row.cells[WRITTEN] = abbreviated(arena, kernel->bytes_written, "B");
    if (kernel->kind == KILN_KERNEL_FUSED)
        row.cells[LANES] = kiln_format(arena, "%d", kernel->lanes);
    return row;
}

static void print_kernels(KilnArena *arena, const InspectedUnit *unit, bool names_cpu)
{
    printf("\nkernels of %s%s%s, in one call:\n", kiln_printable(arena, unit->function), names_cpu ? " for " : "",
           names_cpu ? unit->cpu : "");
    KILN_LIST(Row) rows = {0};
    KILN_PUSH(arena, &rows, (Row){{"#", "kernel", "runs", "operations", "read", "written", "lanes", "threading"}});
    KILN_EACH(kernel, unit->kernels)
        KILN_PUSH(arena, &rows, row_of(arena, kernel));
    int widths[THREADING] = {0};
    KILN_EACH(row, rows) {
        for (int column = 0; column < THREADING; column++) {
            int width = (int)strlen(row->cells[column]);
            widths[column] = width > widths[column] && width <= WIDEST_COLUMN ? width : widths[column];
        }
    }
    KILN_EACH(row, rows) {
        for (int column = 0; column < THREADING; column++)
            printf("  %*s", column == LABEL ? -widths[column] : widths[column], row->cells[column]);
        printf("  %s\n", row->cells[THREADING]);
    }
}

void print_inspection(const Inspection *inspection, KilnArena *arena)
{
    const KilnLibraryInfo *library = inspection->file.info;
    print_library(arena, &inspection->file);
    for (int i = 0; i < library->function_count; i++)
        print_function(arena, library, library->functions[i]);
    KILN_EACH(unit, inspection->units)
        if (unit->kernels.count)
            print_kernels(arena, unit, strchr(library->cpus, ','));
    if (!inspection->explanation)
        return;
    for (char *rest = kiln_format(arena, "\n%s", inspection->explanation), *line; (line = strsep(&rest, "\n")) && rest;)
        puts(kiln_printable(arena, line));
}
