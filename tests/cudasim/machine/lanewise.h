/* Defines handlers that compute each lane's result from that lane's inputs. */
#ifndef CUDASIM_MACHINE_LANEWISE_H
#define CUDASIM_MACHINE_LANEWISE_H

#include "machine/warp.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef int32_t s32;
typedef uint64_t u64;
typedef int64_t s64;
typedef float f32;
typedef double f64;

/* The expression may use the inputs a, b, c and d, of which the last has 32 bits, and the step's `number`. */
#define MIXED(name, Result, A, B, C, expression)                      \
    static void name(Warp *warp, const Step *step)                    \
    {                                                                 \
        Result *results = row(warp, step->out[0]);                    \
        const A *as = row(warp, step->in[0]);                         \
        const B *bs = row(warp, step->in[1]);                         \
        const C *cs = row(warp, step->in[2]);                         \
        const u32 *ds = row(warp, step->in[3]);                       \
        __attribute__((unused)) const u64 number = (u64)step->number; \
        EACH_LANE                                                     \
        {                                                             \
            __attribute__((unused)) const A a = as[lane];             \
            __attribute__((unused)) const B b = bs[lane];             \
            __attribute__((unused)) const C c = cs[lane];             \
            __attribute__((unused)) const u32 d = ds[lane];           \
            results[lane] = (Result)(expression);                     \
        }                                                             \
    }
#define CONVERSION(name, Result, Input, expression) MIXED(name, Result, Input, Input, Input, expression)
#define LANEWISE(name, Type, expression) CONVERSION(name, Type, Type, expression)

#define WIDTH(value) ((u32)sizeof(value) * 8)

#endif
