#include "backends/emit/mlir.h"

#include <string.h>

enum { MAX_LANES = 64 };

static MlirStringRef text_of(const char *text)
{
    return mlirStringRefCreateFromCString(text);
}

MlirLocation kiln_mlir_line(MlirContext context, int line)
{
    return mlirLocationFileLineColGet(context, text_of("kernels"), (unsigned)line, 0);
}

KilnMlir kiln_mlir(MlirContext context)
{
    return (KilnMlir){.context = context,
                      .location = kiln_mlir_line(context, 1),
                      .pointer = mlirLLVMPointerTypeGet(context, 0),
                      .i64 = mlirIntegerTypeGet(context, 64)};
}

MlirOperation kiln_mlir_op(const KilnMlir *m, KilnMlirOp op)
{
    MlirOperationState state = mlirOperationStateGet(text_of(op.name), m->location);
    if (op.operand_count)
        mlirOperationStateAddOperands(&state, op.operand_count, op.operands);
    if (op.result_count)
        mlirOperationStateAddResults(&state, op.result_count, op.results);
    for (int i = 0; i < KILN_COUNT_OF(op.attributes) && op.attributes[i].name; i++) {
        MlirNamedAttribute named = {mlirIdentifierGet(m->context, text_of(op.attributes[i].name)),
                                    op.attributes[i].value};
        mlirOperationStateAddAttributes(&state, 1, &named);
    }
    for (int i = 0; i < op.region_count; i++) {
        MlirRegion region = mlirRegionCreate();
        if (op.regions[i].ptr)
            mlirRegionAppendOwnedBlock(region, op.regions[i]);
        mlirOperationStateAddOwnedRegions(&state, 1, &region);
    }
    MlirOperation operation = mlirOperationCreate(&state);
    mlirBlockAppendOwnedOperation(m->block, operation);
    return operation;
}

MlirValue kiln_mlir_with(const KilnMlir *m, const char *name, MlirType type, KilnMlirAttribute attribute, int count,
                         const MlirValue *operands)
{
    return mlirOperationGetResult(
        kiln_mlir_op(m, (KilnMlirOp){name, count, operands, 1, &type, .attributes = {attribute}}), 0);
}

MlirValue kiln_mlir_unary(const KilnMlir *m, const char *name, MlirType type, MlirValue x)
{
    return kiln_mlir_with(m, name, type, (KilnMlirAttribute){0}, 1, &x);
}

MlirValue kiln_mlir_binary(const KilnMlir *m, const char *name, MlirValue a, MlirValue b)
{
    return kiln_mlir_with(m, name, mlirValueGetType(a), (KilnMlirAttribute){0}, KILN_VALUES(a, b));
}

void kiln_mlir_set(MlirOperation operation, const char *name, MlirAttribute value)
{
    mlirOperationSetAttributeByName(operation, text_of(name), value);
}

MlirOperation kiln_mlir_global(const KilnMlir *m, const char *name, int64_t bytes, MlirLLVMLinkage linkage)
{
    MlirType type = mlirLLVMArrayTypeGet(kiln_mlir_type(m, KILN_U8, 1), (unsigned)bytes);
    return kiln_mlir_op(m, (KilnMlirOp){"llvm.mlir.global", .region_count = 1, .regions = &(MlirBlock){NULL},
                                        .attributes = {{"sym_name", kiln_mlir_string(m, name)},
                                                       {"global_type", mlirTypeAttrGet(type)},
                                                       {"linkage", mlirLLVMLinkageAttrGet(m->context, linkage)}}});
}

MlirValue kiln_mlir_address_of(const KilnMlir *m, const char *name, MlirType pointer)
{
    return kiln_mlir_with(m, "llvm.mlir.addressof", pointer,
                          (KilnMlirAttribute){"global_name", kiln_mlir_symbol(m, name)}, 0, NULL);
}

MlirValue kiln_mlir_function_value(const KilnMlir *m, const char *name, MlirType type)
{
    return kiln_mlir_with(m, "func.constant", type, (KilnMlirAttribute){"value", kiln_mlir_symbol(m, name)}, 0, NULL);
}

