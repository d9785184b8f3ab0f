"""The headers, libraries and pkg-config files of an installed tree."""

import re
import shlex

from harness import InstalledTest, need
from places import BUILD, ROOT

HEADERS = {
    "kiln_runtime": ["abi.h", "custom_call.h", "loader.h", "views.h"],
    "kiln_arrays": ["arrays.h", "trace.h"],
    "kiln_stream": ["stream.h"],
}
CLIENT = """
#include <kiln/arrays.h>
#include <kiln/loader.h>
#include <kiln/stream.h>
int main(void)
{
    KilnArrayFile file;
    KilnArrayError error;
    kiln_stream_close(NULL);
    return kiln_data_type_bytes(KILN_TYPE_F64) != 8 || kiln_parse_arrays("PK", 2, &file, &error);
}"""


class Tree(InstalledTest):
    def declared_functions(self, headers):
        """As the compiler reads them."""
        self.write({"all.c": "".join(f"#include <kiln/{header}>\n" for header in headers)})
        self.call("gcc", "-fsyntax-only", "-aux-info", "declared", "-I", self.prefix / "include", "all.c")
        found = re.findall(r"/kiln/(\S+):\d+:\w+ \*/ extern .*?(\w+) \((?!\*)", (self.folder / "declared").read_text())
        return {function for header, function in found if header in headers}

    def exported_symbols(self, library):
        return set(self.call("nm", "--dynamic", "--defined-only", "-j", self.libraries / f"lib{library}.so").split())

    def test_each_header_compiles_alone(self):
        headers = sorted((self.prefix / "include/kiln").iterdir())
        self.assertCountEqual([header.name for header in headers], sum(HEADERS.values(), []))
        strict = "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror"
        self.write({f"{header.stem}.c": f'#include "{header}"\n#include "{header}"\n' for header in headers})
        sources = [f"{header.stem}.c" for header in headers]
        self.call("cc", "-std=c11", *strict, *sources)
        self.call("c++", "-std=c++11", "-xc++", *strict, *sources)

    @need("gcc")
    def test_libraries_export_what_their_headers_declare(self):
        for library, headers in HEADERS.items():
            self.assertEqual(self.exported_symbols(library), self.declared_functions(headers))
            self.assertIn(f"soname: [lib{library}.so.0]", self.dynamic_section(self.libraries / f"lib{library}.so"))

    def test_archives_keep_to_their_prefix(self):
        for library in HEADERS:
            symbols = self.call(
                "nm", "--extern-only", "--defined-only", "-j", self.libraries / f"lib{library}.a"
            ).split()
            self.assertEqual({symbol.split("_")[0] for symbol in symbols}, {"kiln"})

    def test_cpp_links_every_function(self):
        functions = [function for library in HEADERS for function in self.exported_symbols(library)]
        includes = "".join(f"#include <kiln/{header}>\n" for header in sum(HEADERS.values(), []))
        table = ", ".join(f"(void *){function}" for function in functions)
        self.write({"all.cpp": f"{includes}void *all[] = {{{table}}};\nint main() {{}}"})
        self.call("c++", "all.cpp", "-I", self.prefix / "include", "-L", self.libraries, *(f"-l{x}" for x in HEADERS))

    def test_the_loader_needs_only_libc(self):
        needed = re.findall(r"NEEDED.*\[(.*)\]", self.dynamic_section(self.libraries / "libkiln_runtime.so"))
        self.assertEqual([name for name in needed if not name.startswith("ld-linux")], ["libc.so.6"])

    @need("pkg-config")
    def test_pkg_config(self):
        self.write({"client.c": CLIENT})
        for static, linking in ([], f"-Wl,-rpath,{self.libraries}"), (["--static"], "-static"):
            flags = self.call("pkg-config", "--cflags", "--libs", *static, "kiln-stream")
            self.call("cc", "client.c", *shlex.split(flags), linking)
            self.call("./a.out")

    def test_cmake_targets(self):
        project = """
            cmake_minimum_required(VERSION 3.20)
            project(client C)
            find_package(Kiln ${WANTED} REQUIRED)
            foreach(library stream stream_static)
              add_executable(${library} client.c)
              target_link_libraries(${library} Kiln::${library})
            endforeach()"""
        self.write({"client.c": CLIENT, "CMakeLists.txt": project})
        self.call("cmake", "-Bbuild", "-GNinja", "-DWANTED=0.1;COMPONENTS;kiln;runtime;arrays;stream")
        self.call("ninja", "-Cbuild")
        for program, is_shared in ("build/stream", True), ("build/stream_static", False):
            self.call(self.folder / program)
            self.assertEqual("libkiln_runtime.so.0" in self.dynamic_section(program), is_shared)
        self.assertIn("no component gpu", self.call("cmake", "build", "-DWANTED=COMPONENTS;gpu", fails=True))
        self.assertIn('version "99"', self.call("cmake", "build", "-DWANTED=99", fails=True))

    def test_nothing_leads_back_to_the_build(self):
        for path in filter(lambda path: path.is_file(), self.prefix.rglob("*")):
            self.assertNotRegex(path.name, "libcuda|cudasim")
            if path.suffix == ".a":
                continue
            is_elf = path.read_bytes().startswith(b"\x7fELF")
            text = self.dynamic_section(path) if is_elf else path.read_text(errors="replace")
            for folder in f"{BUILD}/", f"{ROOT}/", "first prefix":
                self.assertFalse(folder in text, f"{path} names {folder}")
