"""Reads a Markdown page: its fenced blocks, the marks that stand before them, its headings and its links."""

import re
import textwrap
from dataclasses import dataclass, field

PARTS = re.compile(
    r"""^(?P<indent>[ ]*)(?P<fence>`{3,})(?P<language>[\w+-]*)[^\n`]*\n(?P<code>.*?)^(?P=indent)(?P=fence)$
      | ^[ ]*<!--\s*(?P<mark>\w+):(?P<value>.*?)-->
      | ^\#+[ ](?P<heading>[^\n]+)""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
HIDDEN_BLOCKS = {"run": "sh", "python": "python"}
MARKS = {"skip", "file", "from", "around"}


class Fault(Exception):
    """Something that the page shows is not so."""


@dataclass
class Block:
    line: int
    language: str
    code: str
    needs: list[str]
    marks: dict[str, str] = field(default_factory=dict)

    def whole_code(self):
        """With the hidden code that stands around it."""
        before, *after = re.split(r"(?m)^\s*\.\.\.\s*$", self.marks.get("around", ""), maxsplit=1)
        return "\n".join([before, self.code, *after]).lstrip("\n")


def read_blocks(text):
    needs: list[str] = []
    marks = {}
    for part in PARTS.finditer(text):
        line = text.count("\n", 0, part.start()) + 1
        value = textwrap.dedent(part["value"] or "").strip()
        if part["heading"]:
            needs = []
        elif part["fence"]:
            yield Block(line, part["language"], textwrap.dedent(part["code"]), needs, marks)
            marks = {}
        elif part["mark"] == "needs":
            needs = needs + value.replace(",", " ").split()
        elif part["mark"] in HIDDEN_BLOCKS:
            yield Block(line, HIDDEN_BLOCKS[part["mark"]], value + "\n", needs)
        elif part["mark"] in MARKS and value:
            marks[part["mark"]] = value
        else:
            raise Fault(f"line {line}: '{part['mark']}' is no mark, or has no value")


def anchors(text):
    """As GitHub spells them."""
    seen: dict[str, int] = {}
    for heading in filter(None, (part["heading"] for part in PARTS.finditer(text))):
        anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        seen[anchor] = seen.get(anchor, -1) + 1
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor


def broken_links(path):
    prose = PARTS.sub(lambda part: part["heading"] or "", path.read_text())
    prose = re.sub(r"`[^`]*`", "", prose)
    for link in re.findall(r"""(?:\]\(|\b(?:src|href)=")([^)"\s]+)""", prose):
        if re.match(r"[a-z]+:", link):
            continue
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target.read_text())):
            yield link
