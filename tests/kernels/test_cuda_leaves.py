import numpy as np
from simulated import CudaTest
from stages import kiln

WIDE_LOAD, WIDE_STORE = r"ld\.global\.nc\.v4", r"st\.global\.v4"
SUM = """{size}
func @main(%x: {type}[{shape}]) {{
  %zero = constant 0 : {type}[]
  %y = reduce %x, %zero axes=[{axes}] with=add
  return %y
}}"""
# Composes maps x -> a x + b, which do not commute.
AFFINE = """(%a, %b, %c, %d) {
    %scale = mul %a, %c
    %moved = mul %b, %c
    %shift = add %moved, %d
    return %scale, %shift
  }"""
SCATTER = """func @main(%x: {type}[{size}], %updates: {type}[{count},1], %places: i32[{count}]) {{
  %y = scatter %x, %updates, %places {combiner}
  return %y
}}"""
PRODUCT = """{size}
func @main(%a: {type}[{m},{k}], %b: {type}[{k},{n}]) {{
  %c = dot %a, %b contracted=1
  %y = {epilogue} %c
  return %y
}}"""
SORT = """{size}
func @main(%x: {type}[{shape}]) {{
  %places = iota axis=1 : i32[{shape}]
  %sorted, %order = sort %x, %places {keep} (%a, %i, %b, %j) {{
    {comparison}
    return %first
  }}
  return %sorted, %order
}}"""


class Points(CudaTest):
    def test_a_fused_loop_is_one_launch_of_16_byte_accesses(self):
        graph = "{}\nfunc @main(%x: f32[{n}], %y: f32[{n}]) {{\n%e = tanh %x\n%z = mul %e, %y\nreturn %z\n}}"
        for size, n, sizes in (("", 40003, [{}]), ("size n", "n", [{"n": n} for n in (0, 1, 6, 40003)])):
            self.compile(graph.format(size, n=n), sizes=sizes)
            self.assert_launches(1)
            self.assert_uses(WIDE_LOAD, WIDE_STORE)
            self.assert_coalesced()

    def test_a_transpose_goes_through_shared_memory(self):
        graph = (
            "{}\nfunc @main(%x: f32[{n},200]) {{\n%y = reindex %x[i1, i0] : f32[200,{n}]\n%z = neg %y\nreturn %z\n}}"
        )
        for size, n, sizes in (("", 168, [{}]), ("size n", "n", [{"n": n} for n in (1, 33, 168)])):
            self.compile(graph.format(size, n=n), sizes=sizes)
            self.assert_uses(r"st\.shared", r"bar\.sync")
            self.assert_coalesced()

    def test_a_shift_by_a_multiple_of_2_to_the_32_gives_zero(self):
        self.compile("""func @main(%x: i64[200], %y: i64[200]) {
          %bits = constant 32 : i64[]
          %all = reindex %bits[] : i64[200]
          %amounts = shl %y, %all
          %left = shl %x, %amounts
          %right = shr %x, %amounts
          return %left, %right
        }""")

    def test_a_stencil_stays_coalesced(self):
        parts = "\n".join(f"%x{shift} = reindex %x[i0 + {shift}] : f32[40000]" for shift in (1, 3, 5))
        self.compile(f"func @main(%x: f32[40008]) {{\n{parts}\n%y = muladd %x1, %x3, %x5\nreturn %y\n}}")
        self.assert_coalesced()

    def test_gathered_rows_are_read_whole(self):
        self.compile(
            """func @main(%table: f32[500,64], %rows: i32[300]) {
              %zero = constant 0 : i32[]
              %columns = reindex %zero[] : i32[300]
              %y = gather %table, %rows, %columns : f32[300,1,64]
              return %y
            }""",
            indices=500,
        )
        self.assert_uses(WIDE_LOAD, WIDE_STORE)
        self.assert_coalesced()

    def test_more_buffers_than_a_kernel_has_parameters(self):
        numbers = range(220)
        arguments = ", ".join(f"%x{i}: f32[]" for i in numbers)
        body = "\n".join(f"%y{i} = add %x{i}, %x{i - 1 if i else 0}" for i in numbers)
        self.compile(f"func @main({arguments}) {{\n{body}\nreturn {', '.join(f'%y{i}' for i in numbers)}\n}}")
        self.assertLess(self.ptx().count(".param .u64"), 1000)
        self.assertNotIn("param_400", self.ptx())


