/* Short forms for building operations through the MLIR C API. */
#ifndef KILN_BACKENDS_EMIT_MLIR_H
#define KILN_BACKENDS_EMIT_MLIR_H

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <mlir-c/IR.h>

#include "ir/type.h"

typedef struct KilnMlir {
    MlirContext context;
    MlirLocation location;
    MlirBlock block; /* Operations are appended here. */
    MlirType pointer, i64;
} KilnMlir;

typedef struct KilnMlirAttribute {
    const char *name;
    MlirAttribute value;
} KilnMlirAttribute;

typedef struct KilnMlirOp {
    const char *name;
    int operand_count;
    const MlirValue *operands;
    int result_count;
    const MlirType *results;
    KilnMlirAttribute attributes[4]; /* Up to the first without a name. */
    int region_count;
    const MlirBlock *regions; /* The one block of each region, or a null block for an empty region. */
} KilnMlirOp;

/* Stands for a count and an array of values. */
#define KILN_VALUES(...) KILN_COUNT_OF(((const MlirValue[]){__VA_ARGS__})), ((const MlirValue[]){__VA_ARGS__})

/* Operations stand at the line after the number of their kernel, which is how machine code leads back to it. */
MlirLocation kiln_mlir_line(MlirContext context, int line);
KilnMlir kiln_mlir(MlirContext context);
MlirOperation kiln_mlir_op(const KilnMlir *m, KilnMlirOp op);
/* An operation with one result and at most one attribute. */
MlirValue kiln_mlir_with(const KilnMlir *m, const char *name, MlirType type, KilnMlirAttribute attribute, int count,
                         const MlirValue *operands);
MlirValue kiln_mlir_unary(const KilnMlir *m, const char *name, MlirType type, MlirValue x);
/* The result has the type of the operands. */
MlirValue kiln_mlir_binary(const KilnMlir *m, const char *name, MlirValue a, MlirValue b);
void kiln_mlir_set(MlirOperation operation, const char *name, MlirAttribute value);

/* An array of bytes, which is appended to a module's block. */
MlirOperation kiln_mlir_global(const KilnMlir *m, const char *name, int64_t bytes, MlirLLVMLinkage linkage);
MlirValue kiln_mlir_address_of(const KilnMlir *m, const char *name, MlirType pointer);
MlirValue kiln_mlir_function_value(const KilnMlir *m, const char *name, MlirType type);

/* A vector type unless `lanes` is 1. A bool is an i1. */
MlirType kiln_mlir_type(const KilnMlir *m, KilnElement element, int lanes);
int kiln_mlir_lanes(MlirValue x);
MlirAttribute kiln_mlir_string(const KilnMlir *m, const char *text);
MlirAttribute kiln_mlir_symbol(const KilnMlir *m, const char *name);
/* For the attributes of dialects that have no C interface. */
MlirAttribute kiln_mlir_parse(const KilnMlir *m, const char *text);
MlirAttribute kiln_mlir_number(const KilnMlir *m, KilnElement element, int64_t value);

/* Constants, with the same value in all lanes. `bits` is the element in storage form. */
MlirValue kiln_mlir_constant(const KilnMlir *m, KilnElement element, int lanes, int64_t bits);
MlirValue kiln_mlir_float(const KilnMlir *m, KilnElement element, int lanes, double value);
MlirValue kiln_mlir_i64(const KilnMlir *m, int64_t value);
/* Lane i holds i. */
MlirValue kiln_mlir_steps(const KilnMlir *m, KilnElement element, int lanes);

typedef enum KilnIntegerTest { KILN_EQ, KILN_NE, KILN_SLT, KILN_SLE, KILN_ULT = 6, KILN_ULE } KilnIntegerTest;
typedef enum KilnFloatTest { KILN_OEQ = 1, KILN_OLT = 4, KILN_OLE, KILN_UNE = 13 } KilnFloatTest;

MlirValue kiln_mlir_test(const KilnMlir *m, KilnIntegerTest test, MlirValue a, MlirValue b);
MlirValue kiln_mlir_float_test(const KilnMlir *m, KilnFloatTest test, MlirValue a, MlirValue b);
MlirValue kiln_mlir_select(const KilnMlir *m, MlirValue condition, MlirValue a, MlirValue b);
/* Between integer types; a narrower source extends by its own signedness. */
MlirValue kiln_mlir_resize(const KilnMlir *m, MlirValue x, KilnElement from, KilnElement to);
/* Leaves a vector as it is. */
MlirValue kiln_mlir_broadcast(const KilnMlir *m, MlirValue x, int lanes);
MlirValue kiln_mlir_shuffle(const KilnMlir *m, MlirValue a, MlirValue b, int lanes, const int64_t *pattern);
MlirValue kiln_mlir_extract(const KilnMlir *m, MlirValue x, int64_t lane);

/* `pointer + offset` in units of `element`. A vector of offsets gives a vector of pointers. */
MlirValue kiln_mlir_offset(const KilnMlir *m, MlirValue pointer, MlirType element, MlirValue offset);
MlirValue kiln_mlir_load(const KilnMlir *m, MlirType type, MlirValue pointer, int alignment);
void kiln_mlir_store(const KilnMlir *m, MlirValue value, MlirValue pointer, int alignment);
/* The same for arrays of 8-byte words. */
#define KILN_WORD_OF(Type, field) ((int64_t)(offsetof(Type, field) / sizeof(int64_t)))
MlirValue kiln_mlir_word(const KilnMlir *m, MlirValue pointer, int64_t word);
MlirValue kiln_mlir_load_word(const KilnMlir *m, MlirType type, MlirValue pointer, int64_t word);
void kiln_mlir_store_word(const KilnMlir *m, MlirValue value, MlirValue pointer, int64_t word);

/* An operation with regions under construction. Opening one points the builder at a region's block. */
typedef struct KilnMlirNest {
    MlirOperation op;
    MlirBlock outside;
} KilnMlirNest;

/* The block's arguments are the counter and then the carried values. */
KilnMlirNest kiln_mlir_open_for(KilnMlir *m, MlirValue begin, MlirValue end, int64_t step, int count,
                                const MlirValue *carried);
KilnMlirNest kiln_mlir_open_if(KilnMlir *m, MlirValue condition, bool has_else);
void kiln_mlir_open_else(KilnMlir *m, KilnMlirNest nest);
void kiln_mlir_close(KilnMlir *m, KilnMlirNest nest, int count, const MlirValue *yielded);
/* An `if` that gives one value: open it, then pass what each of its two branches gives. */
KilnMlirNest kiln_mlir_open_choice(KilnMlir *m, MlirValue condition, MlirType type);
void kiln_mlir_otherwise(KilnMlir *m, KilnMlirNest choice, MlirValue if_true);
MlirValue kiln_mlir_close_choice(KilnMlir *m, KilnMlirNest choice, MlirValue if_false);
/* A block whose arguments have the types of these values. */
MlirBlock kiln_mlir_block(const KilnMlir *m, int count, const MlirValue *like);

#endif
