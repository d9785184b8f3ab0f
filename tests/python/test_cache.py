"""The cache of compiled libraries."""

import os
import shutil
import subprocess
from unittest import mock

import kiln
from graphs import LEFT, RIGHT, binary
from harness import PackageTest
from kiln import _cache


class Cache(PackageTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, KILN_CACHE_DIR=str(self.folder / "cache")))
        self.compiler = self.enterContext(mock.patch("subprocess.run", wraps=subprocess.run))

    def entries(self):
        return set(self.folder.glob("cache/*/*"))

    def compiles(self, op="add", **options):
        """Whether the compiler had to run. Either way the answer must be right."""
        self.compiler.reset_mock()
        expected = {"add": LEFT + RIGHT, "subtract": LEFT - RIGHT, "multiply": LEFT * RIGHT}[op]
        self.assert_same(kiln.compile(binary(op), **options)(LEFT, RIGHT), expected)
        return self.compiler.called

    def test_hits_only_for_the_same_work(self):
        self.assertTrue(self.compiles())
        self.assertFalse(self.compiles(threads=1))
        self.assertTrue(self.compiles("subtract"))
        self.assertTrue(self.compiles(strided="left"))
        self.assertTrue(self.compiles(cache=False))
        with mock.patch.object(_cache, "_machine", return_value=b"another processor"):
            self.assertTrue(self.compiles())
        another_build = self.folder / "kiln"
        another_build.write_bytes(b"another build")
        with mock.patch.object(_cache, "EXECUTABLE", another_build):
            self.assertTrue(self.compiles())
        self.assertFalse(self.compiles())

    def test_follows_the_content_of_files(self):
        graph = self.folder / "graph.mlir"
        for op, expected in ("add", LEFT + RIGHT), ("subtract", LEFT - RIGHT):
            graph.write_text(binary(op))
            self.assert_same(kiln.compile(graph)(LEFT, RIGHT), expected)
        linked = self.folder / "linked.o"
        for value in 1, 2:
            subprocess.run(["cc", "-xc", "-c", "-", "-o", linked], input=f"int x = {value};", text=True, check=True)
            self.assertEqual([self.compiles(link=linked), self.compiles(link=linked)], [True, False])

    def test_replaces_a_damaged_entry(self):
        self.compiles("subtract")
        (other,) = self.entries()
        self.compiles()
        (entry,) = self.entries() - {other}
        whole = entry.read_bytes()
        for damaged in b"", whole[:4000] + bytes([whole[4000] ^ 1]) + whole[4001:], other.read_bytes():
            entry.write_bytes(damaged)
            self.assertEqual([self.compiles(), self.compiles()], [True, False])

    def test_drops_what_was_used_longest_ago(self):
        self.compiles("add")
        self.compiles("subtract")
        for entry in self.entries():
            os.utime(entry, (0, 0))
        self.compiles("add")
        os.environ["KILN_CACHE_MB"] = str(sum(entry.stat().st_size for entry in self.entries()) * 1.2 / 2**20)
        self.compiles("multiply")
        self.assertEqual([self.compiles(op) for op in ("add", "multiply", "subtract")], [False, False, True])

    def test_clears_only_its_own_files(self):
        loaded = kiln.compile(binary("add"))
        stranger = loaded.library.path.with_name("notes.txt")
        stranger.touch()
        kiln.clear_cache()
        self.assertEqual(self.entries(), {stranger})
        self.assert_same(loaded(LEFT, RIGHT), LEFT + RIGHT)
        shutil.rmtree(self.folder / "cache")
        kiln.clear_cache()

    def test_works_without_a_folder(self):
        (self.folder / "cache").touch()
        with self.assertWarnsRegex(UserWarning, "cannot use its cache"):
            self.compiles()

    def test_several_processes(self):
        code = """
for _ in range(2):
    assert (kiln.compile(binary("add"))(LEFT, RIGHT) == LEFT + RIGHT).all()
    kiln.clear_cache()
"""
        self.assertEqual([process.wait() for process in [self.start_python(code) for _ in range(3)]], [0, 0, 0])
