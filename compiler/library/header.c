#include "compiler/library/header.h"

#include <string.h>

#include "backends/llvm/embedded.h"
#include "runtime/loader.h"

/* Within a comment, whatever could end it, begin another, form a trigraph or join lines is escaped. */
static void write_escaped(FILE *stream, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        bool is_special =
            *c < ' ' || *c > '~' || strchr("\\?\"", *c) || (*c == '*' && c[1] == '/') || (*c == '/' && c[1] == '*');
        fprintf(stream, is_special ? "\\x%02x" : "%c", *c);
    }
}

static void write_summary(FILE *stream, const KilnFunctionInfo *function, const KilnTensorInfo *tensor)
{
    fprintf(stream, " *   %-6s %s[", tensor->name, kiln_data_type_name(tensor->type));
    for (int axis = 0; axis < tensor->rank; axis++) {
        fprintf(stream, "%s%s", axis ? ", " : "", tensor->axes[axis].bounded ? "<=" : "");
        write_escaped(stream, tensor->axes[axis].text);
    }
    fputc(']', stream);
    if (tensor->source_name) {
        fputs(", \"", stream);
        write_escaped(stream, tensor->source_name);
        fputc('"', stream);
    }
    if (tensor->donor >= 0)
        fprintf(stream, ", may be the same pointer as %s", function->arguments[tensor->donor]->name);
    if (kiln_is_bounded(tensor))
        fprintf(stream, ", packed to the shape that %s_shape receives", tensor->name);
    fputc('\n', stream);
}

/* Narrow floats are their bit patterns, and a complex number is two of its parts. */
static const char *c_type(int type)
{
    static const char *const names[] = {
        [KILN_TYPE_BOOL] = "uint8_t",   [KILN_TYPE_I4] = "int8_t",    [KILN_TYPE_I8] = "int8_t",
        [KILN_TYPE_I16] = "int16_t",    [KILN_TYPE_I32] = "int32_t",  [KILN_TYPE_I64] = "int64_t",
        [KILN_TYPE_U4] = "uint8_t",     [KILN_TYPE_U8] = "uint8_t",   [KILN_TYPE_U16] = "uint16_t",
        [KILN_TYPE_U32] = "uint32_t",   [KILN_TYPE_U64] = "uint64_t", [KILN_TYPE_F8E4M3FN] = "uint8_t",
        [KILN_TYPE_F8E5M2] = "uint8_t", [KILN_TYPE_F16] = "uint16_t", [KILN_TYPE_BF16] = "uint16_t",
        [KILN_TYPE_F32] = "float",      [KILN_TYPE_F64] = "double",   [KILN_TYPE_C64] = "float",
        [KILN_TYPE_C128] = "double"};
    return names[type];
}

/* A size may be called `int` or `I`, so its parameter is numbered, as arguments and results are. */
static void begin_declaration(FILE *stream, const char *name, const KilnFunctionInfo *function, const char *separator)
{
    fprintf(stream, "int %s(%s", name, separator[0] == '\n' ? separator : "");
    for (int i = 0; i < function->size_count; i++)
        fprintf(stream, "int64_t size%d,%s", i, separator);
}

static void write_typed_call(FILE *stream, const char *name, const KilnFunctionInfo *function, int device)
{
    fputs("/* Runs the graph on dense, row-major arrays. Returns 0, or another KilnStatus. `options` may be NULL.\n",
          stream);
    if (device == KILN_DEVICE_CUDA)
        fputs(" * The arrays are in device memory. The work is queued on the options' stream, and may outlast the "
              "call.\n",
              stream);
    for (int i = 0; i < function->size_count; i++) {
        fprintf(stream, " *   size%-2d ", i);
        write_escaped(stream, function->size_names[i]);
        fputc('\n', stream);
    }
    for (int i = 0; i < function->argument_count; i++)
        write_summary(stream, function, function->arguments[i]);
    for (int i = 0; i < function->result_count; i++)
        write_summary(stream, function, function->results[i]);
    fputs(" */\n", stream);

    begin_declaration(stream, name, function, "\n    ");
    for (int i = 0; i < function->argument_count; i++)
        fprintf(stream, "const %s *%s,\n    ", c_type(function->arguments[i]->type), function->arguments[i]->name);
    for (int i = 0; i < function->result_count; i++)
        fprintf(stream, "%s *%s,\n    ", c_type(function->results[i]->type), function->results[i]->name);
    for (int i = 0; i < function->result_count; i++)
        if (kiln_is_bounded(function->results[i]))
            fprintf(stream, "int64_t %s_shape[%d],\n    ", function->results[i]->name, function->results[i]->rank);
    fputs("const KilnCallOptions *options);\n\n", stream);
}

static void write_queries(FILE *stream, const KilnFunctionInfo *function, const KilnExport *exports)
{
    fputs("/* The shape of result number `result`, at its bounds where the data decide it. */\n", stream);
    begin_declaration(stream, exports[KILN_EXPORT_RESULT_SHAPE].name, function, " ");
    fputs("int32_t result, int64_t *shape, const KilnCallOptions *options);\n\n"
          "/* The workspace that a call with the same sizes and options needs. */\n",
          stream);
    begin_declaration(stream, exports[KILN_EXPORT_WORKSPACE_BYTES].name, function, " ");
    fprintf(stream,
            "size_t *bytes, const KilnCallOptions *options);\n\n"
            "/* The same graph on descriptors: a tensor for each argument, and a slot for each result. */\n"
            "int %s(const KilnTensor *arguments, KilnResultSlot *results, const KilnCallOptions *options);\n\n",
            exports[KILN_EXPORT_DESCRIPTOR_CALL].name);
}

void kiln_write_header(FILE *stream, const KilnLibraryInfo *library, KilnExports exports)
{
    const char *first = kiln_exports_of(exports, 0)[KILN_EXPORT_TYPED_CALL].name;
    fprintf(stream,
            "/* The interface of the library %s, generated by %s for %s on %s.\n"
            " * Its own functions stand at the end. */\n"
            "#ifndef KILN_LIBRARY_%s_H\n#define KILN_LIBRARY_%s_H\n\n%s\n"
            "#if KILN_ABI_VERSION != %d\n#error \"another kiln header in this file has a different ABI version\"\n"
            "#endif\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
            library->name, library->compiler, library->cpus, library->triple, first, first, kiln_abi_header.begin,
            KILN_ABI_VERSION);
    for (int i = 0; i < library->function_count; i++) {
        write_typed_call(stream, kiln_exports_of(exports, i)[KILN_EXPORT_TYPED_CALL].name, library->functions[i],
                         library->device);
        write_queries(stream, library->functions[i], kiln_exports_of(exports, i));
    }
    fprintf(stream,
            "/* Names, types, shapes, workspace and target. Pass KILN_ABI_VERSION. */\n"
            "const KilnLibraryInfo *%s(int32_t abi_version);\n\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
            exports.items[0].name);
}
