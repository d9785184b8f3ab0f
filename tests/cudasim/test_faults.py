"""Each kind of mistake in a kernel or a launch is reported, with its place."""

import os
import signal
import subprocess
import sys

import harness
import numpy as np
from harness import (
    HEADER,
    ILLEGAL_ADDRESS,
    ILLEGAL_INSTRUCTION,
    INVALID_PTX,
    INVALID_VALUE,
    LAUNCH_FAILED,
    MISALIGNED,
    TIMEOUT,
    DeviceTest,
    call,
    run,
    words,
)

TILE = ".shared .align 4 .b32 tile[64]; mov.u32 %r0, %tid.x; mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 4, %r1;"


class Text(DeviceTest):
    def test_unknown_instructions(self):
        for code in [
            "frob.u32 %r0, %r1;",
            "add.banana.u32 %r0, %r1, %r1;",
            "add.b32 %r0, %r1, %r1;",
            "mul.u32 %r0, %r1, %r1;",
            "div.f32 %r0, %r1, %r1;",
            "cvt.f32.s32 %r0, %r1;",
            "setp.lt.b32 %p0, %r1, %r1;",
            "shfl.down.b32 %r0, %r1, 1, 31;",
            "ld.global.v4.b64 {%d0, %d1, %d2, %d3}, [%base0];",
        ]:
            self.faults(
                INVALID_PTX, f"PTX line 9: unknown instruction '{code.split()[0]}' in kernel test", "ret;\n" + code
            )

    def test_malformed_statements(self):
        for code, message in {
            "add.u32 %r0, %r8, 1;": "'%r8' is not declared",
            "add.u32 %r0, %d1, 1;": r"%d1 is a \.b64 register, where \.u32 is wanted",
            "add.u32 %r0, %r1;": "expected ,, found ';'",
            "add.f32 %r0, %r1, 1;": "expected a floating-point number",
            "bra NOWHERE;": "'NOWHERE' is not declared",
            "A: A: ret;": "defined twice",
            "{ ret;": "not closed",
            "ld.shared.b32 %r0, [p0];": "p0 is not in shared memory",
            ".shared .b8 a[49152]; .shared .b8 b[1];": "49153 bytes of shared memory",
        }.items():
            self.faults(INVALID_PTX, message, code)
        self.faults(INVALID_PTX, "f is not defined", "call f;", top=".extern .func f();")
        self.faults(INVALID_PTX, "recursive", "call f;", top=".func f() { call f; }")
        self.faults(INVALID_PTX, "'%i' is not declared", "call f;", top=".func f() { mov.u32 %i, 0; }")
        self.faults(INVALID_PTX, "no argument that fits a", "call f, ();", top=".func f(.param .b32 a) { ret; }")
        self.faults(INVALID_PTX, "does not fit", "", top=".global .b8 a[2] = {1, 2, 3};")

    def test_modules_beyond_the_device(self):
        with self.fails(INVALID_PTX, "4097 bytes of parameter memory"):
            harness.load(HEADER + ".entry test(.param .b8 a[4097]) { ret; }")
        with self.fails(222, "newer than the driver"):
            harness.load(HEADER.replace("8.3", "9.9"))
        self.restart(ARCH=80)
        self.faults(INVALID_PTX, "the target is sm_90, but the device is sm_80", "")

    def test_every_truncation_is_refused(self):
        text = harness.module_text("@%p0 bra A; A: { .param .b32 x; call f, (x); }", ".func f(.param .b32 a) { ret; }")
        for length in range(text.index(".entry"), len(text)):
            with self.fails(INVALID_PTX, "PTX line"):
                harness.load(text[: length + 1 if length == text.index(".entry") else length])


