"""--emit html, in headless Chromium."""

import json
import re
import unittest

from browser import CHROMIUM, Browser
from commands import CommandTest
from graphs import identity
from reported import AVX2, MODEL, MODEL_SOURCE, chain, exponential


@unittest.skipUnless(CHROMIUM, "needs Chromium")
class Page(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, graph, fragment="", *words):
        self.write("model.py", MODEL_SOURCE)
        self.write("graph.mlir", graph)
        self.kiln("compile", "graph.mlir", "--emit=html", "-opage.html", *AVX2, *words)
        self.browser.open(self.folder / "page.html", fragment)
        return self.browser

    def text(self, selector):
        return "\n".join(self.browser.each(selector))

    def test_lines_lead_to_kernels_and_kernels_to_assembly(self):
        page = self.open(MODEL, "form=assembly")
        self.assertEqual([url for url in page.requests if not url.startswith("data:")], page.requests[:1])
        page.click("#source [data-line='7'] [data-kernel='4']")
        self.assertEqual(self.text("#kernel h2"), "#4 sqrt at model.py:7")
        self.assertEqual(page.each("#kernel-list .related", "e.dataset.kernel"), ["3", "4"])
        self.assertIn("sqrt", self.text("#kernel-code .keyword"))
        self.assertNotRegex(self.text("#kernel-code .keyword"), "fmadd|fmla")

        page.click("#kernel-list [data-kernel='1']")
        self.assertEqual(self.text("#source .chosen .text"), "    hidden = jnp.tanh(x @ w)")
        self.assertRegex(self.text("#kernel-code .keyword"), "fmadd|fmla")
        self.assertNotIn("sqrt", self.text("#kernel-code .keyword"))
        page.press("s")
        self.assertEqual(re.findall(r"stablehlo\.(\w+)", self.text("#source .chosen")), ["dot_general", "tanh"])

    def test_forms_filter_and_order(self):
        page = self.open(MODEL, "kernel=4")
        self.assertRegex(self.text("#kernel-code .text"), r"^leaf i0 < 64, i1 < 64\n(.*\n)*.*= sqrt")
        page.press("l")
        self.assertRegex(self.text("#kernel-code .text"), r"leaf of \d+ lanes")
        self.assertNotIn("tanh", self.text("#kernel-code"))
        page.evaluate("order.value = 'operations', order.dispatchEvent(new Event('change'))")
        page.settle()
        self.assertEqual(page.each("#kernel-list .row", "e.dataset.kernel"), ["4", "1", "2"])
        page.press("/tanh")
        self.assertEqual(page.each("#kernel-list .row", "e.dataset.kernel"), ["1"])

    def test_passes_in_order_with_times_and_changes(self):
        page = self.open(MODEL, "view=passes", "--dump-ir=dump")
        self.assertRegex(self.text("#pass h2"), "^dead-code")
        self.assertRegex(self.text("#pass-code .removed .text"), r"^ *%\d+′ = cos %\d+ : f32\[64,64\]$")
        self.assertEqual(page.each("#pass-code .added"), [])
        page.click("#idle")
        rows = page.each("#pass-list .row", "[e.firstChild.firstChild.textContent, e.lastChild.textContent]")
        timed = re.findall(r"(?m) ms  (.*?)(?: \(no change\))?$", (self.folder / "dump/times.txt").read_text())
        self.assertEqual([name for name, time in rows if re.fullmatch(r"[\d.]+ [mµ]?s", time)], timed)
        seen = {}
        while (title := self.text("#pass h2")) not in seen or seen[title] != page.evaluate("location.hash"):
            seen[title] = page.evaluate("location.hash")
            if title.startswith("count-loops"):
                self.assertIn("= while", self.text("#pass-code .removed"))
                self.assertIn("= loop", self.text("#pass-code .added"))
            page.press("j")
        self.assertRegex("\n".join(seen), "(?s)count-loops.*fuse.*schedule.*program")

    def test_the_workspace_over_time(self):
        page = self.open(MODEL, "view=workspace")
        size = json.loads(self.kiln("inspect", "graph.mlir", "--json", *AVX2))["functions"][0]["workspace"]
        self.assertIn(f"Workspace: {size['shared_bytes'] / 1000:.3g} kB", self.text("#pools h2"))
        boxes = page.each(".block rect", "e.getBoundingClientRect().toJSON()")
        hidden, spare = sorted(sorted(boxes, key=lambda box: -box["height"])[:2], key=lambda box: box["left"])
        # The product lasts from the first kernel to the last, and the loop's second buffer only as long as the loop.
        self.assertAlmostEqual(hidden["height"], spare["height"], delta=1)
        self.assertAlmostEqual(hidden["right"], spare["right"], delta=1)
        self.assertGreater(hidden["width"], 2 * spare["width"])
        self.assertLess(min(hidden["bottom"], spare["bottom"]), max(hidden["top"], spare["top"]) + 1)
        page.click("#buffer-list [data-kernel='1']")
        self.assertEqual(self.text("#kernel h2"), "#1 dot at model.py:6")
        page.click("#kernel dd a[href*=buffer]")
        self.assertEqual(len(page.each(".block.chosen")), 1)

    def test_symbolic_sizes_can_be_tried(self):
        page = self.open(exponential("?"), "size.n0=500")
        self.assertIn("2 kB = 4*n0", self.text("#kernel"))
        page.click("[data-size=n0]")
        page.evaluate("document.activeElement.select()")
        page.press("9000")
        self.assertIn("36 kB = 4*n0", self.text("#kernel"))

    def test_only_python_is_quoted(self):
        self.write("secret.txt", "password\n" * 10)
        (self.folder / "link.py").symlink_to("secret.txt")
        self.open(MODEL.replace('model.py":6', 'secret.txt":6').replace("model.py", "link.py"))
        self.assertIn("could not read", self.text("#source"))
        self.assertNotIn("password", (self.folder / "page.html").read_text())

    def test_light_and_dark(self):
        page = self.open(identity("0xf32"))
        colour = "getComputedStyle(document.body).backgroundColor"
        before = page.evaluate(colour)
        page.press("23t1")
        self.assertNotEqual(page.evaluate(colour), before)

    def test_pages_differ_only_in_their_times(self):
        self.write("graph.mlir", MODEL)
        first, second = (self.kiln("compile", "graph.mlir", "--emit=html", "-o-").splitlines() for _ in range(2))
        self.assertEqual([a.split(":")[0] for a, b in zip(first, second, strict=True) if a != b], ['  "nanoseconds"'])

    def test_five_thousand_ops(self):
        page = self.open(chain(50, 100), "file=graph&line=5003&form=assembly")
        self.assertIn("stablehlo.minimum", self.text("#source .chosen"))
        self.assertIn("min", self.text("#kernel-code .keyword"))
        for key in "2jj3":
            page.press(key)
            self.assertLess(page.evaluate("document.querySelectorAll('*').length"), 30000)
        self.assertLess((self.folder / "page.html").stat().st_size, 3e6)
