"""How arrays reach their arguments, and how results come back."""

import numpy as np
from commands import MODES, CommandTest
from graphs import LEFT, RIGHT, SYMBOLIC, TRUNCATE, identity


class Inputs(CommandTest):
    def test_ways_to_name_arguments(self):
        np.savez(self.folder / "unnamed.npz", LEFT, RIGHT)
        np.savez_compressed(self.folder / "named.npz", right=RIGHT, arg0=LEFT)
        np.savez(self.folder / "part.npz", right=RIGHT)
        self.save("rate=2 a.npy", LEFT)
        self.kiln("compile", "graph.mlir", "-o", "libgraph.so")
        for program in ["libgraph.so"], ["graph.mlir", "--interpret"]:
            for inputs in [
                ["a.npy", "b.npy"],
                ["arg1=b.npy", "left=a.npy"],
                ["b.npy", "arg0=a.npy"],
                ["unnamed.npz"],
                ["named.npz"],
                ["part.npz", "rate=2 a.npy"],
            ]:
                with self.subTest(program=program, inputs=inputs):
                    self.assert_results(self.results(*program, *[f"-i{i}" for i in inputs]), LEFT - RIGHT)

    def test_an_input_from_a_pipe(self):
        found = self.results("graph.mlir", "--interpret", "-i-", "-ib.npy", input=(self.folder / "a.npy").read_bytes())
        self.assert_results(found, LEFT - RIGHT)

    def test_arrays_as_people_save_them(self):
        self.save("a.npy", np.asfortranarray(LEFT.astype(">f4")))
        self.save("b.npy", RIGHT.astype(np.float64))
        self.assert_results(self.results("graph.mlir", "-ia.npy", "-ib.npy"), LEFT - RIGHT)
        self.assertRegex(self.errors, r"\Akiln: note: b.npy: converted float64 to f32 for arg1 \(right\)\n\Z")

    def test_every_type_passes_through(self):
        bits = np.array([1, 0, 1])
        arrays = {"3xi1": bits > 0, "3xcomplex<f32>": (bits * 1j).astype("c8"), "3xcomplex<f64>": bits * 1j}
        arrays |= {f"3x{u}i{8 * n}": bits.astype(f"{u or 'i'}{n}") for u in ("", "u") for n in (1, 2, 4, 8)}
        arrays |= {f"3xf{8 * n}": bits.astype(f"f{n}") for n in (2, 4, 8)}
        arrays |= {f"3x{name}": bits.astype("u1").view("V1") for name in ("i4", "ui4", "f8E4M3FN", "f8E5M2")}
        arrays |= {"3xbf16": bits.astype("u2").view("V2"), "f32": np.float32(2), "0x4xi32": np.zeros((0, 4), "i4")}
        self.write("graph.mlir", identity(*arrays))
        np.savez(self.folder / "in.npz", *arrays.values())
        for mode in MODES:
            self.assert_results(self.results("graph.mlir", "-iin.npz", *mode), *arrays.values())
            self.assertEqual(self.errors, "")

    def test_bad_inputs(self):
        self.save("wide.npy", np.zeros((2, 4), np.float32))
        self.save("deep.npy", np.zeros((2, 3, 1), np.float32))
        self.save("huge.npy", np.full((2, 3), 1e300))
        self.save("complex.npy", LEFT * 1j)
        self.save("objects.npy", np.array([{}]))
        np.savez(self.folder / "typo.npz", left=LEFT, rihgt=RIGHT)
        (self.folder / "short.npy").write_bytes((self.folder / "a.npy").read_bytes()[:-1])
        self.kiln("compile", "graph.mlir", "-o", "libgraph.so")
        for inputs, saying in {
            "a.npy": r"no input for arg1 \(right\): f32\[2,3\]",
            "a.npy b.npy a.npy": "one input too many",
            "arg0=a.npy left=b.npy": "arg0 is given twice",
            "typo.npz": "no argument called 'rihgt'",
            "arg0=typo.npz": "expected one array, found 2",
            "a.npy absent.npy": "absent.npy: cannot open",
            "a.npy .": "cannot read",
            "a.npy graph.mlir": "expected an .npy or .npz",
            "a.npy short.npy": "truncated",
            "a.npy objects.npy": "pickled",
            "a.npy wide.npy": "arg1",
            "a.npy deep.npy": "arg1",
            "a.npy huge.npy": r"1e\+300, which does not fit",
            "a.npy complex.npy": "imaginary",
        }.items():
            with self.subTest(inputs):
                self.refused("run", "libgraph.so", *[f"-i{i}" for i in inputs.split()], "-oout.npz", saying=saying)

    def test_symbolic_sizes_follow_the_inputs(self):
        self.write("graph.mlir", SYMBOLIC)
        self.kiln("compile", "graph.mlir", "-o", "libgraph.so")
        self.save("one.npy", LEFT[:1])
        for program in ["libgraph.so"], ["graph.mlir", "--interpret"]:
            for rows in 2, 1001:
                x = np.arange(3 * rows, dtype=np.float32).reshape(rows, 3)
                np.savez(self.folder / "in.npz", 3 * x, x)
                self.assert_results(self.results(*program, "-iin.npz"), 2 * x)
            self.refused("run", *program, "-ione.npy", "-ione.npy", saying="too few rows: 1")
            self.refused("run", *program, "-ia.npy", "-ione.npy", saying="arg1")

    def test_shape_fixes_sizes(self):
        self.write("graph.mlir", SYMBOLIC)
        self.save("long.npy", np.zeros((5, 3), np.float32))
        self.kiln("compile", "graph.mlir", "-o", "libgraph.so", "--shape", "arg0=2x3", "--shape", "arg1=2x3")
        self.assert_results(self.results("libgraph.so", "-ia.npy", "-ib.npy"), LEFT - RIGHT)
        self.refused("run", "libgraph.so", "-ilong.npy", "-ilong.npy", saying="arg0")
        self.refused("compile", "graph.mlir", "-olibgraph.so", "--shape", "arg0=2x4", saying="arg0")
        self.refused("compile", "graph.mlir", "-olibgraph.so", "--shape", "arg7=2x3", saying="arg7")

    def test_results_have_their_actual_shape(self):
        self.write("graph.mlir", TRUNCATE)
        for mode in MODES:
            for size in 0, 2, 3:
                self.save("size.npy", np.int32(size))
                self.assert_results(self.results("graph.mlir", "-ia.npy", "-isize.npy", *mode), LEFT[:, :size])

    def test_one_result_may_go_to_an_npy_file(self):
        self.kiln("run", "graph.mlir", "--interpret", "-ia.npy", "-ib.npy", "-oout.npy")
        self.assert_results([np.load(self.folder / "out.npy")], LEFT - RIGHT)
        self.write("graph.mlir", identity("2x3xf32", "2x3xf32"))
        self.refused("run", "graph.mlir", "--interpret", "-ia.npy", "-ib.npy", "-oout.npy", saying="2 results")

    def test_printing(self):
        arrays = {
            "2x3xf32": np.array([[0.1, -0.0, 100], [np.nan, -np.inf, 1e-20]], np.float32),
            "ui64": np.uint64(2**64 - 1),
            "2xi1": np.array([True, False]),
            "complex<f64>": np.complex128(1.5 - 2j),
            "0x2xi32": np.zeros((0, 2), np.int32),
            "2000xi32": np.arange(2000, dtype=np.int32),
        }
        self.write("graph.mlir", identity(*arrays))
        np.savez(self.folder / "in.npz", *arrays.values())
        self.assertEqual(
            self.kiln("run", "graph.mlir", "--interpret", "-iin.npz").splitlines(),
            [
                "out0: f32[2,3] =",
                "[[  0.1    -0   100]",
                " [  nan  -inf 1e-20]]",
                "out1: u64[] = 18446744073709551615",
                "out2: bool[2] = [ true false]",
                "out3: c128[] = 1.5-2j",
                "out4: i32[0,2] = []",
                "out5: i32[2000] = [   0    1    2 ... 1997 1998 1999]",
            ],
        )
