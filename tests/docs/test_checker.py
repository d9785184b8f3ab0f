"""The checker itself: each kind of block passes when it is right, and fails when it is wrong."""

import tempfile
import unittest
from pathlib import Path

from check import check_page, install

FENCE = "```"
# Marks, language and code, with what makes the code wrong.
CASES = [
    ("", "sh", "test -f crf.mlir\ntrue", ("crf", "absent")),
    ("", "console", "$ kiln --version\nkiln ...", ("kiln ...", "oven ...")),
    ("<!-- python: x = 2 -->", "python", "assert x == 2", ("2", "3")),
    ("", "pycon", ">>> 1 + 1\n2", ("2", "3")),
    ("<!-- around: int type = KILN_TYPE_F32;\n...\nassert(n == 4); -->", "c", "size_t n = kiln_data_type_bytes(type);",
     ("(type)", "(type + 1)")),
    ("", "c", "int twice(int x)\n{\n    return 2 * x;\n}", ("* x", "* y")),
    ("", "cmake", "get_target_property(type Kiln::runtime TYPE)", ("runtime", "absent")),
    ("<!-- from: runtime/abi.h -->", "c", "KILN_OK,\n...\nKILN_BAD_SIZES,", ("OK", "NO_MEMORY")),
]  # fmt: skip


class Checker(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        install(cls.folder / "prefix")

    def faults(self, text):
        (self.folder / "page.md").write_text(text)
        return check_page(self.folder / "page.md", self.folder / "prefix")

    def test_blocks(self):
        for marks, language, code, (right, wrong) in CASES:
            with self.subTest(code):
                self.assertEqual(self.faults(f"{marks}\n{FENCE}{language}\n{code}\n{FENCE}\n"), [])
                self.assertTrue(self.faults(f"{marks}\n{FENCE}{language}\n{code.replace(right, wrong)}\n{FENCE}\n"))

    def test_what_is_needed_is_needed_up_to_the_next_heading(self):
        page = "<!-- needs: absent_module -->\n<!-- run: false -->\n"
        self.assertEqual(self.faults(page), [])
        self.assertTrue(self.faults(page + "## Next\n<!-- run: false -->\n"))

    def test_no_code_is_passed_over_in_silence(self):
        for start, is_allowed in (
            ("```", False),
            ("```make", False),
            ("```text", True),
            ("<!-- skip: no -->\n```", True),
        ):
            self.assertEqual(not self.faults(f"{start}\nfalse\n{FENCE}\n"), is_allowed, start)

    def test_links(self):
        self.assertEqual(self.faults("# The `--emit` flag\n[a](page.md#the---emit-flag) [b](prefix) `[c](code)`"), [])
        self.assertEqual(len(self.faults('[a](absent.md) [b](#absent) <img src="absent.png">')), 3)
