/* What a page knows of the finished program: its kernels, their source lines, and its memory. */
#ifndef KILN_COMPILER_REPORT_PAGE_PROGRAM_H
#define KILN_COMPILER_REPORT_PAGE_PROGRAM_H

#include "compiler/report/json.h"
#include "passes/kernel/kernels.h"

/* Adds to an open object. */
void kiln_json_program(KilnJson *json, const KilnProgram *program);

#endif
