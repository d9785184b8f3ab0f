"""Tests that use an installed kiln from a scratch folder. Both have a space in their path."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from installation import environment_for, install, library_folder


def need(*programs):
    return unittest.skipUnless(all(map(shutil.which, programs)), f"needs {' and '.join(programs)}")


class ScratchTest(unittest.TestCase):
    environment: dict[str, str] | None = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln user ")))

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def call(self, *words, fails=False, **options):
        """Gives all that the command prints."""
        options = {"cwd": self.folder, "env": self.environment} | options
        done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
        self.assertEqual(done.returncode != 0, fails, f"{words}:\n{done.stdout}")
        return done.stdout

    def dynamic_section(self, path):
        return self.call("readelf", "--dynamic", path)

    def assert_trains(self, program):
        """Runs a build of the CRF example."""
        self.assertIn("The results are right.", self.call(self.folder / program))


class InstalledTest(ScratchTest):
    prefix_name = "the prefix"
    prefix: Path
    libraries: Path

    @classmethod
    def setUpClass(cls):
        cls.prefix = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / cls.prefix_name
        install(cls.prefix)
        cls.libraries = library_folder(cls.prefix)
        cls.environment = environment_for(cls.prefix)
