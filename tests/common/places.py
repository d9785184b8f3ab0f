"""Where the checkout and the build under test are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KILN = Path(os.environ.get("KILN", ROOT / "build/bin/kiln")).resolve()
BUILD = KILN.parents[1]
STAND_IN_DRIVER = BUILD / "lib/cudasim/libcuda.so.1"
CLANG = os.environ.get("CLANG", "clang-22")
