"""Runs the compiler. It is a process of its own, so its LLVM never meets the one inside JAX, TensorFlow or PyTorch."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._errors import CompileError, decode

EXECUTABLE = Path(__file__).with_name("kiln")
_CANNOT_START = 127
# Options whose several values make one word. Others are repeated.
_JOINED = {"cpu", "gpu_arch"}


def _values(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield f"{key}={item if isinstance(item, str | int) else 'x'.join(map(str, item))}"
    elif isinstance(value, list | tuple):
        yield from [",".join(value)] if name in _JOINED else map(str, value)
    else:
        yield os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def option_words(options: Mapping[str, Any]) -> list[str]:
    """`gpu_arch="sm_80"` is `--gpu-arch=sm_80`, `shape={"x": (2, 3)}` is `--shape=x=2x3`, and True is a switch."""
    words = []
    for name, value in sorted(options.items()):
        flag = "--" + name.replace("_", "-")
        if name in ("emit", "help"):
            raise CompileError(f"{flag} gives no library: run the command for it")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words.extend(f"{flag}={text}" for text in _values(name, value))
    return words


def run_compiler(graph: Path | bytes, output: Path, words: list[str]) -> str:
    """Compiles a file or a text, and returns the compiler's notes."""
    operand, text = (graph, b"") if isinstance(graph, Path) else ("-", graph)
    command = [EXECUTABLE, "compile", f"--output={output}", *words, "--", operand]
    outcome = subprocess.run(list(map(str, command)), input=text, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    message = decode(outcome.stderr).strip()
    if outcome.returncode == _CANNOT_START:
        message += "\nCompiling needs LLVM, MLIR and lld 22. On Debian: apt install libmlir-22 libllvm22 lld-22"
    if outcome.returncode != 0:
        raise CompileError(message or f"the compiler ended with status {outcome.returncode}")
    return message
