"""The checks that are too slow for CTest. After a build in build/, run:

    PYTHONPATH=tests/common python3 tests/package/from_source.py

They take the committed tree for FetchContent, and move build/ aside for a moment, so run nothing else in it meanwhile.
"""

import json
import os
import shutil
import unittest

from harness import ScratchTest, need
from installation import environment_for
from places import BUILD, ROOT

EXAMPLES = ROOT / "docs/examples"
PARENT = """
cmake_minimum_required(VERSION 3.25)
project(parent C)
enable_testing()
set(BUILD_SHARED_LIBS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_options(-Wconversion -Werror -ffast-math)

include(FetchContent)
FetchContent_Declare(Kiln GIT_REPOSITORY ${kiln_url} GIT_TAG ${kiln_commit})
FetchContent_MakeAvailable(Kiln)
kiln_add_library(crf GRAPH crf.mlir)

add_executable(train main.c)
target_compile_options(train PRIVATE -w)
target_link_libraries(train PRIVATE crf m)
add_executable(open open.c)
target_link_libraries(open PRIVATE Kiln::runtime)
install(TARGETS crf)
"""
OPEN = """
#include <kiln/loader.h>
int main(int count, char **words)
{
    KilnLibrary *library;
    return count != 2 || kiln_library_open(words[1], &library, 0) || !kiln_library_function(library, "main");
}"""


class FromSource(ScratchTest):
    def test_fetch_content(self):
        shutil.copytree(EXAMPLES / "crf", self.folder, dirs_exist_ok=True)
        self.write({"CMakeLists.txt": PARENT, "open.c": OPEN})
        commit = self.call("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        source = f"-Dkiln_url={ROOT.as_uri()}", f"-Dkiln_commit={commit}"
        own_choices = "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-O0", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
        self.call("cmake", "-Bbuild", "-GNinja", *source, *own_choices)
        self.call("ninja", "-Cbuild")
        self.assert_trains("build/train")
        self.call("build/open", "build/libcrf.so")
        self.assertIn("no work to do", self.call("ninja", "-Cbuild"))

        self.assertIn("CMAKE_BUILD_TYPE:STRING=Debug", (self.folder / "build/CMakeCache.txt").read_text())
        commands = json.loads((self.folder / "build/compile_commands.json").read_text())
        (command,) = (entry["command"] for entry in commands if entry["file"] == str(self.folder / "open.c"))
        self.assertNotRegex(command, "_GNU_SOURCE|-ffp-contract|-std=| -w |kiln-src")
        self.assertIn("Total Tests: 0", self.call("ctest", "--test-dir", "build", "--show-only"))
        self.call("cmake", "--install", "build", "--prefix", "stage")
        self.assertCountEqual([path.name for path in self.folder.glob("stage/*/*")], ["libcrf.so", "crf.h"])

        os.utime(self.folder / "build/_deps/kiln-src/tools/kiln/main.c")
        self.assertIn("Compiling graph", self.call("ninja", "-Cbuild"))

    def test_the_runtime_alone(self):
        """With a compiler for graphs from elsewhere, as when cross-compiling."""
        self.call("cmake", "-S", ROOT, "-Bruntime", "-GNinja", "-DKILN_COMPILER=OFF", "-DKILN_WERROR=ON")
        self.assertNotRegex((self.folder / "runtime/CMakeCache.txt").read_text(), "llvm-config|KILN_CLANG")
        self.call("ninja", "-Cruntime")
        self.call("cmake", "--install", "runtime", "--prefix", "stage")
        shutil.rmtree(self.folder / "runtime")
        project = f"""
            cmake_minimum_required(VERSION 3.20)
            project(user C)
            find_package(Kiln REQUIRED COMPONENTS runtime)
            kiln_add_library(crf SHARED GRAPH "{EXAMPLES}/crf/crf.mlir")
            add_executable(open open.c)
            target_link_libraries(open Kiln::runtime)"""
        self.write({"CMakeLists.txt": project, "open.c": OPEN})
        self.environment = os.environ | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
        self.call("cmake", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={self.folder}/stage")
        self.call("ninja", "-Cbuild")
        self.call("build/open", "build/libcrf.so")

    @need("dpkg-deb", "dpkg-shlibdeps", "file")
    def test_the_debian_package(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder / "packed")
        (package,) = self.folder.glob("packed/kiln_*.deb")
        depends = self.call("dpkg-deb", "--field", package, "Depends")
        for name in "lld-22", "libllvm22", "libmlir-22", "zlib1g", "libc6":
            self.assertIn(name, depends)
        self.assertNotRegex(depends, "clang|openblas|llvm-22-dev")
        if shutil.which("lintian"):
            self.call("lintian", "--allow-root", "--fail-on", "error,warning", package)

        self.call("dpkg-deb", "--extract", package, "root")
        aside = BUILD.rename(BUILD.with_name(f"{BUILD.name}-aside"))
        self.addCleanup(aside.rename, BUILD)
        self.environment = environment_for(self.folder / "root/usr")
        self.call("cmake", "-S", self.folder / "root/usr/share/doc/kiln/examples/cmake", "-Bbuild", "-GNinja")
        self.assertIn(f"{self.folder}/root/usr/bin/kiln", self.call("ninja", "-Cbuild", "-v"))
        self.assert_trains("build/train")
        self.call("kiln", "compile", EXAMPLES / "crf/crf.mlir", "-o", "libcrf.so")
        self.call("cc", EXAMPLES / "crf/main.c", "-I.", "./libcrf.so", "-lm", "-o", "train")
        self.assert_trains("train")


if __name__ == "__main__":
    unittest.main()
