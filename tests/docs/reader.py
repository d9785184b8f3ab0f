"""Does what a reader of one page would do with each of its blocks, in a scratch folder."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from installation import environment_for, library_folder
from page import Fault
from places import BUILD, ROOT

TIME_LIMIT = 300
C_HEADERS = "assert.h math.h stdbool.h stdint.h stdio.h stdlib.h string.h".split()
DEFINES_FUNCTION = re.compile(r"^\w[^\n;=]*\([^;{}]*\)\s*\{", re.MULTILINE)
CONTROL_FLOW = re.compile(r"(for|if|while|switch|else)\b")


def matches(shown, output):
    """`...` stands for anything, and white space at the ends of lines is ignored."""

    def tidy(text):
        return "\n".join(line.rstrip() for line in text.strip().splitlines())

    pieces = re.split(r"\s*\.\.\.\s*", tidy(shown))
    return re.fullmatch(".*".join(map(re.escape, pieces)), tidy(output), re.DOTALL) is not None


def check_excerpt(code, name):
    lines = (line.strip() for line in (ROOT / name).read_text().splitlines())
    for line in map(str.strip, code.splitlines()):
        if line not in ("", "...") and line not in lines:
            raise Fault(f"{name} does not go on to the line: {line}")


class Reader:
    def __init__(self, scratch, prefix):
        self.scratch, self.prefix, self.folder = scratch, prefix, scratch / "page"
        shutil.copytree(ROOT / "docs/examples", self.folder / "docs/examples")
        shutil.copy(ROOT / "docs/examples/crf/crf.mlir", self.folder)
        (self.folder / "build").mkdir()
        (self.folder / "build/bin").symlink_to(prefix / "bin")
        (scratch / "bin").mkdir()
        for name in "python", "python3":
            (scratch / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
            (scratch / "bin" / name).chmod(0o755)

        # As if kiln were installed under /usr.
        self.environment = environment_for(prefix)
        self.environment |= {
            "PATH": f"{scratch / 'bin'}:{self.environment['PATH']}",
            "CPATH": str(prefix / "include"),
            "LIBRARY_PATH": str(library_folder(prefix)),
            "LD_LIBRARY_PATH": str(library_folder(prefix)),
            "PYTHONPATH": str(BUILD / "python"),
            "XDG_CACHE_HOME": str(scratch / "cache"),
            "SOURCE": str(ROOT),
        }
        self.python = subprocess.Popen(
            [sys.executable, "-B", Path(__file__).with_name("interpreter.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.environment,
            text=True,
        )

    def close(self):
        self.python.communicate()

    def has(self, need):
        return shutil.which(need, path=self.environment["PATH"]) or not self.ask_python("module", need)

    def follow(self, block):
        """Returns whether there was anything to check."""
        code, language = block.whole_code(), block.language
        if "from" in block.marks:
            check_excerpt(block.code, block.marks["from"])
        elif "file" in block.marks:
            path = self.folder / block.marks["file"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(code)
        elif language == "console":
            self.run_console(code)
        elif language == "sh":
            self.run_shell(code)
        elif language in ("python", "pycon"):
            if fault := self.ask_python(language, code):
                raise Fault(fault)
        elif language in ("c", "cpp"):
            self.run_c(code, language)
        elif language == "cmake":
            self.run_cmake(code)
        elif language == "text":
            return False
        else:
            raise Fault(f"nothing runs a '{language}' block: give it another language or a mark (tests/docs/README.md)")
        return True

    def run_shell(self, script, may_fail=False):
        place = self.scratch / "place"
        done = subprocess.run(
            ["bash", "-ec", f"trap 'pwd >{shlex.quote(str(place))}' EXIT\n{script}"],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
        )
        self.folder = Path(place.read_text().removesuffix("\n"))
        if done.returncode != 0 and not may_fail:
            raise Fault(f"exit status {done.returncode} from\n{script.strip()}\n{done.stdout}")
        return done.stdout

    def run_console(self, code):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
            output = self.run_shell(command, may_fail="error" in shown)
            if not matches(shown, output):
                raise Fault(f"$ {command}should print\n{shown}but prints\n{output}")

    def ask_python(self, language, code):
        assert self.python.stdin and self.python.stdout
        print(json.dumps([str(self.folder), language, code]), file=self.python.stdin, flush=True)
        return json.loads(self.python.stdout.readline() or '"Python has ended"')

    def run_c(self, code, language):
        """Statements become the body of main, with the headers and libraries that the page has made so far."""
        compiler = "cc" if language == "c" else "c++"
        functions = [found[0] for found in DEFINES_FUNCTION.finditer(code) if not CONTROL_FLOW.match(found[0])]
        if not functions:
            includes = re.findall(r"(?m)^#include.*\n", code)
            body = re.sub(r"(?m)^#include.*\n", "", code)
            code = "".join(includes) + f"int main(void)\n{{\n{body}\nreturn 0;\n}}\n"
        source = self.scratch / f"block.{language}"
        source.write_text(code)

        headers = [*C_HEADERS, *sorted(self.prefix.glob("include/kiln/*.h")), *sorted(self.folder.glob("*.h"))]
        words = [compiler, "-Wall", "-Werror", "-Wno-unused", "-I.", *(f"-include{name}" for name in headers), source]
        if functions and not any(re.search(r"\bmain\(", function) for function in functions):
            self.run_shell(shlex.join(map(str, [*words, "-fsyntax-only"])))
            return
        program = self.scratch / "block"
        libraries = [
            *sorted(self.folder.glob("lib*.so")),
            "-lkiln_stream",
            "-lkiln_arrays",
            "-lkiln_runtime",
            "-lm",
            "-pthread",
        ]
        words += ["-o", program, "-Wl,--as-needed", *libraries, f"-Wl,-rpath,{self.folder}"]
        self.run_shell(shlex.join(map(str, words)) + "\n" + shlex.quote(str(program)))

    def run_cmake(self, code):
        if "project(" not in code:
            code = f"cmake_minimum_required(VERSION 3.25)\nproject(page C)\nfind_package(Kiln REQUIRED)\n{code}"
        (self.folder / "CMakeLists.txt").write_text(code)
        build = shlex.quote(str(self.scratch / f"cmake{abs(hash(self.folder))}"))
        self.run_shell(f"cmake -S . -B {build} -G Ninja\ncmake --build {build}")
