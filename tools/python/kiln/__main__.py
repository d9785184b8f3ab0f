"""`python -m kiln` runs the command that this package compiles with."""

import os
import sys

from ._command import EXECUTABLE

os.execv(EXECUTABLE, ["kiln", *sys.argv[1:]])
