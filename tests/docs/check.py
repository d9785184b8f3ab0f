"""usage: check.py PAGE.md...

Runs the commands and code that pages of the manual show, and checks their links. README.md here has the rules.
"""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "common"))

from installation import install  # noqa: E402
from page import Fault, broken_links, read_blocks  # noqa: E402
from reader import Reader  # noqa: E402


def check_page(path, prefix):
    """Returns what is wrong. Blocks build on each other, so the first that fails ends the page."""
    faults = [f"{path}: error: the link to {link} leads nowhere" for link in broken_links(path)]
    checked = skipped = 0
    with tempfile.TemporaryDirectory() as scratch, closing(Reader(Path(scratch), prefix)) as reader:
        for block in read_blocks(path.read_text()):
            missing = [need for need in block.needs if not reader.has(need)]
            if missing or "skip" in block.marks:
                print(f"{path}:{block.line}: skipped: {block.marks.get('skip') or 'needs ' + ', '.join(missing)}")
                skipped += 1
                continue
            try:
                checked += reader.follow(block)
            except Fault as fault:
                return [*faults, f"{path}:{block.line}: error: {fault}"]
    print(f"{path}: {checked} blocks checked, {skipped} skipped")
    return faults


def main(pages):
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder) / "prefix"
        install(prefix)
        faults = [fault for page in pages for fault in check_page(Path(page), prefix)]
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
