/* Matrix products of every layout, against plain loops. */
#include "tests/gpu/harness.h"

enum { ROOM = 128 }; /* Elements in each operand, gaps included. */

static KilnCudaProduct product;

/* Four times, to make a graph of it. */
static const char *multiply(KilnRun *run)
{
    for (int i = 0; i < 4; i++)
        kiln_cuda_multiply(run, &product);
    return run->failure;
}

/* With gaps. An axis of size 1 gets a stride that cuBLAS would refuse. */
static KilnCudaMatrix lay_out(int64_t rows, int64_t columns, bool by_rows)
{
    if (by_rows)
        return (KilnCudaMatrix){NULL, ROOM / 2, rows == 1 ? 1 : columns + 2, 1};
    return (KilnCudaMatrix){NULL, ROOM / 2, 1, columns == 1 ? 1 : rows + 3};
}

static int64_t place(KilnCudaMatrix matrix, int64_t batch, int64_t row, int64_t column)
{
    return batch * matrix.batch + row * matrix.row + column * matrix.column;
}

static void multiply_plainly(const double *a, const double *b, double *c)
{
    for (int64_t n = 0; n < product.batches; n++)
        for (int64_t i = 0; i < product.rows; i++)
            for (int64_t j = 0; j < product.columns; j++) {
                double sum = product.accumulates ? c[place(product.c, n, i, j)] : 0;
                for (int64_t k = 0; k < product.depth; k++)
                    sum += a[place(product.a, n, i, k)] * b[place(product.b, n, k, j)];
                c[place(product.c, n, i, j)] = sum;
            }
}

/* The bytes of ROOM elements of the product's type, and then zeros. */
static const void *stored(Fixture *f, const double *values)
{
    char *bytes = kiln_alloc(&f->arena, ROOM, sizeof(double));
    for (int i = 0; i < ROOM; i++)
        kiln_store_float((KilnElement)product.type, bytes + i * kiln_data_type_bytes((int)product.type), values[i]);
    return bytes;
}

static void check_product(Fixture *f, const KilnEntry *entry, void *const *operands, int32_t *unused)
{
    double values[3][ROOM], found[ROOM];
    for (int which = 0; which < 3; which++) {
        for (int i = 0; i < ROOM; i++)
            values[which][i] = (i * (7 + 4 * which)) % 13 + 1;
        assert_done(cuMemcpyHtoD_v2((DeviceAddress)operands[which], stored(f, values[which]), sizeof found));
    }
    product.a.data = operands[0];
    product.b.data = operands[1];
    product.c.data = operands[2];
    for (int call = 0; call < 2; call++) {
        if (call_typed(entry, unused, unused, &f->options) != KILN_OK)
            fail_msg("%s", f->message);
        for (int i = 0; i < 4; i++)
            multiply_plainly(values[0], values[1], values[2]);
        assert_done(cuMemcpyDtoH_v2(found, (DeviceAddress)operands[2], sizeof found));
        assert_memory_equal(found, stored(f, values[2]), sizeof found);
    }
}

static void every_layout_and_size_gives_the_product(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, multiply);
    int32_t *unused = device_numbers(f, 0);
    void *operands[3];
    for (int which = 0; which < 3; which++)
        operands[which] = on_device(NULL, ROOM * sizeof(double));
    static const int64_t sizes[][4] = {{1, 3, 4, 5}, {2, 5, 3, 4}, {2, 1, 4, 3}, {1, 4, 1, 3}, {2, 3, 4, 1},
                                       {1, 1, 1, 5}, {2, 3, 4, 0}, {1, 1, 4, 0}, {0, 3, 3, 3}, {1, 0, 3, 3}};
    for (int i = 0; i < KILN_COUNT_OF(sizes); i++) {
        int64_t batches = sizes[i][0], rows = sizes[i][1], columns = sizes[i][2], depth = sizes[i][3];
        for (int choice = 0; choice < 32; choice++) {
            product = (KilnCudaProduct){
                choice & 8 ? KILN_TYPE_F64 : KILN_TYPE_F32, batches, rows, columns, depth, .accumulates = choice & 16};
            product.a = lay_out(rows, depth, choice & 1);
            product.b = lay_out(depth, columns, choice & 2);
            product.c = lay_out(rows, columns, choice & 4);
            check_product(f, entry, operands, unused);
        }
    }
    assert_true(counts_now().graph_launches > 0);
}

static void each_failure_of_cublas_is_reported(void **state)
{
    Fixture *f = *state;
    const KilnEntry *entry = make_function(f, multiply);
    KilnCudaMatrix a = {device_numbers(f, 0), 0, 2, 1}, c = {device_numbers(f, 0), 0, 2, 1};
    static const char *const functions[] = {"cublasCreate_v2", "cublasSetStream_v2", "cublasSetWorkspace_v2",
                                            "cublasSgemmStridedBatched"};
    product = (KilnCudaProduct){KILN_TYPE_F32, 1, 2, 2, 2, 0, a, a, .c = c};
    for (int i = 0; i < KILN_COUNT_OF(functions); i++) {
        cudasim_fail_call(functions[i], 1);
        assert_int_equal(call_typed(entry, a.data, c.data, &f->options), i == 0 ? KILN_NO_MEMORY : KILN_DEVICE_FAILED);
        assert_contains(f->message, functions[i]);
    }
    assert_done(call_typed(entry, a.data, c.data, &f->options));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(every_layout_and_size_gives_the_product),
        DEVICE_TEST(each_failure_of_cublas_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
