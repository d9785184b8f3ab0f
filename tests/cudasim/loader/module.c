/* The top level of a module is read first, skipping bodies, since a kernel may call a function that comes after it. */
#include "loader/module.h"

#include "loader/body.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONSTANT_MEMORY_BYTES = 64 << 10 };
static const double NEWEST_VERSION = 9.0; /* That of CUDA 13.0. */

typedef struct Loader {
    Reader reader;
    Decoder decoder;
    Module *module;
    const void *owner;
    CUresult refusal;
    uint64_t constant_bytes;
    LIST(const Token *) entries;
} Loader;

static void read_header(Loader *loader)
{
    Reader *reader = &loader->reader;
    expect(reader, ".version");
    double version = f64_of(read_literal(reader, &type_f64));
    if (version > NEWEST_VERSION) {
        loader->refusal = CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
        refuse(reader, "version %.1f is newer than the driver", version);
    }
    expect(reader, ".target");
    const Name *target = expect_word(reader);
    if (strncmp(target->text, "sm_", 3) != 0 || strtoull(target->text + 3, NULL, 10) > settings.architecture)
        refuse(reader, "the target is %s, but the device is sm_%" PRIu64, target->text, settings.architecture);
    if (accept(reader, ","))
        expect(reader, "debug");
    expect(reader, ".address_size");
    expect(reader, "64");
}

static uint64_t read_initial_value(Reader *reader, const Type *type)
{
    if (reader->token->kind != TOKEN_WORD)
        return read_literal(reader, type);
    bool is_generic = accept(reader, "generic");
    if (is_generic)
        expect(reader, "(");
    const Symbol *symbol = find_symbol(reader, reader->token->name);
    if (!symbol || symbol->space < SPACE_GLOBAL)
        refuse_token(reader, "a global or constant variable");
    reader->token++;
    if (is_generic)
        expect(reader, ")");
    return symbol->variable.address + read_offset(reader);
}

static void read_initialiser(Reader *reader, const Type *type, Region *region)
{
    size_t size = type->bits / 8, offset = 0;
    bool is_list = accept(reader, "{");
    do {
        uint64_t value = read_initial_value(reader, type);
        if (size > sizeof value || offset + size > region->size)
            refuse(reader, "the initialiser does not fit its variable");
        memcpy(region->bytes + offset, &value, size);
        offset += size;
    } while (is_list && accept(reader, ","));
    if (is_list)
        expect(reader, "}");
}

static void read_variable(Loader *loader, Space space, bool is_external)
{
    Reader *reader = &loader->reader;
    Symbol *symbol = declare(reader, read_declaration(reader));
    symbol->space = space;
    symbol->variable.is_dynamic = is_external;
    if (is_external && space != SPACE_SHARED)
        refuse(reader, "the variable %s is not defined", symbol->name->text);
    if (space == SPACE_CONSTANT && (loader->constant_bytes += symbol->variable.size) > CONSTANT_MEMORY_BYTES)
        refuse(reader, "the module needs more than %d bytes of constant memory", CONSTANT_MEMORY_BYTES);
    if (space != SPACE_SHARED) {
        Region *region = create_region(space, symbol->variable.size, symbol->alignment, loader->owner);
        if (!region) {
            loader->refusal = CUDA_ERROR_OUT_OF_MEMORY;
            refuse(reader, "the device has no room for %s", symbol->name->text);
        }
        APPEND(loader->module->variables, region);
        region->is_variable = true;
        symbol->variable.address = region->address;
        memset(region->bytes, 0, region->size);
        if (accept(reader, "="))
            read_initialiser(reader, symbol->type, region);
    }
    expect(reader, ";");
}

static void skip_function(Loader *loader, bool is_entry)
{
    Reader *reader = &loader->reader;
    const Token *start = reader->token;
    if (!is_entry && is_next(reader, "("))
        reader->token = end_of_brackets(reader, start);
    Name *name = expect_word(reader);
    Symbol *symbol = name->symbol ? name->symbol : declare(reader, (Symbol){SYMBOL_FUNCTION, .name = name});
    while (!is_next(reader, "{")) {
        if (accept(reader, ";"))
            return;
        if (reader->token->kind == TOKEN_END)
            refuse_token(reader, "a body");
        if (!skip_annotation(reader))
            reader->token++;
    }
    if (symbol->definition || symbol->kind != SYMBOL_FUNCTION)
        refuse(reader, "%s is defined twice", name->text);
    symbol->definition = start;
    if (is_entry)
        APPEND(loader->entries, start);
    reader->token = end_of_brackets(reader, reader->token);
}