static MlirType vector_type(MlirType element, int lanes)
{
    return lanes == 1 ? element : mlirVectorTypeGet(1, &(int64_t){lanes}, element);
}

MlirType kiln_mlir_type(const KilnMlir *m, KilnElement element, int lanes)
{
    if (kiln_is_float(element))
        return vector_type(element == KILN_F32 ? mlirF32TypeGet(m->context) : mlirF64TypeGet(m->context), lanes);
    return vector_type(mlirIntegerTypeGet(m->context, (unsigned)kiln_elements[element].bits), lanes);
}

int kiln_mlir_lanes(MlirValue x)
{
    MlirType type = mlirValueGetType(x);
    return mlirTypeIsAVector(type) ? (int)mlirShapedTypeGetDimSize(type, 0) : 1;
}

MlirAttribute kiln_mlir_string(const KilnMlir *m, const char *text)
{
    return mlirStringAttrGet(m->context, text_of(text));
}

MlirAttribute kiln_mlir_symbol(const KilnMlir *m, const char *name)
{
    return mlirFlatSymbolRefAttrGet(m->context, text_of(name));
}

MlirAttribute kiln_mlir_parse(const KilnMlir *m, const char *text)
{
    return mlirAttributeParseGet(m->context, text_of(text));
}

MlirAttribute kiln_mlir_number(const KilnMlir *m, KilnElement element, int64_t value)
{
    int unused_bits = 64 - kiln_elements[element].bits;
    if (element == KILN_BOOL)
        return mlirBoolAttrGet(m->context, (int)(value & 1));
    return mlirIntegerAttrGet(kiln_mlir_type(m, element, 1), (int64_t)((uint64_t)value << unused_bits) >> unused_bits);
}

static MlirValue constant_of(const KilnMlir *m, MlirType type, MlirAttribute value)
{
    return kiln_mlir_with(m, "arith.constant", type, (KilnMlirAttribute){"value", value}, 0, NULL);
}

MlirValue kiln_mlir_constant(const KilnMlir *m, KilnElement element, int lanes, int64_t bits)
{
    MlirType type = kiln_mlir_type(m, element, lanes);
    double real = kiln_is_float(element) ? kiln_load_float(element, &bits) : 0;
    if (real != real) /* Only its bits keep a NaN's payload. */
        return kiln_mlir_unary(m, "arith.bitcast", type,
                               kiln_mlir_constant(m, element == KILN_F32 ? KILN_I32 : KILN_I64, lanes, bits));
    MlirAttribute value = kiln_is_float(element)
                              ? mlirFloatAttrDoubleGet(m->context, kiln_mlir_type(m, element, 1), real)
                              : kiln_mlir_number(m, element, bits);
    return constant_of(m, type, lanes == 1 ? value : mlirDenseElementsAttrSplatGet(type, value));
}

MlirValue kiln_mlir_float(const KilnMlir *m, KilnElement element, int lanes, double value)
{
    int64_t bits = 0;
    kiln_store_float(element, &bits, value);
    return kiln_mlir_constant(m, element, lanes, bits);
}

MlirValue kiln_mlir_i64(const KilnMlir *m, int64_t value)
{
    return constant_of(m, m->i64, mlirIntegerAttrGet(m->i64, value));
}

MlirValue kiln_mlir_steps(const KilnMlir *m, KilnElement element, int lanes)
{
    MlirAttribute steps[MAX_LANES];
    for (int i = 0; i < lanes; i++)
        steps[i] = kiln_mlir_number(m, element, i);
    MlirType type = kiln_mlir_type(m, element, lanes);
    return constant_of(m, type, mlirDenseElementsAttrGet(type, lanes, steps));
}

static MlirValue compare(const KilnMlir *m, const char *name, int predicate, MlirValue a, MlirValue b)
{
    return kiln_mlir_with(m, name, kiln_mlir_type(m, KILN_BOOL, kiln_mlir_lanes(a)),
                          (KilnMlirAttribute){"predicate", mlirIntegerAttrGet(m->i64, predicate)}, KILN_VALUES(a, b));
}

