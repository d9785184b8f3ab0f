/* What every part of the stand-in driver uses: settings, memory and the driver's result codes. */
#ifndef CUDASIM_SUPPORT_H
#define CUDASIM_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

typedef enum CUresult {
#define RESULT(name, code, text) CUDA_##name = code,
#include "results.def"
#undef RESULT
} CUresult;

/* The CUDASIM_ variables, which README.md describes. */
typedef struct Settings {
    uint64_t seed, devices, architecture, memory, failing_call, step_limit;
    bool finds_races, finds_write_races, summarises;
    char *log;
} Settings;

extern Settings settings;
void read_settings(void);

/* Zeroed and aligned to 64 bytes. A host without memory ends the process, since no test could go on. */
void *allocate(size_t bytes);
void *duplicate(const void *bytes, size_t count);

#define LIST(Item)              \
    struct {                    \
        Item *items;            \
        size_t count, capacity; \
    }
#define APPEND(list, ...)                                                                          \
    ((list).items = with_room((list).items, (list).count, &(list).capacity, sizeof *(list).items), \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)
#define LAST(list) ((list).items[(list).count - 1])
void *with_room(void *items, size_t count, size_t *capacity, size_t item_size);

/* Read as a float of any width it is a NaN, and as an index it is far out of bounds. */
#define GARBAGE UINT64_C(0x7FF57FA57FF57FA5)
void fill_with_garbage(void *bytes, size_t count);

/* Prints a line to standard error and returns `result`. */
PRINTF(2) CUresult complain(CUresult result, const char *format, ...);

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

#define REINTERPRET(name, To, From)    \
    static inline To name(From from)   \
    {                                  \
        To to;                         \
        memcpy(&to, &from, sizeof to); \
        return to;                     \
    }
REINTERPRET(bits_of_f32, uint32_t, float)
REINTERPRET(bits_of_f64, uint64_t, double)
REINTERPRET(f32_of, float, uint32_t)
REINTERPRET(f64_of, double, uint64_t)

#endif
