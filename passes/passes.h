/* The graph passes. pipeline.c says what each does and when it runs. Each needs verified IR, and may leave dead code.
 */
#ifndef KILN_PASSES_PASSES_H
#define KILN_PASSES_PASSES_H

#include "passes/pass.h"

KilnResult kiln_remove_dead_code(KilnPass *pass);
KilnResult kiln_inline_calls(KilnPass *pass);
KilnResult kiln_simplify(KilnPass *pass);
KilnResult kiln_branches_to_selects(KilnPass *pass);
KilnResult kiln_shorten_sorts(KilnPass *pass);
KilnResult kiln_split_phases(KilnPass *pass);
KilnResult kiln_expand_combiners(KilnPass *pass);
KilnResult kiln_contract_products(KilnPass *pass);

KilnResult kiln_simplify_carries(KilnPass *pass);
KilnResult kiln_hoist_invariants(KilnPass *pass);
KilnResult kiln_count_loops(KilnPass *pass);
KilnResult kiln_unroll_loops(KilnPass *pass);
KilnResult kiln_forward_stores(KilnPass *pass);
KilnResult kiln_unstack(KilnPass *pass);
KilnResult kiln_recompute_rows(KilnPass *pass);
KilnResult kiln_undefine_overwritten(KilnPass *pass);
KilnResult kiln_run_carries_ahead(KilnPass *pass);
KilnResult kiln_batch_steps(KilnPass *pass);

KilnResult kiln_scatter_into_sums(KilnPass *pass);
KilnResult kiln_invert_scatters(KilnPass *pass);
KilnResult kiln_privatise_scatters(KilnPass *pass);
KilnResult kiln_widen_scatters(KilnPass *pass);

#endif
