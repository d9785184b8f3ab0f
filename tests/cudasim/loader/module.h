/* Turns PTX text into kernels and variables. */
#ifndef CUDASIM_LOADER_MODULE_H
#define CUDASIM_LOADER_MODULE_H

#include "machine/kernel.h"

typedef struct Module {
    LIST(Kernel *) kernels;
    LIST(Region *) variables;
} Module;

/* On failure the module is left empty, and `error` says why. */
CUresult load_module(Module *module, const char *text, const void *owner, char *error, size_t error_size);
void unload_module(Module *module);

#endif
