/* Matrix products through cuBLAS, which counts in 32 bits and stores matrices by columns. */
#include <limits.h>

#include "backends/cuda/support/call.h"
#include "runtime/layout.h"

/* What NVIDIA recommends for sm_90. Given a workspace, cuBLAS allocates nothing within a graph. */
enum { BLAS_WORKSPACE_BYTES = 32 << 20 };
enum { LONGEST_AXIS = 1 << 30 };

typedef struct Product {
    KilnCudaProduct p;
    cublasHandle_t handle;
    void *workspace;
} Product;

/* A product of no depth. */
typedef struct Zeros {
    KilnCudaProduct p;
    uint64_t allocation;
} Zeros;

/* A matrix as cuBLAS takes it. */
typedef struct Operand {
    cublasOperation_t operation;
    int leading;
} Operand;

static int64_t element_bytes(const KilnCudaProduct *p)
{
    return kiln_data_type_info((int)p->type)->bytes;
}

static KilnCudaMatrix transposed(KilnCudaMatrix matrix)
{
    return (KilnCudaMatrix){matrix.data, matrix.batch, matrix.column, matrix.row};
}

/* The stride of an axis of size 1 may be anything. */
static bool is_by_columns(KilnCudaMatrix matrix, int64_t rows, int64_t columns)
{
    return (rows == 1 || matrix.row == 1) && (columns == 1 || matrix.column >= rows);
}

static Operand operand_of(KilnCudaMatrix matrix, int64_t rows, int64_t columns)
{
    if (is_by_columns(matrix, rows, columns))
        return (Operand){CUBLAS_OP_N, (int)(columns == 1 ? rows : matrix.column)};
    return (Operand){CUBLAS_OP_T, (int)(rows == 1 ? columns : matrix.row)};
}

/* Where c is stored by rows, its transpose is the product of the transposes, in the other order. */
static KilnCudaProduct with_c_by_columns(KilnCudaProduct p)
{
    KilnCudaProduct turned = p;
    turned.rows = p.columns;
    turned.columns = p.rows;
    turned.a = transposed(p.b);
    turned.b = transposed(p.a);
    turned.c = transposed(p.c);
    return is_by_columns(p.c, p.rows, p.columns) ? p : turned;
}

static void issue_product(KilnCudaSession *session, const void *operands, CUstream stream)
{
    const Product *product = operands;
    const KilnCudaProduct *p = &product->p;
    Operand a = operand_of(p->a, p->rows, p->depth), b = operand_of(p->b, p->depth, p->columns);
    Operand c = operand_of(p->c, p->rows, p->columns);
    KILN_BLAS(session, cublasSetStream_v2, product->handle, stream); /* Which makes it forget its workspace. */
    KILN_BLAS(session, cublasSetWorkspace_v2, product->handle, product->workspace, BLAS_WORKSPACE_BYTES);
#define MULTIPLY(function, Real)                                                                             \
    KILN_BLAS(session, function, product->handle, a.operation, b.operation, (int)p->rows, (int)p->columns,   \
              (int)p->depth, &(Real){1}, p->a.data, a.leading, p->a.batch, p->b.data, b.leading, p->b.batch, \
              &(Real){p->accumulates != 0}, p->c.data, c.leading, p->c.batch, (int)p->batches)
    if (p->type == KILN_TYPE_F32)
        MULTIPLY(cublasSgemmStridedBatched, float);
    else
        MULTIPLY(cublasDgemmStridedBatched, double);
#undef MULTIPLY
}

static void issue_zeros(KilnCudaSession *session, const void *operands, CUstream stream)
{
    const KilnCudaProduct *p = &((const Zeros *)operands)->p;
    size_t element = (size_t)element_bytes(p), width = (size_t)p->rows * element;
    size_t pitch = p->columns == 1 ? width : (size_t)p->c.column * element;
    for (int64_t i = 0; i < p->batches; i++)
        KILN_CU(session, cuMemsetD2D8Async, (CUdeviceptr)p->c.data + (size_t)(i * p->c.batch) * element, pitch, 0,
                width, (size_t)p->columns, stream);
}

static KilnCudaLabel label_of(const KilnCudaProduct *p)
{
    return (KilnCudaLabel){p->label ? p->label : "matrix product", "kernel", p->number};
}

/* An axis whose stride cuBLAS cannot take goes one index at a time. */
static int64_t longest(int64_t stride, int64_t other_stride)
{
    return stride > INT_MAX || other_stride > INT_MAX ? 1 : LONGEST_AXIS;
}

static int64_t part(int64_t size, int64_t start, int64_t most)
{
    return size - start < most ? size - start : most;
}

static void *address(const KilnCudaProduct *p, KilnCudaMatrix matrix, int64_t batch, int64_t row, int64_t column)
{
    return (char *)matrix.data + (batch * matrix.batch + row * matrix.row + column * matrix.column) * element_bytes(p);
}

/* Nearly always there is one part. */
static void enqueue_parts(KilnCudaCall *call, const KilnCudaProduct *p, void *workspace)
{
    int64_t rows = longest(p->a.row, p->c.row), columns = longest(p->b.column, p->c.column);
    int64_t depth = longest(p->a.column, p->b.row);
    for (int64_t n = 0; n < p->batches; n += LONGEST_AXIS)
        for (int64_t i = 0; i < p->rows; i += rows)
            for (int64_t j = 0; j < p->columns; j += columns)
                for (int64_t k = 0; k < p->depth; k += depth) {
                    Product *product = kiln_cuda_enqueue(call, issue_product, label_of(p), sizeof *product);
                    if (!product)
                        return;
                    *product = (Product){*p, call->lane->blas, workspace};
                    product->p.batches = part(p->batches, n, LONGEST_AXIS);
                    product->p.rows = part(p->rows, i, rows);
                    product->p.columns = part(p->columns, j, columns);
                    product->p.depth = part(p->depth, k, depth);
                    product->p.accumulates = p->accumulates || k > 0;
                    product->p.a.data = address(p, p->a, n, i, k);
                    product->p.b.data = address(p, p->b, n, k, j);
                    product->p.c.data = address(p, p->c, n, i, j);
                }
}

static void *prepare_blas(KilnCudaCall *call)
{
    KilnCudaSession *session = &call->session;
    cublasHandle_t handle;
    if (!call->lane->blas && kiln_cuda_adopt(session, kiln_cuda_open_blas(session->options)) &&
        KILN_BLAS(session, cublasCreate_v2, &handle))
        call->lane->blas = handle;
    return kiln_cuda_lane_memory(session, call->lane, KILN_CUDA_FOR_BLAS, BLAS_WORKSPACE_BYTES);
}

void kiln_cuda_multiply(KilnRun *run, const KilnCudaProduct *product)
{
    KilnCudaCall *call = (KilnCudaCall *)run;
    if (run->failure || product->batches <= 0 || product->rows <= 0 || product->columns <= 0)
        return;
    KilnCudaProduct p = with_c_by_columns(*product);
    if (p.depth > 0) {
        enqueue_parts(call, &p, prepare_blas(call));
    } else if (!p.accumulates) {
        Zeros *zeros = kiln_cuda_enqueue(call, issue_zeros, label_of(&p), sizeof *zeros);
        if (zeros)
            *zeros = (Zeros){p, kiln_cuda_allocation_of(&call->session, p.c.data)};
    }
}
