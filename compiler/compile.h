/* The compiler as a library: modules in, files out. */
#ifndef KILN_COMPILER_COMPILE_H
#define KILN_COMPILER_COMPILE_H

#include "compiler/entry_points.h"
#include "compiler/files.h"
#include "runtime/abi.h"

typedef enum KilnEmit {
    KILN_EMIT_LIBRARY,
    KILN_EMIT_IR,
    KILN_EMIT_MLIR,
    KILN_EMIT_LLVM,
    KILN_EMIT_ASM,
    KILN_EMIT_PTX,
    KILN_EMIT_DOT,
    KILN_EMIT_HTML
} KilnEmit;

/* What `disabled_passes` may name beside the graph passes and the optional kernel stages. */
#define KILN_VIEWS_STAGE "views"
#define KILN_PTXAS_STAGE "ptxas"

typedef struct KilnCompileOptions {
    const char *output; /* For text, "-" is standard output. NULL writes nothing. */
    const char *name;   /* NULL is the output's stem without `lib`. */
    KilnEmit emit;
    KilnDevice device;
    const char *cpu, *triple; /* NULL is this machine's. `cpu` may list several, with commas. */
    const char *gpu_arch;     /* Such as sm_80. NULL is the default. */
    const char *dump_folder;
    int disabled_count, link_count, strided_count;
    const char *const *disabled_passes, *const *link_files;
    const char *const *strided_arguments; /* Read where they lie, whatever their strides. */
    const struct KilnObserver *observer;  /* May be NULL. */
} KilnCompileOptions;

/* Where compiling writes the header, or NULL. */
const char *kiln_header_path(KilnArena *arena, const KilnCompileOptions *options);
/* Checks the names of passes, processors, triple and output, as compiling does too. It touches no file. */
KilnResult kiln_check_compile_options(const KilnCompileOptions *options, int function_count,
                                      KilnDiagnostics *diagnostics);
/* Optimises the modules in place. A failure leaves no partial output, and older files as they were. */
KilnResult kiln_compile_library(KilnEntryPoints functions, const KilnCompileOptions *options,
                                KilnDiagnostics *diagnostics);
/* The same for one function, which is called `main`. */
KilnResult kiln_compile(KilnModule *module, const KilnCompileOptions *options, KilnDiagnostics *diagnostics);

#endif
