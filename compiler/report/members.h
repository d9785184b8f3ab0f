/* Which nodes of the graph were fused into a kernel. */
#ifndef KILN_COMPILER_REPORT_MEMBERS_H
#define KILN_COMPILER_REPORT_MEMBERS_H

#include "passes/kernel/numbering.h"

typedef KILN_LIST(const KilnNode *) KilnMembers;

/* Operands come before their users. A node that is computed again in several kernels is a member of each, and a
 * constant of none. A mere copy has no members, and control flow has only its own node. */
KilnMembers kiln_list_members(KilnArena *arena, const KilnProgram *program, const KilnKernel *kernel);

#endif
