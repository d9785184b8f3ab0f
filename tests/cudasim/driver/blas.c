/* cuBLAS's batched matrix products. Matrices are stored by columns. */
#include "driver/driver.h"

#include <stdlib.h>

enum { WORKSPACE_ALIGNMENT = 256 };

struct Blas {
    Object object;
    Stream *stream;
};

static const ObjectKind blas_kind = {"cuBLAS handle", sizeof(Blas), NULL, true};

typedef struct Matrix {
    DeviceAddress address;
    int64_t rows, columns, leading, batch_stride; /* As it is stored. */
    bool is_transposed;
} Matrix;

typedef struct Product {
    Work work;
    const char *name;
    size_t element_size;
    Matrix a, b, c;
    int64_t depth, batches;
    double alpha, beta;
} Product;

static BlasStatus status_of(CUresult result)
{
    return result == CUDA_SUCCESS               ? BLAS_SUCCESS
           : result == CUDA_ERROR_OUT_OF_MEMORY ? BLAS_ALLOC_FAILED
           : result == CUDA_ERROR_INVALID_VALUE ? BLAS_INVALID_VALUE
           : result == CUDA_ERROR_INVALID_HANDLE || result == CUDA_ERROR_INVALID_CONTEXT ||
                   result == CUDA_ERROR_NOT_INITIALIZED
               ? BLAS_NOT_INITIALIZED
               : BLAS_EXECUTION_FAILED;
}

BlasStatus cublasCreate_v2(Blas **blas)
{
    ADMIT(NEEDS_CONTEXT);
    CUresult result = admission ? admission : check_unsafe_call();
    if (!result)
        *blas = create_object(&blas_kind, current_context());
    return status_of(result);
}

BlasStatus cublasDestroy_v2(Blas *blas)
{
    ADMIT(NEEDS_DRIVER);
    return status_of(admission ? admission : destroy_object(blas, &blas_kind));
}

BlasStatus cublasSetStream_v2(Blas *blas, Stream *stream)
{
    ADMIT(NEEDS_DRIVER);
    CUresult result = admission ? admission : check_object(blas, &blas_kind);
    if (!result)
        blas->stream = stream;
    return status_of(result);
}

static CUresult check_workspace(const Blas *blas, DeviceAddress address, size_t bytes)
{
    TRY(check_object(blas, &blas_kind));
    if (address % WORKSPACE_ALIGNMENT)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "the workspace is misaligned");
    return check_range(address, bytes);
}

BlasStatus cublasSetWorkspace_v2(Blas *blas, void *workspace, size_t bytes)
{
    ADMIT(NEEDS_DRIVER);
    return status_of(admission ? admission : check_workspace(blas, (uintptr_t)workspace, bytes));
}

static int64_t element_at(const Matrix *matrix, int64_t row, int64_t column)
{
    return matrix->is_transposed ? column + row * matrix->leading : row + column * matrix->leading;
}

