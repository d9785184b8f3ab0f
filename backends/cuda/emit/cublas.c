/* A leaf that the schedule has left on the host becomes a KilnCudaProduct. */
#include "backends/cuda/emit/emitter.h"
#include "backends/cuda/schedule/product.h"
#include "passes/kernel/numbering.h"
#include "passes/kernel/partition.h"

static void describe_matrix(KilnEmitter *e, MlirValue record, int64_t word, KilnScalar place, const KilnWalk *batches,
                            const KilnWalk *rows, const KilnWalk *columns)
{
    const KilnMlir *m = &e->m;
    KilnStridedMatrix matrix;
    kiln_find_matrix(place, batches, rows, columns, &matrix);
    MlirValue data = kiln_at_offset(e, kiln_buffer_address(e, matrix.buffer),
                                    kiln_expr_times(matrix.start, kiln_elements[place->element].bytes));
    kiln_mlir_store_word(m, data, record, word + KILN_WORD_OF(KilnCudaMatrix, data));
    kiln_mlir_store_word(m, kiln_emit_index(e, matrix.batch), record, word + KILN_WORD_OF(KilnCudaMatrix, batch));
    kiln_mlir_store_word(m, kiln_emit_index(e, matrix.row), record, word + KILN_WORD_OF(KilnCudaMatrix, row));
    kiln_mlir_store_word(m, kiln_emit_index(e, matrix.column), record, word + KILN_WORD_OF(KilnCudaMatrix, column));
}

void kiln_emit_cublas_product(KilnEmitter *e, const KilnStatement *statement)
{
    const KilnMlir *m = &e->m;
    const KilnStore *store = &statement->leaf.stores.items[0];
    kiln_begin_leaf(e, 1);
    KilnSurvey survey = kiln_survey(&e->leaf_arena, &statement->leaf);
    KilnProduct p;
    kiln_find_product(&statement->leaf, &survey, &p);
    MlirValue record = kiln_stack_memory(e, sizeof(KilnCudaProduct));
    const struct {
        int64_t word;
        KilnExpr value;
    } numbers[] = {
        {KILN_WORD_OF(KilnCudaProduct, type), kiln_expr(e->program->exprs, p.fold->element)},
        {KILN_WORD_OF(KilnCudaProduct, batches), kiln_walk_length(&p.batches)},
        {KILN_WORD_OF(KilnCudaProduct, rows), kiln_walk_length(&p.rows)},
        {KILN_WORD_OF(KilnCudaProduct, columns), kiln_walk_length(&p.columns)},
        {KILN_WORD_OF(KilnCudaProduct, depth), kiln_walk_length(&p.depth)},
        {KILN_WORD_OF(KilnCudaProduct, accumulates), kiln_expr(e->program->exprs, kiln_added_fold(store) != NULL)},
        {KILN_WORD_OF(KilnCudaProduct, number), kiln_expr(e->program->exprs, statement->kernel->number)},
    };
    for (int i = 0; i < KILN_COUNT_OF(numbers); i++)
        kiln_mlir_store_word(m, kiln_emit_index(e, numbers[i].value), record, numbers[i].word);
    describe_matrix(e, record, KILN_WORD_OF(KilnCudaProduct, a), p.left, &p.batches, &p.rows, &p.depth);
    describe_matrix(e, record, KILN_WORD_OF(KilnCudaProduct, b), p.right, &p.batches, &p.depth, &p.columns);
    describe_matrix(e, record, KILN_WORD_OF(KilnCudaProduct, c), store->target, &p.batches, &p.rows, &p.columns);
    kiln_mlir_store_word(m, kiln_emit_label(e, statement), record, KILN_WORD_OF(KilnCudaProduct, label));
    kiln_call_external(e, "kiln_cuda_multiply", NULL, KILN_VALUES(kiln_bound(e, &e->run_key), record));
    kiln_end_leaf(e);
}
