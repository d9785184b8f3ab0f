"""Skips what needs the CUDA Toolkit, where kiln finds none."""

import functools
import subprocess
import unittest

from graphs import SUBTRACT
from places import KILN


@functools.cache
def has_toolkit():
    """Any other refusal is left for the tests to fail on."""
    command = KILN, "compile", "-", "--target=cuda", "--emit=ptx", "-o-"
    errors = subprocess.run(command, input=SUBTRACT, capture_output=True, text=True).stderr
    return "needs the CUDA Toolkit" not in errors


def need_toolkit():
    if not has_toolkit():
        raise unittest.SkipTest("the CUDA Toolkit is missing")
