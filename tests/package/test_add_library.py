"""kiln_add_library, in projects whose paths have spaces."""

import os
import platform
import re
import unittest

from harness import InstalledTest, need
from places import ROOT

START = "cmake_minimum_required(VERSION 3.20)\nproject(user {})\nfind_package(Kiln REQUIRED)\n"
VECTOR = "tensor<2xf32>"


def function(name, op, type=VECTOR):
    return f"func.func @{name}(%x: {type}) -> {type} {{\n  %0 = {op} : ({type}) -> {type}\n  return %0 : {type}\n}}\n"


NEGATE = function("main", "stablehlo.negate %x")
PROJECT = {
    "CMakeLists.txt": START.format("C CXX")
    + """
    add_subdirectory(program)
    add_subdirectory("the models")
    install(TARGETS program several linked EXPORT user)
    install(EXPORT user DESTINATION lib/cmake/user FILE user-config.cmake)""",
    "program/CMakeLists.txt": """
    add_executable(program program.cpp)
    target_link_libraries(program PRIVATE generated several linked)
    set_target_properties(program PROPERTIES INSTALL_RPATH $ORIGIN/../lib)""",
    "program/program.cpp": """
    #include <stdio.h>
    #include "generated.h"
    #include "linked.h"
    #include "two.h"
    int main()
    {
        float x[2] = {-4, 9}, y[4][2];
        if (generated_main(x, y[0], 0) || two_floor(x, y[1], 0) || two_abs(x, y[2], 0) || linked_main(x, y[3], 0))
            return 1;
        printf("%g %g %g %g", y[0][0], y[1][0], y[2][0], y[3][0]);
    }""",
    "the models/CMakeLists.txt": """
    set(source "${CMAKE_CURRENT_SOURCE_DIR}/a graph.in")
    add_custom_command(OUTPUT "a graph.mlir" COMMAND ${CMAKE_COMMAND} -E copy "${source}" "a graph.mlir"
                       DEPENDS "${source}" VERBATIM)
    kiln_add_library(generated GRAPH "a graph.mlir" ${EXTRA})
    kiln_add_library(several GRAPH several.mlir NAME two ENTRY floor abs SHAPE arg0=2)
    add_library(factor STATIC factor.c)
    set_target_properties(factor PROPERTIES POSITION_INDEPENDENT_CODE ON)
    kiln_add_library(linked SHARED GRAPH linked.mlir CUSTOM_CALL scale=scale_ LINK scale.c factor)""",
    "the models/a graph.in": NEGATE,
    "the models/several.mlir": "".join(function(op, f"stablehlo.{op} %x", "tensor<?xf32>") for op in ("floor", "abs")),
    "the models/linked.mlir": function("main", "stablehlo.custom_call @scale(%x)"),
    "the models/factor.c": "float factor(void) { return 3; }",
    "the models/scale.c": """
    #include <kiln/custom_call.h>
    float factor(void);
    const char *scale_(const KilnCustomCall *call)
    {
        for (int i = 0; i < 2; i++)
            ((float *)call->results[0].data)[i] = factor() * ((float *)call->operands[0].data)[i];
        return 0;
    }""",
}


