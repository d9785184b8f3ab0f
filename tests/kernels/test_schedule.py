import platform
import re
import unittest

from stages import KernelTest

AVX2 = ("--cpu", "x86-64-v3")
GATHERS = r"masked\.(gather|scatter)"
DOT = "func @main(%a: f32[{m},{k}], %b: f32[{k},{n}]) {{\n %c = dot %a, %b contracted=1\n return %c\n}}"


@unittest.skipUnless(platform.machine() == "x86_64", "the expected shapes are those of AVX2")
class Schedule(KernelTest):
    def assert_no_gathers(self):
        self.assertNotRegex(next((self.folder / "dump").glob("*.mlir")).read_text(), GATHERS)

    def test_dense_axes_become_one_vector_loop_with_a_tail(self):
        self.compile("func @main(%x: f32[67,5,3]) {\n %y = exp %x\n return %y\n}", *AVX2)
        self.assert_count("schedule", r"for t\d+ < 125", 1)
        self.assert_count("schedule", r"out0\[tail \+ 1000\]", 1)
        self.assertFalse(self.function["uses_threads"])

    def test_large_work_gets_threads(self):
        self.compile("func @main(%x: f32[300000]) {\n %y = exp %x\n return %y\n}", *AVX2)
        self.assertTrue(self.function["uses_threads"])

    def test_a_dot_has_a_register_tile_and_packed_panels(self):
        self.compile(DOT.format(m=96, k=200, n=160), *AVX2)
        self.assert_count("schedule", "= fold add", 12)
        self.assert_has("schedule", r"tmp\d+\[.*\] =")

    def test_a_single_row_is_not_worth_packing(self):
        self.compile(DOT.format(m=1, k=200, n=160), *AVX2)
        self.assert_lacks("schedule", "tmp")

    def test_a_narrow_factor_is_widened_while_it_is_packed(self):
        self.compile(
            """func @main(%a: f32[50,90], %b: i8[90,77]) {
          %wide = convert %b : f32[90,77]
          %c = dot %a, %wide contracted=1
          return %c
        }""",
            *AVX2,
        )
        self.assert_lacks("swap", "tmp")
        self.assert_has("schedule", r"convert .*\n *tmp")

    def test_a_deep_dot_is_taken_in_blocks(self):
        self.compile(DOT.format(m=80, k=9001, n=70), *AVX2)
        self.assertLess(self.function["workspace"]["shared_bytes"], 9001 * 70 * 4 / 2)

    def test_dots_of_symbolic_size(self):
        sizes = [
            {"m": m, "k": k, "n": n} for m, k, n in [(0, 3, 2), (2, 0, 3), (1, 1, 1), (13, 2500, 37), (100, 70, 90)]
        ]
        self.compile("size m\nsize k\nsize n\n" + DOT.format(m="m", k="k", n="n"), *AVX2, sizes=sizes)
        self.assert_has("schedule", "parallel for")

    def test_weights_are_packed_outside_a_loop(self):
        self.compile(
            """func @main(%x: f32[1,96], %w: f32[96,96]) {
          %count = constant 30 : i64[]
          %turned = reindex %w[i1, i0] : f32[96,96]
          %y = loop %count, %x (%i, %old) {
            %mixed = dot %old, %turned contracted=1
            %scale = constant 0.1 : f32[]
            %spread = reindex %scale[] : f32[1,96]
            %new = mul %mixed, %spread
            return %new
          }
          return %y
        }""",
            *AVX2,
        )
        self.assertNotIn("load arg1", self.after("schedule").partition("carrying")[2])

    def test_transposes_and_short_strides_use_shuffles(self):
        for shape, turned in [("100,70", "70,100"), ("1000,3", "3,1000"), ("3,1000", "1000,3")]:
            self.compile(
                f"""func @main(%x: f32[{shape}]) {{
              %t = reindex %x[i1, i0] : f32[{turned}]
              %y = neg %t
              return %y
            }}""",
                *AVX2,
            )
            self.assert_has("schedule", "shuffle")
            self.assert_no_gathers()

    def test_the_inside_of_a_pad_has_no_tests(self):
        self.compile(
            """func @main(%x: f32[400]) {
          %zero = constant 0 : f32[]
          %y = pad %x, %zero low=[3] high=[5]
          return %y
        }""",
            *AVX2,
        )
        self.assert_has("schedule", r"for t\d+ < 49 .*\n *leaf.*\n *%\d+: f32 = load arg0.*\n *out0")

    def test_bytes_under_a_pad_fill_the_vector_and_are_masked_only_at_the_ends(self):
        self.compile(
            """size n
        func @main(%x: i8[n,20]) {
          %fill = constant -7 : i8[]
          %y = pad %x, %fill low=[1, 2] high=[1, 5]
          return %y
        }""",
            *AVX2,
            sizes=[{"n": n} for n in (1, 2, 50)],
            indices=100,
        )
        self.assert_has("schedule", "leaf of 32 lanes")
        text = next((self.folder / "dump").glob("*.mlir")).read_text()
        guarded = re.findall(r"llvm\.load .*vector<32xi8>\n.*yield.*\n.*else.*\n.*\n.*masked\.load", text)
        self.assertTrue(guarded)
        self.assertEqual(len(guarded), text.count("masked.load"))

    def test_a_sum_of_gathered_elements_reads_its_indices_in_order(self):
        self.compile(
            """func @main(%table: f32[5000], %places: i32[300,20]) {
          %picked = gather %table, %places : f32[300,20,1]
          %zero = constant 0 : f32[]
          %sums = reduce %picked, %zero axes=[1, 2] with=add
          %y = tanh %sums
          return %y
        }""",
            *AVX2,
            indices=5000,
        )
        self.assert_lacks("schedule", r"20\*lane")

    def test_a_long_sum_is_shared_among_threads(self):
        self.compile(
            """func @main(%x: f32[1000003]) {
          %start = constant 5 : f32[]
          %y = reduce %x, %start axes=[0] with=add
          return %y
        }""",
            *AVX2,
        )
        self.assert_count("schedule", "parallel for", 1)

    def test_a_fold_that_does_not_commute_keeps_its_order(self):
        self.compile(
            """func @main(%x: i32[1000]) {
          %zero = constant 0 : i32[]
          %y = reduce %x, %zero axes=[0] (%old, %new) {
            %empty = eq %new, %zero
            %kept = select %empty, %old, %new
            return %kept
          }
          return %y
        }""",
            *AVX2,
        )
        self.assert_lacks("schedule", r"\blane\b")

    def test_a_prefix_sum_runs_in_vectors(self):
        self.compile(
            """func @main(%x: f32[3,203]) {
          %zero = constant 0 : f32[]
          %y = prefix %x, %zero axis=1 reversed with=add
          return %y
        }""",
            *AVX2,
        )
        self.assert_has("schedule", "shuffle")
        self.assert_no_gathers()

    def test_a_long_prefix_is_shared_among_threads(self):
        graph = """{}
        func @main(%x: f32[{}]) {{
          %start = constant 3 : f32[]
          %y = prefix %x, %start axis={} with=add
          %z = neg %y
          return %z
        }}"""
        for size, shape, axis in [("", "140001", 0), ("", "140000,3", "0 reversed"), ("size n", "2,n", 1)]:
            lengths = [{"n": n} for n in (0, 1, 4096, 300000)] if size else [{}]
            self.compile(graph.format(size, shape, axis), *AVX2, sizes=lengths)
            self.assert_has(
                "schedule", r"parallel for[^:]*leaf[^$]*shuffle" if axis != "0 reversed" else "parallel for"
            )

    def test_rows_of_a_scatter_go_to_the_threads_that_own_them(self):
        self.compile(
            """func @main(%x: f32[5000,32], %rows: f32[20000,1,32], %places: i32[20000]) {
          %zero = constant 0 : i32[]
          %zeros = reindex %zero[] : i32[20000]
          %y = scatter %x, %rows, %places, %zeros with=add
          return %y
        }""",
            *AVX2,
            indices=5000,
        )
        self.assert_has("schedule", r"parallel for t\d+ < workers")


class Outline(KernelTest):
    def chain(self, length):
        steps = "".join(f"%a{i} = mul %x{i}, %y\n%x{i + 1} = max %a{i}, %y\n" for i in range(length))
        self.compile(f"func @main(%x0: f32[], %y: f32[]) {{\n{steps}return %x{length}\n}}")

    def test_long_straight_line_code_is_cut(self):
        self.chain(3000)
        self.assertGreater(self.after("outline").count("routine"), 2)

    def test_so_is_a_long_graph_that_keeps_rejoining(self):
        steps = "".join(
            f"%a{i} = mul %x{i}, %y\n%b{i} = div %a{i}, %y\n%x{i + 1} = max %b{i}, %x{i}\n" for i in range(1500)
        )
        self.compile(f"func @main(%x0: f32[100], %y: f32[100]) {{\n{steps}return %x1500\n}}")
        self.assertGreater(self.after("outline").count("routine"), 2)

    def test_short_code_is_not(self):
        self.chain(100)
        self.assert_lacks("outline", "routine")