MlirValue kiln_mlir_test(const KilnMlir *m, KilnIntegerTest test, MlirValue a, MlirValue b)
{
    return compare(m, "arith.cmpi", (int)test, a, b);
}

MlirValue kiln_mlir_float_test(const KilnMlir *m, KilnFloatTest test, MlirValue a, MlirValue b)
{
    return compare(m, "arith.cmpf", (int)test, a, b);
}

MlirValue kiln_mlir_select(const KilnMlir *m, MlirValue condition, MlirValue a, MlirValue b)
{
    return kiln_mlir_with(m, "arith.select", mlirValueGetType(a), (KilnMlirAttribute){0}, KILN_VALUES(condition, a, b));
}

MlirValue kiln_mlir_resize(const KilnMlir *m, MlirValue x, KilnElement from, KilnElement to)
{
    int growth = kiln_elements[to].bits - kiln_elements[from].bits;
    const char *name = growth < 0 ? "arith.trunci" : kiln_is_signed(from) ? "arith.extsi" : "arith.extui";
    return growth ? kiln_mlir_unary(m, name, kiln_mlir_type(m, to, kiln_mlir_lanes(x)), x) : x;
}

MlirValue kiln_mlir_broadcast(const KilnMlir *m, MlirValue x, int lanes)
{
    return kiln_mlir_lanes(x) == lanes
               ? x
               : kiln_mlir_unary(m, "vector.broadcast", vector_type(mlirValueGetType(x), lanes), x);
}

MlirValue kiln_mlir_shuffle(const KilnMlir *m, MlirValue a, MlirValue b, int lanes, const int64_t *pattern)
{
    MlirType type = vector_type(mlirShapedTypeGetElementType(mlirValueGetType(a)), lanes);
    return kiln_mlir_with(m, "vector.shuffle", type,
                          (KilnMlirAttribute){"mask", mlirDenseI64ArrayGet(m->context, lanes, pattern)},
                          KILN_VALUES(a, b));
}

MlirValue kiln_mlir_extract(const KilnMlir *m, MlirValue x, int64_t lane)
{
    return kiln_mlir_with(m, "vector.extract", mlirShapedTypeGetElementType(mlirValueGetType(x)),
                          (KilnMlirAttribute){"static_position", mlirDenseI64ArrayGet(m->context, 1, &lane)}, 1, &x);
}

static MlirValue element_pointer(const KilnMlir *m, MlirType type, MlirType element, int32_t position, int count,
                                 const MlirValue *operands)
{
    KilnMlirOp op = {"llvm.getelementptr",
                     count,
                     operands,
                     1,
                     &type,
                     .attributes = {{"rawConstantIndices", mlirDenseI32ArrayGet(m->context, 1, &position)},
                                    {"elem_type", mlirTypeAttrGet(element)}}};
    return mlirOperationGetResult(kiln_mlir_op(m, op), 0);
}

MlirValue kiln_mlir_offset(const KilnMlir *m, MlirValue pointer, MlirType element, MlirValue offset)
{
    const int32_t from_operand = INT32_MIN;
    return element_pointer(m, vector_type(m->pointer, kiln_mlir_lanes(offset)), element, from_operand,
                           KILN_VALUES(pointer, offset));
}

MlirValue kiln_mlir_load(const KilnMlir *m, MlirType type, MlirValue pointer, int alignment)
{
    return kiln_mlir_with(m, "llvm.load", type, (KilnMlirAttribute){"alignment", mlirIntegerAttrGet(m->i64, alignment)},
                          1, &pointer);
}

void kiln_mlir_store(const KilnMlir *m, MlirValue value, MlirValue pointer, int alignment)
{
    kiln_mlir_op(m, (KilnMlirOp){"llvm.store", KILN_VALUES(value, pointer),
                                 .attributes = {{"alignment", mlirIntegerAttrGet(m->i64, alignment)}}});
}

MlirValue kiln_mlir_word(const KilnMlir *m, MlirValue pointer, int64_t word)
{
    return word ? element_pointer(m, m->pointer, m->i64, (int32_t)word, 1, &pointer) : pointer;
}