class AddLibrary(InstalledTest):
    def build(self, *options):
        """Gives the targets whose graphs were compiled."""
        output = self.call("cmake", "--build", "build", "--parallel", "4", *options)
        self.assertNotRegex(output, "(?i)warning")
        return sorted(re.findall(r"Compiling graph .* for (\w+)", output))

    def configure(self, *options):
        self.assertNotIn("Warning", self.call("cmake", "-Bbuild", *options))

    def check_project(self, generator, *options):
        self.write(PROJECT)
        self.configure("-G", generator, *options)
        everything = ["generated", "linked", "several"]
        self.assertEqual(self.build(), everything)
        self.assertEqual(self.call("build/program/program"), "4 -4 4 -12")
        self.configure()
        self.assertEqual(self.build(), [])

        self.write({"the models/a graph.in": function("main", "stablehlo.sign %x")})
        self.write({"the models/factor.c": "float factor(void) { return 5; }"})
        self.assertEqual(self.build(), ["generated"])
        self.assertEqual(self.call("build/program/program"), "-1 -4 4 -20")
        self.configure("-DEXTRA=FLAGS;--disable-pass;hoist")
        self.assertEqual(self.build(), ["generated"])
        os.utime(self.prefix / "bin/kiln")
        self.assertEqual(self.build(), everything)
        self.assertEqual(self.build(), [])

        # As a package manager replaces it: by other bytes with an older date.
        upgrade = self.prefix / "bin/kiln.new"
        upgrade.write_bytes((self.prefix / "bin/kiln").read_bytes() + b"\0")
        upgrade.chmod(0o755)
        os.utime(upgrade, (1e9, 1e9))
        upgrade.replace(self.prefix / "bin/kiln")
        self.assertEqual(self.build(), everything)
        (self.prefix / f"bin/{generator}").touch()
        self.assertEqual(self.build(), [])

    def test_ninja_and_installing(self):
        self.check_project("Ninja")
        self.call("cmake", "--install", "build", "--prefix", "stage")
        (self.folder / "build").rename(self.folder / "gone")
        self.assertEqual(self.call("stage/bin/program"), "-1 -4 4 -20")
        self.assertIn("f32[2]", self.call("kiln", "inspect", "stage/lib/liblinked.so"))

        project = "cmake_minimum_required(VERSION 3.20)\nproject(next C)\nfind_package(user REQUIRED)\n"
        project += "add_executable(next next.c)\ntarget_link_libraries(next several)"
        program = '#include "two.h"\nint main(void) { float x[2] = {-7}, y[2]; return two_abs(x, y, 0) || y[0] != 7; }'
        self.write({"next/CMakeLists.txt": project, "next/next.c": program})
        self.configure("-Snext", "-GNinja", f"-DCMAKE_PREFIX_PATH={self.folder}/stage")
        self.build()
        self.call("build/next")

    @need("make")
    def test_makefiles_and_a_link_to_the_command(self):
        (self.folder / "bin").mkdir()
        (self.folder / "bin/kiln").symlink_to(self.prefix / "bin/kiln")
        self.check_project("Unix Makefiles", f"-DKILN_EXECUTABLE={self.folder}/bin/kiln")

    def test_openblas_is_linked_only_where_needed(self):
        """In a project without C, built in several configurations."""
        svd = ROOT / "docs/examples/truncated_svd/svd.mlir"
        project = f"""
            kiln_add_library(svd GRAPH "{svd}")
            kiln_add_library(shared_svd SHARED GRAPH "{svd}")
            kiln_add_library(plain GRAPH plain.mlir)
            foreach(library svd plain)
              add_executable(with_${{library}} main.cpp)
              target_compile_definitions(with_${{library}} PRIVATE F=${{library}}_main)
              target_link_libraries(with_${{library}} -Wl,--no-as-needed ${{library}})
            endforeach()"""
        program = 'extern "C" int F(); int (*volatile kept)() = F; int main() {}'
        self.write({"CMakeLists.txt": START.format("CXX") + project, "plain.mlir": NEGATE, "main.cpp": program})
        self.configure("-GNinja Multi-Config")
        self.build("--config", "Release")
        for name, needs in ("with_svd", True), ("libshared_svd.so", True), ("with_plain", False):
            self.assertEqual("libopenblas" in self.dynamic_section(f"build/Release/{name}"), needs, name)
        self.configure("-DKILN_OPENBLAS=OFF")
        self.assertIn("OpenBLAS was not found", self.call("ninja", "-Cbuild", "svd", fails=True))

    @need("clang-22")
    @unittest.skipUnless(platform.machine() == "x86_64", "names x86 processors")
    def test_the_triple_follows_the_toolchain(self):
        toolchain = """
            set(CMAKE_SYSTEM_NAME Linux)
            set(CMAKE_SYSTEM_PROCESSOR aarch64)
            set(CMAKE_C_COMPILER clang-22)
            set(CMAKE_C_FLAGS_INIT --target=aarch64-linux-gnu)
            set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)"""
        project = """
            kiln_add_library(arm GRAPH graph.mlir)
            set(KILN_CPU x86-64-v2 x86-64-v3)
            kiln_add_library(x86 GRAPH graph.mlir TRIPLE x86_64-linux-gnu)
            if(TARGET Kiln::runtime)
              message(FATAL_ERROR "That runtime is the host's")
            endif()"""
        self.write({"CMakeLists.txt": START.format("C") + project, "arm.cmake": toolchain, "graph.mlir": NEGATE})
        self.configure("-GNinja", "-DCMAKE_TOOLCHAIN_FILE=arm.cmake")
        self.build()
        self.assertIn("AArch64", self.call("readelf", "--file-header", "build/libarm.a"))
        self.assertIn("x86-64-v2", (self.folder / "build/x86.kiln/x86.h").read_text())

    @need("ptxas")
    def test_cuda(self):
        project = "kiln_add_library(gpu SHARED GRAPH graph.mlir TARGET cuda GPU_ARCH sm_80)"
        self.write({"CMakeLists.txt": START.format("C") + project, "graph.mlir": NEGATE})
        self.configure("-GNinja", "-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--no-undefined")
        self.build()
        self.assertRegex(self.call("kiln", "inspect", "build/libgpu.so"), "target +cuda")

    def test_each_option_of_the_command_has_a_keyword(self):
        options = set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+) [^ ]", self.call("kiln", "compile", "--help")))
        options -= {"--output", "--emit", "--depfile", "--link"}
        keywords = " ".join(f"{option[2:].upper().replace('-', '_')} cuda" for option in options)
        self.write({"CMakeLists.txt": START.format("C") + f"kiln_add_library(x GRAPH x {keywords})", "x": ""})
        self.configure("-GNinja")
        command = self.call("ninja", "-Cbuild", "-tcommands", "x")
        self.assertEqual(set(re.findall(r"(--[\w-]+) cuda", command)), options)

    def test_misuse(self):
        self.write({"CMakeLists.txt": START.format("C") + "kiln_add_library(x ${WORDS})", "g.mlir": "nonsense"})
        for words, message in {
            "": "expected GRAPH and a file",
            "g.mlir": "expected a keyword, such as GRAPH, found 'g.mlir'",
            "GRAPH;g.mlir;CPUS;znver4": "found 'CPUS'",
            "GRAPH;g.mlir;CPU": "expected a value after CPU",
            "GRAPH;g.mlir;STATIC;SHARED": "STATIC or SHARED",
            "GRAPH;g.mlir;NAME;a-b": "C identifier",
            "GRAPH;g.mlir;TARGET;tpu": "cpu or cuda",
            "GRAPH;absent.mlir": "no graph absent.mlir",
        }.items():
            output = " ".join(self.call("cmake", "-Bbuild", "-GNinja", f"-DWORDS={words}", fails=True).split())
            self.assertRegex(output, rf"kiln_add_library\(x\): [^:]*{message}")
        self.configure("-DWORDS=GRAPH;g.mlir")
        self.assertRegex(self.call("ninja", "-Cbuild", fails=True), r"g.mlir:1:\d+: error")
        self.assertIn("found no kiln", self.call("cmake", "build", "-DKILN_EXECUTABLE=/absent/kiln", fails=True))
