"""An installed copy of kiln, for the tests of the package and of the manual."""

import os
import subprocess

from places import BUILD


def install(prefix):
    """Installs somewhere else and then moves the tree, which must not mind."""
    first = prefix.with_name("first prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", first], stdout=subprocess.DEVNULL, check=True)
    first.rename(prefix)


def library_folder(prefix):
    return next(prefix.rglob("libkiln_runtime.so")).parent


def environment_for(prefix):
    """What lets a shell, CMake and pkg-config find the installation."""
    return os.environ | {
        "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(library_folder(prefix) / "pkgconfig"),
    }
