"""For the tests of the Python package: arrays that speak only DLPack, and a folder and a cache for each test."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np

# A sanitised extension needs the sanitiser loaded into Python, but the command brings its own.
PRELOAD = os.environ.pop("LD_PRELOAD", "")


class Exporter:
    """An array that speaks only DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class VersionedExporter(Exporter):
    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)


class PackageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        shared_cache = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.enterClassContext(mock.patch.dict(os.environ, KILN_CACHE_DIR=shared_cache))

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln test ")))

    def assert_same(self, found, expected):
        self.assertIsInstance(found, np.ndarray)
        np.testing.assert_array_equal(found, expected, strict=True)

    def start_python(self, code, **environment):
        """The child imports this module too, to keep the preloaded sanitiser from the command."""
        environment = os.environ | {"LD_PRELOAD": PRELOAD} | environment
        command = [sys.executable, "-B", "-c", f"import sys, harness, kiln\nfrom graphs import *\n{code}"]
        return subprocess.Popen(command, cwd=Path(__file__).parent, env=environment)