class Reductions(CudaTest):
    def test_rows_use_shuffles(self):
        self.compile(SUM.format(size="", type="f32", shape="300,1000", axes=1))
        self.assert_launches(1)
        self.assert_uses(r"shfl\.sync", WIDE_LOAD)
        self.assert_coalesced()

    def test_columns_are_read_side_by_side(self):
        self.compile(SUM.format(size="", type="f64", shape="3001,128", axes=0))
        self.assert_uses(r"st\.shared")
        self.assert_coalesced()
        self.assert_parallel()

    def test_one_long_sum_is_shared_among_blocks(self):
        for size, n, sizes in (("", 300001, [{}]), ("size n", "n", [{"n": n} for n in (0, 5, 300001)])):
            self.compile(SUM.format(size=size, type="i32", shape=n, axes=0), sizes=sizes)
            self.assert_launches(2)
            self.assert_parallel()

    def test_a_body_that_does_not_commute_keeps_its_order(self):
        self.compile(f"""func @main(%x: i32[3,40000], %y: i32[3,40000]) {{
          %one = constant 1 : i32[]
          %ones = reindex %one[] : i32[3,40000]
          %odd = or %x, %ones
          %p, %q = reduce %odd, %y, %one, %one axes=[1] {AFFINE}
          return %p, %q
        }}""")
        self.assert_parallel()

    def test_an_empty_array_is_not_read(self):
        graph = """size n
        func @main(%x: f32[n], %start: i64[]) {
          %first = gather %x, %start : f32[min(n, 1)]
          %zero = constant 0 : f32[]
          %sum = reduce %first, %zero axes=[0] with=add
          return %sum
        }"""
        self.compile(graph, sizes=[{"n": 0}, {"n": 3}])

    def test_a_softmax_is_one_kernel(self):
        graph = """{}
        func @main(%x: f32[{n},500]) {{
          %lowest = constant -inf : f32[]
          %zero = constant 0 : f32[]
          %most = reduce %x, %lowest axes=[1] with=max
          %top = reindex %most[i0] : f32[{n},500]
          %below = sub %x, %top
          %e = exp %below
          %sums = reduce %e, %zero axes=[1] with=add
          %spread = reindex %sums[i0] : f32[{n},500]
          %y = div %e, %spread
          return %y
        }}"""
        for size, n, sizes in (("", 301, [{}]), ("size n", "n", [{"n": n} for n in (1, 301)])):
            self.compile(graph.format(size, n=n), sizes=sizes)
            self.assert_launches(1)
            self.assertEqual(self.function["workspace"]["shared_bytes"], 0)


class Prefixes(CudaTest):
    def test_along_rows_columns_and_one_long_line(self):
        graph = """{}
        func @main(%x: i32[{shape}]) {{
          %start = constant 3 : i32[]
          %y = prefix %x, %start axis={axis} with=add
          return %y
        }}"""
        for shape, axis in (("200,700", "1"), ("700,256", "0"), ("200001", "0"), ("200000", "0 reversed")):
            self.compile(graph.format("", shape=shape, axis=axis))
            self.assert_parallel()
        self.compile(graph.format("size n", shape="n", axis=0), sizes=[{"n": n} for n in (0, 1, 33, 100001)])

    def test_a_body_that_does_not_commute_keeps_its_order(self):
        self.compile(f"""func @main(%x: i32[50000], %y: i32[50000]) {{
          %one = constant 1 : i32[]
          %ones = reindex %one[] : i32[50000]
          %odd = or %x, %ones
          %p, %q = prefix %odd, %y, %one, %one axis=0 {AFFINE}
          return %p, %q
        }}""")
        self.assert_parallel(share=0.05)


class Scatters(CudaTest):
    def test_sums_use_native_atomics(self):
        for element in ("f32", "f64", "i32", "i64"):
            self.compile(SCATTER.format(type=element, size=20000, count=30000, combiner="with=add"), indices=20000)
            self.assert_uses(r"(atom|red)\.[\w.]*add")
            self.assertNotIn(".cas", self.ptx())

    def test_narrow_elements_are_widened_for_them(self):
        for combiner in ("with=add", "with=max"):
            self.compile(SCATTER.format(type="i8", size=20000, count=30000, combiner=combiner), indices=100)
            self.assertIn("by atomics", self.explanation())

    def test_other_bodies_use_compare_and_swap(self):
        for combiner in ("with=max", "with=mul"):
            self.compile(SCATTER.format(type="f32", size=20000, count=30000, combiner=combiner), indices=20000)
            self.assert_uses(r"atom\.[\w.]*cas")

    def test_a_histogram_is_counted_in_shared_memory(self):
        self.compile(SCATTER.format(type="i32", size=50, count=100000, combiner="with=add"), indices=50)
        self.assert_uses(r"(atom|red)\.[\w.]*shared")
        self.assertIn("through a copy in each block's shared memory", self.explanation())

    def test_updates_that_do_not_commute_meet_in_order(self):
        combiner = "(%old, %new) {\n%twice = add %old, %old\n%mixed = xor %twice, %new\nreturn %mixed\n}"
        for element in ("i32", "i8"):
            self.compile(SCATTER.format(type=element, size=100, count=3000, combiner=combiner), indices=100)
            self.assert_parallel(share=0.1)

    def test_constant_indices_need_no_atomics(self):
        places = ", ".join(str(i * 7 % 600) for i in range(500))
        self.compile(f"""func @main(%x: f32[600], %updates: f32[500,1]) {{
          %places = constant [{places}] : i32[500]
          %y = scatter %x, %updates, %places with=add
          return %y
        }}""")
        self.assert_launches(1)
        self.assertNotRegex(self.ptx(), r"atom\.|red\.")


