"""The man page, and completion as each shell really offers it."""

import re

from harness import InstalledTest, need
from places import ROOT

KINDS = ["asm", "dot", "html", "ir", "llvm", "mlir", "ptx"]
BASH = """
source "$1/share/bash-completion/completions/kiln"
read -ra COMP_WORDS <<<"$2"
[[ $2 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_kiln
printf '%s\n' "${COMPREPLY[@]}"
"""
FISH = """
source $argv[1]/share/fish/vendor_completions.d/kiln.fish
complete --do-complete $argv[2] | cut -f 1
"""
# zsh completes only at a terminal. There, compadd is wrapped to write its matches to a file.
ZSH_SETUP = """
fpath=($KILN_PREFIX/share/zsh/site-functions $fpath)
autoload compinit && compinit -u -d ./zcompdump
compadd() {
    local -a found
    ((${@[(I)-[ODA]]})) || { builtin compadd -O found "$@"; print -rl -- $found >>matches }
    builtin compadd "$@"
}
finish() { exit }
zle -N finish && bindkey '^B' finish && print ready
"""
ZSH = """
zmodload zsh/zpty
: >matches
zpty shell "KILN_PREFIX=${(q)1} zsh -f -i"
zpty -w shell 'source ./setup.zsh'
zpty -r shell seen '*ready*'
zpty -w -n shell "$2"$'\\t\\C-b'
zpty -r shell >/dev/null
cat matches
"""


class Manual(InstalledTest):
    def commands(self):
        return re.findall(r"(?m)^  ([a-z]\S*)", self.call("kiln", "--help"))

    def options(self, command):
        return re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", self.call("kiln", command, "--help"))

    def check_completion(self, *shell):
        def offers(line):
            return sorted(set(self.call(*shell, self.prefix, line, timeout=60).split()))

        self.assertLessEqual(set(self.commands()), set(offers("kiln ")))
        for command in self.commands():
            self.assertEqual(offers(f"kiln {command} --"), sorted(self.options(command)))
        self.assertEqual(offers("kiln compile --emit "), KINDS)
        self.assertEqual(offers("kiln run x --target cu"), ["cuda"])
        self.assertEqual(offers("kiln opt --disable-pass hois"), ["hoist"])
        self.assertEqual(offers("kiln compile --triple a"), ["aarch64-linux-gnu"])
        for line, item in (
            ("kiln compile --cpu x86-64-v2,cascadel", "cascadelake"),
            ("kiln opt --passes a,hois", "hoist"),
        ):
            self.assertEqual([offer.split(",")[-1] for offer in offers(line)], [item])

    def test_bash(self):
        self.check_completion("bash", "-c", BASH, "bash")

    @need("fish")
    def test_fish(self):
        self.check_completion("fish", "--no-config", "-c", FISH)

    @need("zsh")
    def test_zsh(self):
        self.write({"setup.zsh": ZSH_SETUP})
        self.check_completion("zsh", "-fc", ZSH, "zsh")

    @need("groff")
    def test_man_page(self):
        page = self.prefix / "share/man/man1/kiln.1"
        self.assertEqual(self.call("groff", "-man", "-ww", "-z", page), "")
        text = self.call("groff", "-man", "-Tascii", "-P-cbou", "-rLL=500n", page)
        sections = dict(re.findall(r"(?ms)^   kiln (\w+)\n(.*?)(?=^ {0,3}\w)", text))
        self.assertEqual(list(sections), self.commands())
        for command, section in sections.items():
            described = self.call("kiln", command, "--help").replace("`", "").split("\n", 1)[1]
            self.assertEqual(section.split(), described.split())

    def test_man_page_has_each_variable_that_is_read(self):
        sources = [
            path
            for folder in ("backends", "compiler", "runtime", "tools/kiln")
            for path in (ROOT / folder).rglob("*.c")
        ]
        read = {name for path in sources for name in re.findall(r'getenv\("(KILN_\w+)"', path.read_text())}
        section = (self.prefix / "share/man/man1/kiln.1").read_text().split(".SH ENVIRONMENT")[1].split(".SH")[0]
        self.assertEqual(set(re.findall(r"(?m)^\.B (KILN_\w+)", section)), read)
