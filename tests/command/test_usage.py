"""Help, the version and wrong command lines."""

import re

from commands import CommandTest
from places import ROOT

COMMANDS = "compile", "run", "bench", "stream", "inspect", "opt"


class Usage(CommandTest):
    def test_version(self):
        self.assertRegex(self.kiln("--version"), r"\Akiln \d+\.\d+\.\d+\n\Z")

    def test_help_and_manual_name_the_same_commands_and_options(self):
        overview, options = self.kiln("--help"), set()
        for command in COMMANDS:
            self.assertIn(f"  {command} ", overview)
            text = self.kiln(command, "--help")
            self.assertEqual(text, self.kiln("help", command))
            options |= set(re.findall(r"--[a-z-]+", text))
        manual = (ROOT / "docs/command-line.md").read_text()
        self.assertEqual(set(re.findall(r"--[a-z][a-z-]+", manual)), options | {"--version"})

    def test_no_command(self):
        self.assertEqual(self.kiln(status=2), "")
        self.assertIn("usage:", self.errors)

    def test_wrong_command_lines(self):
        for line, saying in {
            "frobnicate": "no command 'frobnicate'",
            "run": "expected a file",
            "run graph.mlir a.npy": "expected one file",
            "run graph.mlir --json": "no option '--json'",
            "run graph.mlir -i": "expects INPUT",
            "run graph.mlir -o --interpret": "expects FILE.npz",
            "run graph.mlir --interpret=yes": "no value",
            "run graph.mlir --threads 0": "number from 1",
            "run graph.mlir --threads 2x": "number from 1",
            "run graph.mlir --threads 99999999999999999999": "number from 1",
            "run graph.mlir --entry f --entry g": "--entry is given twice",
            "run libx.so --interpret": "expects a graph",
            "bench graph.mlir --seconds nan": "positive number",
            "stream graph.mlir --batch 1 --feed a=b": "expected --data",
            "run graph.mlir -i a.npy b.npy": "each input needs an -i",
            "run - -i right=-": "standard input can be read only once",
            "run graph.mlir -o - --trace -": "cannot both go to standard output",
            "stream graph.mlir --data - -i - --batch 1 --feed a=a": "standard input can be read only once",
            "stream graph.mlir --data a.npy b.npy --feed a=b": "expected --batch",
            "stream graph.mlir --data a.npy --batch 1": "expected --feed",
            "stream graph.mlir --data a.npy --batch 1 b.npy": "expected one file",
            "stream graph.mlir --data a.npy --batch 1 --feed a=a -o ./a.npy": "-o would overwrite a.npy",
            "stream graph.mlir --data a.npy --batch 1 --feed a=a --trace a.npy": "--trace would overwrite a.npy",
            "stream - --data - --batch 1 --feed a=a": "read only once",
            "stream graph.mlir --batch 0": "number from 1",
            "stream graph.mlir --prefetch -1": "number from 0",
            "stream graph.mlir --feed arg0": "ARG=COLUMN",
            "stream graph.mlir --carry =arg0": "OUT=ARG",
            "compile graph.mlir": "expected -o",
            "compile graph.mlir -o a.so -o b.so": "given twice",
            "compile graph.mlir -o a.so --emit pdf": "ir, mlir, llvm, asm, ptx, dot or html",
            "compile graph.mlir -o a.so --target tpu": "expects cpu",
            "compile graph.mlir -o a.so --shape 2x3": "arg0=32x20x64",
            "compile graph.mlir -o a.so --shape arg0=2x": "arg0=32x20x64",
            "compile graph.mlir -o a.so --shape arg0=-2x3": "arg0=32x20x64",
            "compile graph.mlir -o a.so --custom-call f=": "TARGET",
            "compile graph.mlir -o a.txt": "ends in .so",
            "compile graph.mlir -o a.so --cpu abacus": "abacus",
            "bench graph.mlir --disable-pass nonsense": "nonsense",
            "opt graph.mlir --passes nonsense": "no pass is called 'nonsense'",
        }.items():
            with self.subTest(line):
                self.refused(*line.split(), saying=saying, status=2)

    def test_spellings_of_options(self):
        self.write("-graph", (self.folder / "graph.mlir").read_text())
        usual = self.kiln("run", "graph.mlir", "--interpret", "-i", "a.npy", "-i", "b.npy")
        self.assertEqual(self.kiln("run", "--interpret", "-ia.npy", "--input=b.npy", "--", "-graph"), usual)
