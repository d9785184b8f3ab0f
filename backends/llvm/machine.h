/* From one LLVM module to machine code for a CPU: the maths library, the optimiser and the code generator. */
#ifndef KILN_BACKENDS_LLVM_MACHINE_H
#define KILN_BACKENDS_LLVM_MACHINE_H

#include "backends/cpu/target.h"
#include "backends/llvm/module.h"

/* Kernels take their buffers as parameters, so those that do the same work on different ones become one. */
void kiln_merge_equal_functions(LLVMModuleRef module, KilnMachineCode *code);
/* Past a budget that only enormous programs reach, calls of the maths library stay calls. */
void kiln_limit_inlining(LLVMModuleRef module);

/* `forms` has a bit for each KilnCodeForm. Threads may run this at once, each on a context of its own. */
void kiln_generate_machine_code(LLVMModuleRef module, const KilnCpuTarget *target, unsigned forms,
                                KilnMachineCode *code);

#endif
