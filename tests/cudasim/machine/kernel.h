/* A decoded kernel. Calls are inlined, guards have become branches, and a PTX instruction with modifiers has become a
 * few plain steps, each of which works on all the lanes of a warp. */
#ifndef CUDASIM_MACHINE_KERNEL_H
#define CUDASIM_MACHINE_KERNEL_H

#include "machine/memory.h"

/* A register is a row with one value for each lane: 8 bytes wide for 64 bits, and otherwise 4 bytes whose upper bits
 * mean nothing. A predicate is 0 or 1. */
enum { LANES = 32, NARROW_ROW = 4 * LANES, WIDE_ROW = 8 * LANES };

/* What a block may have unless its kernel asks for more, which then has to be dynamic. */
enum { DEFAULT_SHARED_BYTES = 48 << 10 };

/* The offset of a row in a warp's registers or, if negative, from the end of the kernel's constants. */
typedef int32_t Slot;

typedef struct Warp Warp;
typedef struct Step Step;

/* May write all lanes of its results: the caller restores those that are not active. */
typedef void Handler(Warp *warp, const Step *step);

/* How a step treats undefined inputs. */
typedef enum Role { ROLE_COMPUTES, ROLE_SELECTS, ROLE_AND, ROLE_OR, ROLE_SHUFFLES, ROLE_HAS_EFFECT } Role;

struct Step {
    Handler *run;
    Slot out[4], in[5];
    uint8_t out_count, in_count;
    uint8_t kept_bytes[4]; /* The lane width of each result that outlives its block, and otherwise 0. */
    uint8_t role, mode;    /* The handler gives `mode` its meaning, as it does `number`. */
    uint8_t space, size, count;
    bool is_strong, is_noncoherent, acquires, releases;
    uint32_t line;
    int64_t number;
    Handler *inner;
};

typedef enum Ending { END_JUMP, END_BRANCH, END_TABLE, END_BARRIER, END_EXIT } Ending;

/* A basic block. To avoid confusion, "block" alone always means a block of threads. */
typedef struct Stretch {
    uint32_t first_step, step_count;
    uint32_t instruction_count;
    uint32_t first_target, target_count; /* A branch goes to its target 0 or 1, as its selector says. */
    uint32_t line;                       /* Of the ending. */
    Ending ending;
    Slot selector;
    bool gathers; /* The first step waits for the lanes that its in[0] names. */
} Stretch;

/* A shared or local variable, or a parameter. The one at index i lies in granule i of its space. */
typedef struct Variable {
    uint64_t address, size, offset; /* The offset is into the block's, thread's or launch's bytes. */
    bool is_dynamic;
} Variable;

typedef struct Kernel {
    char *name;
    LIST(Step) steps;
    LIST(Stretch) stretches; /* The entry first, each loop in one piece, and otherwise in topological order. */
    LIST(uint32_t) targets;
    LIST(Variable) variables[SPACE_GLOBAL];
    uint64_t space_bytes[SPACE_GLOBAL];
    uint8_t *constants;
    size_t constant_bytes, register_bytes;
    uint32_t max_threads, required_threads[3]; /* 0 if not declared. */
    uint32_t smallest_access;
    bool reads_noncoherently;
} Kernel;

#endif