MlirValue kiln_mlir_load_word(const KilnMlir *m, MlirType type, MlirValue pointer, int64_t word)
{
    return kiln_mlir_load(m, type, kiln_mlir_word(m, pointer, word), sizeof(int64_t));
}

void kiln_mlir_store_word(const KilnMlir *m, MlirValue value, MlirValue pointer, int64_t word)
{
    kiln_mlir_store(m, value, kiln_mlir_word(m, pointer, word), sizeof(int64_t));
}

MlirBlock kiln_mlir_block(const KilnMlir *m, int count, const MlirValue *like)
{
    MlirBlock block = mlirBlockCreate(0, NULL, NULL);
    for (int i = 0; i < count; i++)
        mlirBlockAddArgument(block, mlirValueGetType(like[i]), m->location);
    return block;
}

KilnMlirNest kiln_mlir_open_for(KilnMlir *m, MlirValue begin, MlirValue end, int64_t step, int count,
                                const MlirValue *carried)
{
    KilnArena arena = {0};
    MlirValue *operands = KILN_ARRAY(&arena, MlirValue, 3 + count);
    MlirType *types = KILN_ARRAY(&arena, MlirType, count);
    MlirType counter = mlirValueGetType(begin);
    memcpy(operands, (MlirValue[]){begin, end, constant_of(m, counter, mlirIntegerAttrGet(counter, step))},
           3 * sizeof(MlirValue));
    for (int i = 0; i < count; i++) {
        operands[3 + i] = carried[i];
        types[i] = mlirValueGetType(carried[i]);
    }
    MlirBlock body = kiln_mlir_block(m, 1 + count, operands + 2);
    KilnMlirNest nest = {kiln_mlir_op(m, (KilnMlirOp){"scf.for", 3 + count, operands, count, types, .region_count = 1,
                                                      .regions = &body}),
                         m->block};
    kiln_arena_release(&arena);
    m->block = body;
    return nest;
}

static KilnMlirNest open_branches(KilnMlir *m, MlirValue condition, bool has_else, int count, const MlirType *types)
{
    const MlirBlock blocks[] = {kiln_mlir_block(m, 0, NULL),
                                has_else ? kiln_mlir_block(m, 0, NULL) : (MlirBlock){NULL}};
    KilnMlirNest nest = {
        kiln_mlir_op(m, (KilnMlirOp){"scf.if", 1, &condition, count, types, .region_count = 2, .regions = blocks}),
        m->block};
    m->block = blocks[0];
    return nest;
}

static void enter_else(KilnMlir *m, KilnMlirNest nest)
{
    m->block = mlirRegionGetFirstBlock(mlirOperationGetRegion(nest.op, 1));
}

KilnMlirNest kiln_mlir_open_if(KilnMlir *m, MlirValue condition, bool has_else)
{
    return open_branches(m, condition, has_else, 0, NULL);
}

void kiln_mlir_open_else(KilnMlir *m, KilnMlirNest nest)
{
    kiln_mlir_close(m, nest, 0, NULL);
    enter_else(m, nest);
}

void kiln_mlir_close(KilnMlir *m, KilnMlirNest nest, int count, const MlirValue *yielded)
{
    kiln_mlir_op(m, (KilnMlirOp){.name = "scf.yield", .operand_count = count, .operands = yielded});
    m->block = nest.outside;
}

KilnMlirNest kiln_mlir_open_choice(KilnMlir *m, MlirValue condition, MlirType type)
{
    return open_branches(m, condition, true, 1, &type);
}

void kiln_mlir_otherwise(KilnMlir *m, KilnMlirNest choice, MlirValue if_true)
{
    kiln_mlir_close(m, choice, 1, &if_true);
    enter_else(m, choice);
}

MlirValue kiln_mlir_close_choice(KilnMlir *m, KilnMlirNest choice, MlirValue if_false)
{
    kiln_mlir_close(m, choice, 1, &if_false);
    return mlirOperationGetResult(choice.op, 0);
}
