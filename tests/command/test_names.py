"""Names from a graph may hold any bytes, and reach every output as no more than text."""

import json
import unittest

from browser import CHROMIUM, Browser
from commands import CommandTest
from drawing import GRAPHVIZ, Drawing

MARKUP = """</script><img src=x onerror=alert(1)>&amp;"'\\N*/ ??/"""
HOSTILE = (MARKUP + "<!--\n#error é\x1b[2J").encode() + b"\xff\\"
AS_JSON = HOSTILE.decode(errors="replace")
AS_TEXT = MARKUP + r"<!--\x0a#error é\x1b[2J\xff" + "\\"
# A kernel's label has only the last part of a path.
FILE = '<img src=x onerror=alert(1)>&amp;"\\N\x1b.py'


def quoted(name):
    return '"' + "".join(f"\\{byte:02X}" for byte in name) + '"'


GRAPH = f"""
func.func public @{quoted(HOSTILE)}(%x: tensor<8xf32> loc({quoted(HOSTILE)}))
    -> (tensor<8xf32> {{jax.result_info = {quoted(HOSTILE)}}}) {{
  // </script><img src=x onerror=alert(1)>
  %0 = stablehlo.exponential %x : tensor<8xf32> loc({quoted(b"</script><!--/" + FILE.encode())}:3:1)
  return %0 : tensor<8xf32>
}}"""


class Names(CommandTest):
    def setUp(self):
        super().setUp()
        self.graph = "<img src=x>&.mlir"
        self.write(self.graph, GRAPH)

    def compile(self, *words):
        return self.kiln("compile", self.graph, b"--entry=" + HOSTILE, *words)

    def test_json(self):
        library = json.loads(self.kiln("inspect", self.graph, b"--entry=" + HOSTILE, "--json"))
        (function,), (kernel,) = library["functions"], library["kernels"]
        names = function["name"], function["arguments"][0]["source_name"], function["results"][0]["source_name"]
        self.assertEqual([*names, kernel["function"]], [AS_JSON] * 4)
        self.assertEqual(kernel["label"], f"exp at {FILE}:3")

    def test_terminal(self):
        text = self.kiln("inspect", self.graph, b"--entry=" + HOSTILE)
        self.assertEqual(text.count(AS_TEXT), 4)
        self.assertNotIn("\x1b", text)

    def test_header(self):
        self.compile("-olibnames.so")
        self.write("use.c", '#include "names.h"\n')
        for language in "-xc -std=c99", "-xc++ -std=c++11":
            self.cc(*language.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "use.c")
        self.assertEqual((self.folder / "names.h").read_text("ascii").count("<img src=x onerror=alert(1)>"), 2)

    @unittest.skipUnless(GRAPHVIZ, "needs Graphviz")
    def test_dot(self):
        drawing = Drawing(self.compile("--emit=dot", "-o-"))
        shown = FILE.replace("\x1b", r"\x1b")
        self.assertEqual(drawing.lines[0], AS_TEXT)
        self.assertEqual(drawing.clusters, {f"#1 exp at {shown}:3": ["exp"]})
        self.assertIn((f"arg0 {AS_TEXT}"[:80] + "...", "exp"), drawing.edges)

    @unittest.skipUnless(CHROMIUM, "needs Chromium")
    def test_html(self):
        self.compile("--emit=html", "-opage.html")
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(self.folder / "page.html")
        self.assertEqual(browser.each("#kernel h2"), [f"#1 exp at {FILE}:3"])
        self.assertEqual(browser.each("#source-tabs a"), [FILE, self.graph])
        self.assertIn(f"{self.graph} {AS_JSON} for", browser.each("h1")[0])
        browser.press("s")
        self.assertIn("  // </script><img src=x onerror=alert(1)>", browser.each("#source .text"))
        for key in "ll2jjjjj3":
            browser.press(key)
            self.assertEqual(browser.each("img"), [])
