/* Random programs. Each is built so that the rules of docs/numerics.md leave it one right answer: floats that are
 * multiplied or summed are small integers, so neither fusing nor regrouping can change a bit. */
#ifndef KILN_TESTS_RANDOM_PROGRAM_H
#define KILN_TESTS_RANDOM_PROGRAM_H

#include "ir/graph.h"

enum { RUN_COUNT = 3, MAX_GRAPHS = 32, MAX_SYMBOLS = 2 * MAX_GRAPHS, MAX_STEPS = 64 };

/* A program holds one independent graph for each seed, since a library's fixed costs exceed those of a small graph. */
typedef struct Recipe {
    uint64_t first_seed;
    int graph_count;
    bool for_gpu; /* Where any of the updates that overwrite one element may win. */
    /* These shrink a program. */
    uint64_t skipped_steps, dropped_outputs;
} Recipe;

/* How an argument or a constant is filled. */
typedef struct Filling {
    uint64_t seed;
    int64_t low, high; /* Whole numbers, unless `is_wild`. */
    bool is_wild;      /* Any bits of an integer; fractions of many magnitudes. */
    bool has_specials; /* NaN, infinities and -0 among the floats. */
} Filling;

/* Any NaN matches any other. */
typedef enum Match {
    MATCH_EXACTLY,
    MATCH_EITHER_ZERO,
    MATCH_CLOSELY,
    MATCH_SHARED_PRODUCT, /* As for either zero. Being an output keeps it from fusing, so shrinking must not drop it. */
} Match;

typedef struct Program {
    KilnModule *module;
    uint64_t seed;
    int run_count, symbol_count;
    int64_t sizes[RUN_COUNT][MAX_SYMBOLS];
    KILN_LIST(Filling) fillings; /* For each argument. */
    KILN_LIST(Match) matches;    /* For each output. */
    int step_count;
} Program;

/* The caller destroys the module. */
KilnResult generate_program(Recipe recipe, Program *program, KilnDiagnostics *diagnostics);
void fill_elements(Filling filling, KilnElement element, int64_t count, void *data);

/* SplitMix64. */
static inline uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

#endif
