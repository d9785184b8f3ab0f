/* Takes a unit's kernels from MLIR to PTX and machine code. */
#ifndef KILN_COMPILER_DRIVER_DEVICE_CODE_H
#define KILN_COMPILER_DRIVER_DEVICE_CODE_H

#include "backends/cuda/target.h"
#include "compiler/driver/unit.h"

/* Takes the kernels out of the unit's MLIR, which leaves the host's code. */
KilnResult kiln_compile_device_code(KilnCompilation *c, KilnUnit *unit, const KilnCudaTarget *target,
                                    bool wants_machine_code);

#endif
