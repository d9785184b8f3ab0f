/* Functions, what they capture, and the addresses of buffers. */
#include <assert.h>
#include <mlir-c/Dialect/LLVM.h>
#include <string.h>

#include "backends/emit/emitter.h"

enum { STACK_ALIGNMENT = 64 };

void kiln_bind(KilnEmitter *e, const void *key, MlirValue value)
{
    *kiln_table_slot_of(&e->frame->bindings, key) = (void *)value.ptr;
}

static MlirValue capture_in(KilnEmitter *e, KilnFrame *frame, KilnCapture capture)
{
    KILN_PUSH(&e->arena, &frame->captures, capture);
    return mlirBlockAddArgument(frame->entry, mlirValueGetType(capture.outside), e->m.location);
}

MlirValue kiln_capture(KilnEmitter *e, KilnCapture capture)
{
    return capture_in(e, e->frame, capture);
}

static MlirValue bound_in(KilnEmitter *e, KilnFrame *frame, const void *key, bool distinct)
{
    assert(frame);
    void **slot = kiln_table_slot_of(&frame->bindings, key);
    if (!*slot)
        *slot = (void *)capture_in(e, frame, (KilnCapture){bound_in(e, frame->outer, key, distinct), distinct}).ptr;
    return (MlirValue){*slot};
}

MlirValue kiln_bound(KilnEmitter *e, const void *key)
{
    return bound_in(e, e->frame, key, false);
}

MlirValue kiln_at_offset(KilnEmitter *e, MlirValue base, KilnExpr bytes)
{
    return kiln_mlir_offset(&e->m, base, kiln_mlir_type(&e->m, KILN_U8, 1), kiln_emit_index(e, bytes));
}

MlirValue kiln_host_weights(KilnEmitter *e)
{
    return kiln_mlir_address_of(&e->m, KILN_WEIGHTS_SYMBOL, e->m.pointer);
}

MlirValue kiln_constant_bytes(KilnEmitter *e, const char *name, MlirStringRef bytes, int alignment)
{
    KilnMlir m = e->m;
    m.block = e->module;
    MlirOperation global = kiln_mlir_global(&m, name, (int64_t)bytes.length, MlirLLVMLinkagePrivate);
    kiln_mlir_set(global, "constant", mlirUnitAttrGet(m.context));
    kiln_mlir_set(global, "value", mlirStringAttrGet(m.context, bytes));
    kiln_mlir_set(global, "alignment", kiln_mlir_number(&m, KILN_I64, alignment));
    return kiln_mlir_address_of(&e->m, name, m.pointer);
}

MlirValue kiln_buffer_address(KilnEmitter *e, const KilnFlatBuffer *buffer)
{
    MlirValue own = {kiln_table_get(&e->frame->bindings, buffer)};
    if (own.ptr)
        return own;
    if (buffer->storage == KILN_IN_WEIGHTS)
        return kiln_at_offset(e, e->rules->weights(e), buffer->offset);
    if (buffer->pinned)
        return kiln_at_offset(e, kiln_bound(e, &e->workspace_key), buffer->offset);
    return bound_in(e, e->frame, buffer, !buffer->twin);
}

MlirValue kiln_stack_memory(KilnEmitter *e, int64_t bytes)
{
    KilnMlir m = e->m;
    m.block = e->frame->entry;
    MlirValue size = kiln_mlir_i64(&m, 1);
    MlirType type = mlirLLVMArrayTypeGet(kiln_mlir_type(&m, KILN_U8, 1), bytes ? (unsigned)bytes : 1);
    KilnMlirOp op = {
        "llvm.alloca",
        1,
        &size,
        1,
        &m.pointer,
        .attributes = {{"elem_type", mlirTypeAttrGet(type)},
                       {"alignment", kiln_mlir_number(&m, KILN_I64, bytes >= STACK_ALIGNMENT ? STACK_ALIGNMENT : 8)}}};
    /* LLVM keeps in registers only what is allocated at the head of a function. */
    const MlirOperation made[] = {kiln_mlir_op(&m, op), mlirOpResultGetOwner(size)};
    for (int i = 0; i < KILN_COUNT_OF(made); i++) {
        mlirOperationRemoveFromParent(made[i]);
        mlirBlockInsertOwnedOperationAfter(m.block, (MlirOperation){NULL}, made[i]);
    }
    return mlirOperationGetResult(made[0], 0);
}

void kiln_bind_locals(KilnEmitter *e, const KilnBlock *block)
{
    const KilnBufferList *locals = kiln_table_get(&e->locals, block);
    if (!locals)
        return;
    kiln_begin_leaf(e, 1);
    KILN_EACH(item, *locals) {
        const KilnFlatBuffer *buffer = *item;
        const void *pool = buffer->storage == KILN_IN_WORKSPACE ? &e->workspace_key : &e->worker_key;
        kiln_bind(e, buffer,
                  buffer->storage == KILN_IN_STACK ? kiln_stack_memory(e, kiln_buffer_bytes(buffer)->constant)
                                                   : kiln_at_offset(e, kiln_bound(e, pool), buffer->offset));
    }
    kiln_end_leaf(e);
}