class Accesses(DeviceTest):
    def test_one_byte_out_of_bounds(self):
        message = "kernel test, line 8, block 1, thread 31: global read of 4 bytes .* offset 252 in 255 bytes"
        self.faults(ILLEGAL_ADDRESS, message, "ld.global.b32 %r0, [%word0];", np.zeros(255, np.uint8), grid=2)
        self.faults(ILLEGAL_ADDRESS, "thread 0: .* offset -1 in", "st.b8 [%word0+-1], %r0;", words())
        self.faults(ILLEGAL_ADDRESS, "thread 31: global atomic", "red.add.u32 [%word0+4], 1;", words())

    def test_each_variable_has_its_own_bounds(self):
        self.faults(
            ILLEGAL_ADDRESS, "thread 64: shared write", TILE + ".shared .b32 next; st.shared.b32 [%r1], 0;", block=65
        )
        self.faults(ILLEGAL_ADDRESS, "local read .* offset 8 in 8", ".local .b32 a[2]; ld.local.b32 %r0, [a+8];")
        self.faults(ILLEGAL_ADDRESS, "parameter read .* offset 8 in 8", "ld.param.b32 %r0, [p0+8];")
        self.faults(
            ILLEGAL_ADDRESS, "offset 12 in 12", "ld.shared.b32 %r0, [a+12];", top=".extern .shared .b32 a[];", shared=12
        )

    def test_misalignment(self):
        self.faults(MISALIGNED, "thread 1: .* misaligned", "ld.v2.b32 {%r0, %r1}, [%word0];", words(64))
        self.faults(MISALIGNED, "thread 0: .* misaligned", "st.b32 [%word0+2], %r0;", words(64))
        self.faults(MISALIGNED, "shared read", TILE + "ld.shared.v2.b32 {%r2, %r3}, [tile];")

    def test_wrong_memory(self):
        host = words()
        self.faults(ILLEGAL_ADDRESS, "host address", f"mov.u64 %d0, {host.ctypes.data}; ld.b32 %r0, [%d0];")
        self.faults(
            ILLEGAL_ADDRESS, "is in constant memory", "cvta.const.u64 %d0, a; st.b32 [%d0], 0;", top=".const .b32 a;"
        )
        self.faults(ILLEGAL_ADDRESS, "out of bounds", TILE + "cvta.shared.u64 %d0, tile; ld.global.b32 %r0, [%d0];")
        freed = harness.upload(host)
        call("cuMemFree_v2", freed)
        self.faults(ILLEGAL_ADDRESS, "nothing is allocated", f"mov.u64 %d0, {freed.value}; ld.b32 %r0, [%d0];")

    def test_noncoherent_read_of_what_the_kernel_writes(self):
        message = "thread 31: the kernel both writes 0x[0-9a-f]+7c and reads"
        self.faults(LAUNCH_FAILED, message, "st.b32 [%base0+124], 0; ld.global.nc.b32 %r0, [%word0];", words())
        self.faults(LAUNCH_FAILED, "both writes", "ld.global.nc.b8 %r0, [%word0+1]; st.b32 [%word0], 0;", words())
        self.gives([1] * 32, "ld.global.nc.b8 %r0, [%word0+1]; st.b8 [%word0], 1;")

    def test_what_was_never_written_is_garbage(self):
        for code in ("", TILE + "ld.shared.b32 %r2, [%r1];", ".local .b32 a; ld.local.b32 %r2, [a];"):
            self.assertTrue(all(np.isnan(run(code + "st.b32 [%word0], %r2;", words()).view(np.float32))), code)

    def test_host_access(self):
        script = """import ctypes, harness, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
harness.call("cuInit", 0); harness.create("cuCtxCreate_v2", 0, 0)
ctypes.string_at(harness.upload(harness.words()), 1)"""
        done = subprocess.run(
            [sys.executable, "-Bc", script], capture_output=True, text=True, cwd=os.path.dirname(__file__)
        )
        self.assertEqual(
            (done.returncode, done.stderr), (-signal.SIGSEGV, "cudasim: the host accessed device memory\n")
        )


