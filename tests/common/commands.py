"""Runs the command as a user would, in an empty folder whose name has a space."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from graphs import LEFT, RIGHT, SUBTRACT
from places import KILN

MODES = (), ("--interpret",)


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln test ")))
        self.temporary = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln temporary ")))
        self.environment = os.environ | {"TMPDIR": str(self.temporary), "KILN_POISON": "1"}
        self.write("graph.mlir", SUBTRACT)
        self.save("a.npy", LEFT)
        self.save("b.npy", RIGHT)

    def tearDown(self):
        self.assertEqual(list(self.temporary.iterdir()), [])

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def save(self, name, array):
        np.save(self.folder / name, array)

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def start(self, *words, **options):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([KILN, *words], cwd=self.folder, env=self.environment, **streams | options)

    def kiln(self, *words, status=0, input=b"", **options):
        """Gives standard output, and leaves standard error in `self.errors`."""
        process = self.start(*words, **options)
        output, errors = process.communicate(input)
        self.errors = errors.decode(errors="replace")
        self.assertEqual(process.returncode, status, f"{words}: {self.errors}")
        self.assertNotRegex(self.errors, "internal error|Sanitizer|runtime error:")
        return (output or b"").decode()

    def refused(self, *words, saying, status=1, **options):
        """The command must fail with that message, and change no file."""
        before = self.files()
        self.kiln(*words, status=status, **options)
        self.assertRegex(self.errors, f"error: .*{saying}")
        self.assertEqual(self.files(), before)

    def results(self, *words, **options):
        self.kiln("run", *words, "-o", "out.npz", **options)
        with np.load(self.folder / "out.npz") as archive:
            return [archive[f"out{i}"] for i in range(len(archive))]

    def assert_results(self, found, *expected):
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)

    def output_of(self, *words, **options):
        """Runs another program, which must succeed."""
        done = subprocess.run(words, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=False, **options)
        self.assertEqual(done.returncode, 0, f"{words}: {done.stdout}")
        return done.stdout

    def cc(self, *words):
        subprocess.run(["cc", *words], cwd=self.folder, check=True)
