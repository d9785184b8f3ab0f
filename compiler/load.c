#include "compiler/load.h"

KilnResult kiln_load_library(const char *path, KilnLibrary **library, KilnDiagnostics *diagnostics)
{
    char message[1024] = "";
    KilnCallOptions options = {.struct_size = sizeof options, .message = message, .message_size = sizeof message};
    return kiln_library_open(path, library, &options) == KILN_OK ? KILN_DONE
                                                                 : kiln_fail(diagnostics, NULL, "%s", message);
}

KilnResult kiln_compile_and_load(KilnEntryPoint function, const KilnCompileOptions *options, KilnLibrary **library,
                                 KilnDiagnostics *diagnostics)
{
    KilnTemporaryFolder folder;
    KILN_TRY(kiln_make_temporary_folder(&folder, diagnostics));
    KilnCompileOptions compiling = *options;
    compiling.output = kiln_format(&function.module->arena, "%s/libgraph.so", folder.path);
    KilnResult result = kiln_compile_library((KilnEntryPoints){&function, 1, 1}, &compiling, diagnostics);
    if (result == KILN_DONE)
        result = kiln_load_library(compiling.output, library, diagnostics);
    kiln_remove_temporary_folder(&folder);
    return result;
}