class Threads(DeviceTest):
    def test_divergent_barriers(self):
        self.faults(
            LAUNCH_FAILED,
            "thread 40: divergent barrier: .* exited",
            "setp.eq.u32 %p0, %i, 40; @%p0 ret; bar.sync 0;",
            block=64,
        )
        body = "setp.lt.u32 %p0, %i, 7; @%p0 bra A; bar.sync 0; ret; A: bar.sync 0;"
        self.faults(LAUNCH_FAILED, "thread 7: divergent barrier: .* another barrier", body)

    def test_member_masks(self):
        self.faults(ILLEGAL_INSTRUCTION, "thread 16: .* own lane", "shfl.sync.idx.b32 %r0, %i, 0, 31, 0xFFFF;")
        body = "setp.lt.u32 %p0, %i, 7; @%p0 shfl.sync.idx.b32 %r0, %i, 0, 31, -1; bar.sync 0;"
        self.faults(LAUNCH_FAILED, "names lanes that do not arrive", body)

    def test_use_of_a_value_from_an_absent_lane(self):
        start = "shfl.sync.down.b32 %r0, %i, 4, 31, -1; add.u32 %r0, %r0, 1;"
        for use in ("st.b32 [%word0], %r0;", "setp.eq.u32 %p0, %r0, 0; @%p0 trap;"):
            self.faults(LAUNCH_FAILED, "thread 16: use of a value", start + use, words(), block=20)

    def test_traps_and_endless_loops(self):
        self.faults(LAUNCH_FAILED, "thread 5: trap", "setp.eq.u32 %p0, %i, 5; @%p0 trap;")
        self.faults(ILLEGAL_INSTRUCTION, "entry 2 of a table of 2", "T: .branchtargets A, A; brx.idx %i, T; A: ret;")
        self.restart(STEP_LIMIT=1000)
        self.faults(TIMEOUT, "has not ended", "A: bra A;")

    def test_launch_limits(self):
        for options, message in [
            ({"block": 1025}, "over the device's limit"),
            ({"block": (32, 33)}, "limit of threads"),
            ({"block": (1, 1, 65)}, "over the device's limit"),
            ({"grid": (1, 65536)}, "over the device's limit"),
            ({"grid": 0}, "an extent is 0"),
            ({"shared": 49152 - 255}, "shared memory"),
            ({"directives": ".maxntid 16"}, "maxntid"),
            ({"directives": ".reqntid 64"}, "reqntid"),
        ]:
            self.faults(INVALID_VALUE, message, TILE, **options)
        run(TILE, block=1024, shared=49152 - 256)

    def test_races(self):
        self.restart(RACES=1)
        neighbour = "xor.b32 %r3, %r0, {}; mov.u32 %r4, tile; mad.lo.u32 %r3, %r3, 4, %r4; ld.shared.b32 %r2, [%r3];"
        write = "st.shared.b32 [%r1], %i;"
        for body in [
            write + neighbour.format(1),
            write + "bar.warp.sync -1;" + neighbour.format(32),
            write + "bar.sync 0;" + neighbour.format(32) + write,
        ]:
            self.faults(LAUNCH_FAILED, "race in shared memory", TILE + body, block=64)
        body = "st.b32 [%word0], 1; bar.sync 0; ld.b32 %r0, [%base0];"
        self.faults(LAUNCH_FAILED, "block 1, .* race in global .* by block 0", body, words(64), grid=2)
        self.faults(
            LAUNCH_FAILED, "this read and the atomic write", "red.add.u32 [%base0], 1; ld.b32 %r0, [%base0];", words()
        )

    def test_plain_writes_race_only_on_request(self):
        self.restart(RACES=1)
        self.gives([1], "st.b32 [%base0], 1;")
        self.restart(WRITE_RACES=1)
        self.faults(LAUNCH_FAILED, "this write and the write", "st.b32 [%base0], 1;", words(1))

    def test_seeds_vary_the_order(self):
        body = "atom.add.u32 %r2, [%base1], 1; st.b32 [%word0], %r2;"
        for geometry, stride in [({"block": 8}, 1), ({"block": 256}, 32), ({"grid": 8, "block": 1}, 1)]:
            orders = set()
            for seed in range(5):
                self.restart(SEED=seed)
                orders.add(tuple(np.argsort(run(body, words(8 * stride), words(1), **geometry)[::stride])))
            self.assertIn(tuple(range(8)), orders)
            self.assertGreater(len(orders), 2, geometry)