static int64_t lesser(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

/* A panel of `a` is copied so that the innermost loop is over neighbours, and the sums for a few columns stay in
 * registers. Where beta is 0, c is not read. */
enum { PANEL_ROWS = 32, COLUMNS = 4 };
#define EACH_ROW(statement) _Pragma("omp simd") for (int i = 0; i < PANEL_ROWS; i++) statement
#define MULTIPLY(Real)                                                                                             \
    static void multiply_panel_##Real(const Product *p, const Real *panel, int64_t height, const Real *b, Real *c) \
    {                                                                                                              \
        for (int64_t left = 0, step = element_at(&p->b, 1, 0); left < p->c.columns; left += COLUMNS) {             \
            Real sums[COLUMNS][PANEL_ROWS] = {{0}}, alpha = (Real)p->alpha, beta = (Real)p->beta;                  \
            const Real *columns[COLUMNS];                                                                          \
            for (int j = 0; j < COLUMNS; j++)                                                                      \
                columns[j] = b + element_at(&p->b, 0, lesser(left + j, p->c.columns - 1));                         \
            for (int64_t k = 0; k < p->depth; k++)                                                                 \
                for (int j = 0; j < COLUMNS; j++)                                                                  \
                    EACH_ROW(sums[j][i] += panel[k * PANEL_ROWS + i] * columns[j][k * step]);                      \
            for (int64_t j = 0; j < lesser(COLUMNS, p->c.columns - left); j++)                                     \
                for (int64_t i = 0, at = element_at(&p->c, 0, left + j); i < height; i++, at++)                    \
                    c[at] = alpha * sums[j][i] + (beta != 0 ? beta * c[at] : 0);                                   \
        }                                                                                                          \
    }                                                                                                              \
    static void multiply_##Real(const Product *p, const Real *a, const Real *b, Real *c, Real *panel)              \
    {                                                                                                              \
        for (int64_t top = 0; top < p->c.rows; top += PANEL_ROWS) {                                                \
            int64_t height = lesser(PANEL_ROWS, p->c.rows - top);                                                  \
            for (int64_t k = 0; k < p->depth; k++)                                                                 \
                for (int64_t i = 0; i < height; i++)                                                               \
                    panel[k * PANEL_ROWS + i] = a[element_at(&p->a, top + i, k)];                                  \
            multiply_panel_##Real(p, panel, height, b, c + top);                                                   \
        }                                                                                                          \
    }
MULTIPLY(float)
MULTIPLY(double)

static CUresult reach_matrix(const Product *product, const Matrix *matrix, int64_t batch, void **elements)
{
    int64_t count = matrix->rows && matrix->columns ? (matrix->columns - 1) * matrix->leading + matrix->rows : 0;
    DeviceAddress address = matrix->address + (uint64_t)(batch * matrix->batch_stride) * product->element_size;
    *elements = device_bytes(address, (uint64_t)count * product->element_size);
    if (address % product->element_size)
        return complain(CUDA_ERROR_MISALIGNED_ADDRESS, "%s: a matrix is misaligned", product->name);
    if (count && !*elements)
        return complain(CUDA_ERROR_ILLEGAL_ADDRESS, "%s: the matrix at 0x%llx is out of bounds", product->name,
                        address);
    return reach_range(address, (uint64_t)count * product->element_size, (uint8_t **)elements);
}

static CUresult multiply_batches(const Product *product, void *panel)
{
    for (int64_t batch = 0; batch < product->batches; batch++) {
        void *a, *b, *c;
        TRY(reach_matrix(product, &product->a, batch, &a));
        TRY(reach_matrix(product, &product->b, batch, &b));
        TRY(reach_matrix(product, &product->c, batch, &c));
        if (c == a || c == b)
            return complain(CUDA_ERROR_LAUNCH_FAILED, "%s: the result overlaps an operand", product->name);
        if (product->element_size == sizeof(float))
            multiply_float(product, a, b, c, panel);
        else
            multiply_double(product, a, b, c, panel);
    }
    return CUDA_SUCCESS;
}

static CUresult run_product(Work *work, Context *context, bool is_replayed)
{
    (void)context;
    const Product *product = (Product *)work;
    void *panel = allocate((size_t)product->depth * PANEL_ROWS * product->element_size);
    CUresult result = multiply_batches(product, panel);
    free(panel);
    log_launch(product->name, NULL, NULL, is_replayed);
    return result;
}

static Matrix matrix_of(const void *address, int is_transposed, int rows, int columns, int leading, long long stride)
{
    return (Matrix){(uintptr_t)address, is_transposed ? columns : rows, is_transposed ? rows : columns, leading, stride,
                    is_transposed};
}

static CUresult submit_product(const Blas *blas, const Product *product)
{
    TRY(check_own_object(blas, &blas_kind));
    Stream *stream = blas->stream;
    TRY(find_stream(&stream));
    const Matrix *matrices[] = {&product->a, &product->b, &product->c};
    for (size_t index = 0; index < COUNT(matrices); index++) {
        const Matrix *matrix = matrices[index];
        if (matrix->rows < 0 || matrix->columns < 0 || product->batches < 0 || matrix->leading < 1 ||
            matrix->leading < matrix->rows)
            return refuse_call(CUDA_ERROR_INVALID_VALUE, "a size or the leading dimension of %c is wrong",
                               "abc"[index]);
    }
    if (product->batches > 1 && !product->c.batch_stride)
        return refuse_call(CUDA_ERROR_INVALID_VALUE, "the results of the batches overlap");
    bool is_empty = !product->c.rows || !product->c.columns || !product->batches;
    return is_empty ? CUDA_SUCCESS : submit(stream, duplicate(product, sizeof *product));
}

#define GEMM(function, Real)                                                                   \
    BlasStatus function(GEMM_PARAMETERS(Real))                                                 \
    {                                                                                          \
        ADMIT(NEEDS_CONTEXT);                                                                  \
        Product product = {{run_product, .is_launch = true},                                   \
                           __func__,                                                           \
                           sizeof(Real),                                                       \
                           matrix_of(a, a_is_transposed, rows, depth, a_leading, a_stride),    \
                           matrix_of(b, b_is_transposed, depth, columns, b_leading, b_stride), \
                           matrix_of(c, false, rows, columns, c_leading, c_stride),            \
                           depth,                                                              \
                           batches,                                                            \
                           *alpha,                                                             \
                           *beta};                                                             \
        return status_of(admission ? admission : submit_product(blas, &product));              \
    }
GEMM(cublasSgemmStridedBatched, float)
GEMM(cublasDgemmStridedBatched, double)