class Products(CudaTest):
    def test_tiles_go_through_shared_memory(self):
        for element, m, k, n in (("f32", 70, 50, 90), ("i32", 33, 100, 65), ("f64", 20, 3000, 24)):
            self.compile(PRODUCT.format(size="", type=element, m=m, k=k, n=n, epilogue="neg"))
            self.assert_uses(r"ld\.shared\.v")
            self.assertNotIn("libcublas", kiln("inspect", self.graph, "--target", "cuda"))

    def test_with_symbolic_sizes(self):
        sizes = [{"m": m, "k": k} for m, k in ((1, 1), (5, 0), (67, 35))]
        self.compile(PRODUCT.format(size="size m\nsize k", type="f32", m="m", k="k", n=40, epilogue="neg"), sizes=sizes)

    def test_a_large_one_goes_to_cublas(self):
        self.compile(PRODUCT.format(size="", type="f32", m=330, k=320, n=340, epilogue="tanh"))
        self.assertIn("libcublas", kiln("inspect", self.graph, "--target", "cuda"))

    def test_a_convolution_is_a_tiled_product(self):
        self.compile("""func @main(%x: f32[2,18,18,8], %filters: f32[3,3,8,32]) {
          %windows = reindex %x[i0, i1 + i3, i2 + i4, i5] : f32[2,16,16,3,3,8]
          %y = dot %windows, %filters contracted=3
          return %y
        }""")
        self.assert_launches(1)
        self.assert_uses(r"ld\.shared\.v")


class Sorts(CudaTest):
    BY_KEY = "%first = lt %a, %b"
    BY_GAP = "%gap = sub %a, %b\n%zero = constant 0 : i32[]\n%first = lt %gap, %zero"

    def test_rows_that_fit_a_block_take_few_launches(self):
        self.compile(SORT.format(size="", type="f32", shape="40,100", keep="", comparison=self.BY_KEY))
        self.assertLessEqual(len(self.launches), 2)

    def test_long_rows_are_stable(self):
        for element, comparison in (("i32", self.BY_KEY), ("i64", self.BY_KEY), ("i32", self.BY_GAP)):
            self.compile(SORT.format(size="", type=element, shape="2,5000", keep="", comparison=comparison), indices=99)
            self.assert_never_waits()
            self.assert_parallel(share=0.1)

    def test_a_symbolic_length(self):
        text = SORT.format(size="size n", type="f32", shape="2,n", keep="", comparison=self.BY_KEY)
        self.compile(text, sizes=[{"n": n} for n in (0, 1, 1024, 1025, 3100)])
        self.assert_never_waits()

    def test_the_first_few_need_no_merging(self):
        self.compile(
            SORT.format(size="", type="i32", shape="2,9000", keep="keep=20", comparison=self.BY_KEY), indices=999
        )
        self.assertLessEqual(len(self.launches), 4)


class Functions(CudaTest):
    def test_each_is_within_4_ulp_over_its_whole_range(self):
        exact = {
            name: getattr(np, name)
            for name in ("sqrt", "cbrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan", "tanh")
        }
        exact |= {"rsqrt": lambda x: 1 / np.sqrt(x), "logistic": lambda x: 1 / (1 + np.exp(-x))}
        paired = {"pow": np.power, "atan2": np.arctan2, "rem": np.fmod, "div": np.divide}
        lines = [f"%{name} = {name} %x{', %y' * (name in paired)}" for name in exact | paired]
        results = ", ".join(f"%{name}" for name in exact | paired)
        random = np.random.default_rng(0)
        for element, dtype in (("f32", np.float32), ("f64", np.float64)):
            heading = f"func @main(%x: {element}[6000], %y: {element}[6000]) {{"
            self.compile("\n".join([heading, *lines, f"return {results}", "}"]), sizes=())
            anything = np.frombuffer(random.bytes(2000 * dtype().itemsize), dtype)
            edges = np.resize(dtype([0, -0.0, 1, -1, np.inf, -np.inf, np.nan, np.finfo(dtype).smallest_subnormal]), 500)
            x = np.concatenate([anything, edges, random.normal(0, 2, 2000), random.normal(0, 60, 1500)], dtype=dtype)
            y = random.permutation(x)
            np.savez(self.folder / "in.npz", x, y)
            with np.errstate(all="ignore"):
                wanted = [function(np.longdouble(x)) for function in exact.values()]
                wanted += [function(np.longdouble(x), np.longdouble(y)) for function in paired.values()]
                for name, got, want in zip(
                    exact | paired, self.run_library(self.folder / "libgraph.so"), wanted, strict=True
                ):
                    rounded = want.astype(dtype)
                    close = np.abs(got - want) <= 4 * np.spacing(np.abs(rounded))
                    right = close | (got == rounded) | (np.isnan(got) & np.isnan(want))
                    self.assertTrue(right.all(), f"{name} of {x[~right][:3]}, {y[~right][:3]} is {got[~right][:3]}")
