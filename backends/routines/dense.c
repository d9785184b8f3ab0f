#include "backends/routines/dense.h"

#include <string.h>
#include <tgmath.h>

/* Columns of a right-hand side that make one item of work. */
enum { SOLVE_PANEL = 64 };

#define Real float
#define IS_COMPLEX 0
#define NAME(name) name##_f32
#include "backends/routines/dense.inc"

#define Real double
#define IS_COMPLEX 0
#define NAME(name) name##_f64
#include "backends/routines/dense.inc"

#define Real float
#define IS_COMPLEX 1
#define NAME(name) name##_c64
#include "backends/routines/dense.inc"

#define Real double
#define IS_COMPLEX 1
#define NAME(name) name##_c128
#include "backends/routines/dense.inc"