static void read_top_level(Loader *loader)
{
    Reader *reader = &loader->reader;
    if (skip_annotation(reader))
        return;
    bool is_external = accept(reader, ".extern");
    if (!is_external && !accept(reader, ".visible"))
        accept(reader, ".weak");
    if (accept(reader, ".entry"))
        skip_function(loader, true);
    else if (accept(reader, ".func"))
        skip_function(loader, false);
    else if (accept(reader, ".global"))
        read_variable(loader, SPACE_GLOBAL, is_external);
    else if (accept(reader, ".const"))
        read_variable(loader, SPACE_CONSTANT, is_external);
    else if (accept(reader, ".shared"))
        read_variable(loader, SPACE_SHARED, is_external);
    else
        refuse_token(reader, "a kernel, a function or a variable");
}

static void read_extents(Reader *reader, uint32_t extents[3])
{
    for (int axis = 0; axis < 3; axis++)
        extents[axis] = !axis || accept(reader, ",") ? (uint32_t)expect_integer(reader) : 1;
}

static void read_kernel_head(Decoder *decoder)
{
    Reader *reader = decoder->reader;
    Kernel *kernel = decoder->kernel;
    for (bool has_list = accept(reader, "("); has_list && !accept(reader, ")");) {
        if (kernel->variables[SPACE_PARAMETER].count)
            expect(reader, ",");
        expect(reader, ".param");
        Symbol *parameter = declare(reader, read_declaration(reader));
        parameter->space = SPACE_PARAMETER;
        place_variable(decoder, parameter);
    }
    for (uint32_t extents[3];;) {
        if (accept(reader, ".reqntid")) {
            read_extents(reader, kernel->required_threads);
        } else if (accept(reader, ".maxntid")) {
            read_extents(reader, extents);
            kernel->max_threads = extents[0] * extents[1] * extents[2];
        } else if (accept(reader, ".minnctapersm") || accept(reader, ".maxnreg")) {
            expect_integer(reader);
        } else if (!skip_annotation(reader)) {
            return;
        }
    }
}

static void read_kernel(Loader *loader, const Token *start)
{
    Reader *reader = &loader->reader;
    Decoder *decoder = &loader->decoder;
    Kernel *kernel = allocate(sizeof *kernel);
    APPEND(loader->module->kernels, kernel);
    kernel->name = duplicate(start->name->text, strlen(start->name->text) + 1);
    kernel->smallest_access = 16;
    free(decoder->values.items);
    *decoder = (Decoder){reader, kernel, .start = start};
    APPEND(decoder->values, (ValueInfo){0});
    decoder->carry = new_register(decoder, 32);
    decoder->stretch = new_stretch(decoder);

    const Symbol *newest = reader->newest;
    reader->token = start + 1;
    reader->depth = 1;
    read_kernel_head(decoder);
    read_body(decoder);
    forget_symbols_after(reader, newest);
    order_stretches(kernel);
    allocate_registers(decoder);
}

static bool read_module(Loader *loader)
{
    if (setjmp(loader->reader.on_error))
        return false;
    read_header(loader);
    while (loader->reader.token->kind != TOKEN_END)
        read_top_level(loader);
    for (size_t index = 0; index < loader->entries.count; index++)
        read_kernel(loader, loader->entries.items[index]);
    return true;
}

CUresult load_module(Module *module, const char *text, const void *owner, char *error, size_t error_size)
{
    Loader *loader = allocate(sizeof *loader);
    loader->module = module;
    loader->owner = owner;
    loader->refusal = CUDA_ERROR_INVALID_PTX;
    read_tokens(&loader->reader, text);
    CUresult result = read_module(loader) ? CUDA_SUCCESS : loader->refusal;
    if (result) {
        snprintf(error, error_size, "%s", loader->reader.error);
        unload_module(module);
    }
    free_reader(&loader->reader);
    free(loader->decoder.values.items);
    free(loader->entries.items);
    free(loader);
    return result;
}

static void free_kernel(Kernel *kernel)
{
    for (Space space = 0; space < SPACE_GLOBAL; space++)
        free(kernel->variables[space].items);
    free(kernel->name);
    free(kernel->steps.items);
    free(kernel->stretches.items);
    free(kernel->targets.items);
    free(kernel->constants);
    free(kernel);
}

void unload_module(Module *module)
{
    for (size_t index = 0; index < module->kernels.count; index++)
        free_kernel(module->kernels.items[index]);
    for (size_t index = 0; index < module->variables.count; index++)
        destroy_region(module->variables.items[index]);
    free(module->kernels.items);
    free(module->variables.items);
    *module = (Module){0};
}
