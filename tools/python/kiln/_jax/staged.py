"""JAX's two forms of a traced function, `Lowered` and `Exported`, as one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.export
import numpy as np

from .._errors import CompileError
from . import private

_ARGUMENT_NAME = re.compile(r'loc\("([^"]*)"\)')


@dataclass(frozen=True)
class Staged:
    text: str
    essence: str  # The text and its names, without the source lines, which any edit of the caller moves.
    constants: Sequence[Any]  # The graph's first arguments.
    kept: Sequence[int]  # Its other arguments, as positions among the leaves. JAX prunes those that are not used.
    donated: Sequence[int]  # Likewise.
    in_tree: Any  # Of the pair of positional and keyword arguments.
    out_tree: Any
    result_types: Sequence[Any]


def stage_lowered(lowered: Any) -> Staged:
    constants = private.hoisted_constants(lowered)
    kept = [index - len(constants) for index in private.kept_arguments(lowered) if index >= len(constants)]
    text = lowered.as_text(debug_info=True)
    return Staged(
        text=text,
        essence="\n".join([lowered.as_text(), *_ARGUMENT_NAME.findall(text)]),
        constants=constants,
        kept=kept,
        donated=[index for index, info in enumerate(jax.tree.leaves(lowered.args_info)) if info.donated],
        in_tree=lowered.in_tree,
        out_tree=lowered.out_tree,
        result_types=private.result_types(lowered),
    )


def _stage_exported(exported: Any) -> Staged:
    platforms, text = exported.platforms, exported.mlir_module()
    if len(platforms) > 1 and "cpu" not in platforms:
        raise CompileError(f"an export for several platforms must include the CPU, but is for {', '.join(platforms)}")
    return Staged(
        text=text,
        essence=text,
        constants=[np.int32(platforms.index("cpu"))] if len(platforms) > 1 else [],
        kept=exported.module_kept_var_idx,
        donated=[],
        in_tree=exported.in_tree,
        out_tree=exported.out_tree,
        result_types=exported.out_avals,
    )


def stage(graph: object) -> Staged | None:
    if isinstance(graph, jax.stages.Traced):
        graph = graph.lower(lowering_platforms=("cpu",))
    if isinstance(graph, jax.stages.Lowered):
        return stage_lowered(graph)
    return _stage_exported(graph) if isinstance(graph, jax.export.Exported) else None
