/* Leaves that are matrix products, in the wide sense that takes in convolutions, and those of them that cuBLAS can do.
 */
#ifndef KILN_BACKENDS_CUDA_SCHEDULE_PRODUCT_H
#define KILN_BACKENDS_CUDA_SCHEDULE_PRODUCT_H

#include "backends/cuda/schedule/steps.h"

/* The leaf's only fold sums `left * right`, where only the left varies along the rows and the right along the columns.
 */
typedef struct KilnProduct {
    KilnScalar fold, left, right;
    KilnWalk batches, rows, columns, depth;
} KilnProduct;

bool kiln_find_product(const KilnLeaf *leaf, const KilnSurvey *survey, KilnProduct *product);

/* A place as a batch of matrices. */
typedef struct KilnStridedMatrix {
    KilnFlatBuffer *buffer;
    KilnExpr start, batch, row, column;
} KilnStridedMatrix;

/* Returns false unless the place is laid out as cuBLAS needs. */
bool kiln_find_matrix(KilnScalar place, const KilnWalk *batches, const KilnWalk *rows, const KilnWalk *columns,
                      KilnStridedMatrix *matrix);

/* Leaves a large product on the host, as a leaf that only stores it or adds it to its target. */
bool kiln_leave_to_cublas(const KilnCrew *host, KilnLeaf leaf, const KilnSurvey *survey);

#endif