void kiln_open_function(KilnEmitter *e, KilnFrame *frame, int parameter_count, const MlirType *parameters)
{
    *frame = (KilnFrame){e->frame, kiln_mlir_block(&e->m, 0, NULL), e->m.block, .bindings.arena = &e->arena};
    for (int i = 0; i < parameter_count; i++)
        mlirBlockAddArgument(frame->entry, parameters[i], e->m.location);
    e->frame = frame;
    e->m.block = frame->entry;
}

static MlirOperation declare(KilnEmitter *e, const char *name, MlirType type, MlirBlock body)
{
    KilnMlir m = e->m;
    m.block = e->module;
    KilnMlirOp op = {"func.func", .region_count = 1, .regions = &body,
                     .attributes = {{"sym_name", kiln_mlir_string(&m, name)},
                                    {"function_type", mlirTypeAttrGet(type)},
                                    {"sym_visibility", kiln_mlir_string(&m, body.ptr ? "public" : "private")}}};
    return kiln_mlir_op(&m, op);
}

MlirType kiln_function_type(KilnEmitter *e, bool returns_pointer)
{
    int count = (int)mlirBlockGetNumArguments(e->frame->entry);
    MlirType *types = KILN_ARRAY(&e->arena, MlirType, count);
    for (int i = 0; i < count; i++)
        types[i] = mlirValueGetType(mlirBlockGetArgument(e->frame->entry, i));
    return mlirFunctionTypeGet(e->m.context, count, types, returns_pointer, &e->m.pointer);
}

void kiln_leave_function(KilnEmitter *e, MlirOperation function)
{
    const KilnFrame *frame = e->frame;
    int count = (int)mlirBlockGetNumArguments(frame->entry), own = count - frame->captures.count;
    MlirAttribute *notes = KILN_ARRAY(&e->arena, MlirAttribute, count);
    MlirNamedAttribute noalias = {mlirIdentifierGet(e->m.context, mlirStringRefCreateFromCString("llvm.noalias")),
                                  mlirUnitAttrGet(e->m.context)};
    for (int i = 0; i < count; i++)
        notes[i] = mlirDictionaryAttrGet(e->m.context, i >= own && frame->captures.items[i - own].distinct, &noalias);
    if (frame->captures.count)
        kiln_mlir_set(function, "arg_attrs", mlirArrayAttrGet(e->m.context, count, notes));
    e->m.block = frame->resume;
    e->frame = frame->outer;
}

const char *kiln_close_function(KilnEmitter *e, const char *name, const MlirValue *result)
{
    kiln_mlir_op(&e->m, (KilnMlirOp){.name = "func.return", .operand_count = result != NULL, .operands = result});
    name = name ? name : kiln_format(&e->arena, KILN_LOCAL_PREFIX "piece%d", e->function_count++);
    kiln_leave_function(e, declare(e, name, kiln_function_type(e, result), e->frame->entry));
    return name;
}

static MlirOperation call(const KilnEmitter *e, const char *name, const MlirType *result, int count,
                          const MlirValue *arguments)
{
    return kiln_mlir_op(&e->m, (KilnMlirOp){"func.call", count, arguments, result != NULL, result,
                                            .attributes = {{"callee", kiln_mlir_symbol(&e->m, name)}}});
}

void kiln_call_closed(KilnEmitter *e, const KilnFrame *frame, const char *name, int count, const MlirValue *arguments,
                      const MlirValue *captures)
{
    MlirValue *all = KILN_ARRAY(&e->arena, MlirValue, count + frame->captures.count);
    for (int i = 0; i < count; i++)
        all[i] = arguments[i];
    for (int i = 0; i < frame->captures.count; i++)
        all[count + i] = captures ? captures[i] : frame->captures.items[i].outside;
    call(e, name, NULL, count + frame->captures.count, all);
}

void kiln_declare_external(KilnEmitter *e, const char *name, MlirType type)
{
    void **declared = kiln_table_slot(&e->declared, name, strlen(name));
    if (!*declared)
        *declared = declare(e, name, type, (MlirBlock){NULL}).ptr;
}

MlirValue kiln_call_external(KilnEmitter *e, const char *name, const MlirType *result, int count,
                             const MlirValue *arguments)
{
    MlirType *types = KILN_ARRAY(&e->arena, MlirType, count);
    for (int i = 0; i < count; i++)
        types[i] = mlirValueGetType(arguments[i]);
    kiln_declare_external(e, name, mlirFunctionTypeGet(e->m.context, count, types, result != NULL, result));
    MlirOperation operation = call(e, name, result, count, arguments);
    return result ? mlirOperationGetResult(operation, 0) : (MlirValue){NULL};
}
