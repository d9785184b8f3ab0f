"""Control flow, memory, and what threads do together. Every kernel here is right, so neither the order of threads nor
the race detector may make a difference."""

import ctypes

import harness
import numpy as np
from harness import DeviceTest, run, words

LANE = np.arange(32)
STORE = "st.global.b32 [%word0], %r2;"


class InOrder(DeviceTest):
    def test_indices_in_three_dimensions(self):
        digits = [("ctaid.z", "nctaid.z"), ("ctaid.y", "nctaid.y"), ("ctaid.x", "nctaid.x")]
        digits += [("tid.z", "ntid.z"), ("tid.y", "ntid.y"), ("tid.x", "ntid.x")]
        body = "mov.u32 %r2, 0;"
        body += "".join(f"mov.u32 %r3, %{a}; mov.u32 %r4, %{b}; mad.lo.u32 %r2, %r2, %r4, %r3;" for a, b in digits)
        body += "mad.wide.u32 %d0, %r2, 4, %base0; mov.u32 %r3, %laneid; st.global.b32 [%d0], %r3;"
        self.gives(np.arange(24 * 105) % 105 % 32, body, grid=(2, 3, 4), block=(7, 5, 3))

    def test_lane_masks(self):
        for name, relation in {"eq": np.equal, "lt": np.less, "le": np.less_equal, "gt": np.greater}.items():
            self.gives([sum(1 << LANE[relation(LANE, own)]) for own in LANE], f"mov.u32 %r2, %lanemask_{name}; {STORE}")

    def test_lanes_loop_for_different_times(self):
        def collatz(n):
            return 0 if n == 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)

        body = f"""cvt.u64.u32 %d1, %i; add.u64 %d1, %d1, 1; mov.u32 %r2, 0; bra.uni CHECK;
            DONE: {STORE} ret;
            ODD: mad.lo.u64 %d1, %d1, 3, 1;
            NEXT: add.u32 %r2, %r2, 1;
            CHECK: setp.eq.u64 %p0, %d1, 1; @%p0 bra DONE;
            and.b64 %d2, %d1, 1; setp.eq.u64 %p1, %d2, 0; @!%p1 bra ODD;
            shr.u64 %d1, %d1, 1; bra NEXT;"""
        self.gives([collatz(n + 1) for n in range(150)], body, grid=3, block=50)

    def test_lanes_meet_again_wherever_their_paths_are_written(self):
        self.restart()
        body = f"""setp.lt.u32 %p0, %i, 4; mov.u32 %r1, 0; @%p0 bra LOOP; JOIN: activemask.b32 %r2; {STORE} ret;
            LOOP: add.u32 %r1, %r1, 1; setp.ge.u32 %p0, %r1, %i; @%p0 bra JOIN; bra LOOP;"""
        self.gives([0xFFFFF] * 20, body, block=20)

    def test_guards_and_tables(self):
        body = f"""rem.u32 %r1, %i, 3; mov.u32 %r2, 7; TABLE: .branchtargets A, B, C; brx.idx %r1, TABLE;
            A: add.u32 %r2, %r2, 100;
            B: setp.gt.u32 %p0, %i, 9; @%p0 add.u32 %r2, %r2, 10;
            C: {{ .reg .b32 %r2; bra A; exit; A: mov.u32 %r2, 0; }} {STORE}"""
        self.gives(7 + 100 * (LANE % 3 == 0) + 10 * ((LANE % 3 < 2) & (LANE > 9)), body)

    def test_calls(self):
        top = """.func (.param .b32 r) twice(.param .b32 a);
            .func (.param .align 8 .b8 r[8]) both(.param .b32 a, .param .b64 place) {
                .reg .b32 %r<3>; .reg .b64 %d; .reg .pred %p;
                ld.param.b32 %r1, [a]; ld.param.b64 %d, [place]; st.b32 [%d], %r1;
                st.param.v2.b32 [r], {0, 1}; setp.lt.u32 %p, %r1, 5; @%p ret;
                { .param .b32 x; .param .b32 y; st.param.b32 [x], %r1; call (y), twice, (x); ld.param.b32 %r2, [y]; }
                st.param.b32 [r+4], %r2; ret; }
            .func (.param .b32 r) twice(.param .b32 a) {
                .reg .b32 %r<2>; ld.param.b32 %r1, [a]; add.u32 %r1, %r1, %r1; st.param.b32 [r], %r1; ret; }"""
        body = f""".local .b32 own; cvta.local.u64 %d0, own;
            {{ .param .b32 a; .param .b64 b; .param .align 8 .b8 c[8]; st.param.b32 [a], %i; st.param.b64 [b], %d0;
               call.uni (c), both, (a, b); ld.param.b32 %r2, [c+4]; }}
            ld.local.b32 %r1, [own]; mad.lo.u32 %r2, %r1, 1000, %r2; {STORE}"""
        self.gives(1000 * LANE + np.where(LANE < 5, 1, 2 * LANE), body, top=top)

    def test_vectors_of_each_size(self):
        for register, size, count in [("%h", 1, 4), ("%h", 2, 2), ("%r", 4, 1), ("%r", 4, 4), ("%d", 8, 2)]:
            data = np.arange(64 * count).astype(f"u{size}").reshape(64, count)
            names = [f"{register}{n + 1}" for n in range(count)]
            kind = f"{f'.v{count}' if count > 1 else ''}.b{8 * size}"
            for stride, start in [(1, 0), (-1, 63), (0, 5)]:
                body = f"""mad.lo.s32 %r6, %i, {stride}, {start}; mad.wide.u32 %d6, %r6, {size * count}, %base1;
                    ld.global.nc{kind} {{{", ".join(names)}}}, [%d6]; mad.wide.u32 %d6, %i, {size * count}, %base0;
                    st{kind} [%d6], {{{", ".join(names[::-1])}}};"""
                wanted = data[start + stride * np.arange(64), ::-1]
                np.testing.assert_array_equal(run(body, np.zeros_like(data), data, block=64), wanted, body)

    def test_loads_extend(self):
        data = np.full(32, 0x8081F0F1, np.uint32)
        self.gives([0xFFFFFFF1] * 32, f"ld.global.s8 %r2, [%word1]; {STORE}", data)
        self.gives([0x8081] * 32, f"ld.global.u16 %r2, [%word1+2]; {STORE}", data)
        self.gives([0xFFFFFFFF] * 32, f"ld.global.s32 %d1, [%word1]; mov.b64 {{%r1, %r2}}, %d1; {STORE}", data)

    def test_long_registers(self):
        body = ".reg .b128 %q; ld.b128 %q, [%base1+16]; st.b128 [%base0], %q;"
        self.gives([4, 5, 6, 7], body, LANE.astype(np.uint32), block=1)

    def test_tables_with_initialisers(self):
        top = """.const .align 4 .b8 small[8] = {1, 0, 0, 0, 2}; .global .f32 reals[2] = {0f00000010, -2.0};
            .global .u64 where = generic(reals)+4;"""
        body = f"""ld.const.b32 %r1, [small+4]; ld.global.b64 %d0, [where]; ld.b32 %r2, [%d0]; ld.b32 %r3, [%d0+-4];
            add.u32 %r2, %r2, %r1; add.u32 %r2, %r2, %r3; {STORE}"""
        self.gives([0xC0000012] * 32, body, top=top)

    def test_parameters_by_value(self):
        text = f"""{harness.HEADER} .entry test(.param .u8 a, .param .u64 out, .param .align 16 .b8 block[4080]) {{
            .reg .b32 %r<4>; .reg .b64 %d<2>; mov.u32 %r0, %tid.x; ld.param.u8 %r1, [a]; ld.param.b32 %r3, [block+4076];
            mov.b64 %d0, block; mad.wide.u32 %d0, %r0, 4, %d0; ld.param.b32 %r2, [%d0]; mad.lo.u32 %r2, %r2, %r1, %r3;
            ld.param.b64 %d1, [out]; mad.wide.u32 %d1, %r0, 4, %d1; st.b32 [%d1], %r2; }}"""
        out = harness.upload(words())
        harness.launch(harness.load(text), [ctypes.c_uint8(3), out, (ctypes.c_uint32 * 1020)(*range(1020))])
        np.testing.assert_array_equal(harness.download(out, words()), 3 * LANE + 1019)

    def test_one_access_reaches_several_spaces(self):
        body = f""".local .b32 own; .shared .b32 tile[32]; cvta.local.u64 %d0, own; cvta.shared.u64 %d1, tile;
            mad.wide.u32 %d1, %i, 4, %d1; setp.lt.u32 %p0, %i, 10; selp.b64 %d0, %d0, %d1, %p0;
            setp.lt.u32 %p1, %i, 20; selp.b64 %d0, %d0, %word1, %p1; st.b32 [%d0], %i;
            cvta.to.shared.u64 %d1, %d1; ld.shared.b32 %r2, [%d1];
            @%p0 ld.local.b32 %r2, [own]; @!%p1 ld.global.b32 %r2, [%word1]; {STORE}"""
        self.gives(LANE, body, words())

    def test_barriers_order_shared_memory(self):
        body = f"""mov.u32 %r0, %tid.x; mov.u32 %r1, tile; mad.lo.u32 %r3, %r0, 4, %r1; mov.u32 %r2, %i;
            add.u32 %r0, %r0, 33; rem.u32 %r0, %r0, 100; mad.lo.u32 %r4, %r0, 4, %r1; mov.u32 %r5, 0;
            AGAIN: st.shared.b32 [%r3], %r2; bar.sync 0; ld.shared.b32 %r2, [%r4]; barrier.sync.aligned 0;
            add.u32 %r5, %r5, 1; setp.lt.u32 %p0, %r5, 4; @%p0 bra AGAIN; {STORE}"""
        index = np.arange(300)
        top = ".extern .shared .align 4 .b8 tile[];"
        self.gives(index // 100 * 100 + (index + 132) % 100, body, top=top, grid=3, block=100, shared=400)

    def test_warp_barrier_orders_shared_memory(self):
        body = f""".shared .b32 tile[32]; mov.u32 %r1, tile; mad.lo.u32 %r3, %i, 4, %r1; st.shared.b32 [%r3], %i;
            bar.warp.sync -1; xor.b32 %r0, %i, 31; mad.lo.u32 %r3, %r0, 4, %r1; ld.shared.b32 %r2, [%r3]; {STORE}"""
        self.gives(31 - LANE, body)

    def test_barriers_count_votes(self):
        body = f"""setp.lt.u32 %p0, %i, 37; bar.red.popc.u32 %r2, 0, %p0; bar.red.and.pred %p1, 0, %p0;
            bar.red.or.pred %p2, 0, !%p0; @%p1 add.u32 %r2, %r2, 100; @%p2 add.u32 %r2, %r2, 1000; {STORE}"""
        self.gives([1037] * 70, body, block=70)

    def test_shuffles(self):
        for mode, operand, limits, sources, in_range in [
            ("down", 3, 31, LANE + 3, LANE < 29),
            ("up", 3, 0, LANE - 3, LANE >= 3),
            ("bfly", 5, 31, LANE ^ 5, True),
            ("idx", 7, 31, 7, True),
            ("down", 3, 0x181F, LANE + 3, LANE % 8 < 5),
            ("up", 3, 0x1800, LANE - 3, LANE % 8 >= 3),
            ("idx", 10, 0x181F, LANE // 8 * 8 + 2, True),
        ]:
            body = f"""mov.u32 %r2, %i; shfl.sync.{mode}.b32 %r2|%p0, %r2, {operand}, {limits}, -1;
                @!%p0 add.u32 %r2, %r2, 100; {STORE}"""
            self.gives(np.where(in_range, sources, LANE + 100), body)

    def test_shuffle_waits_for_lanes_that_are_behind(self):
        body = f"""mov.u32 %r1, 0; mov.u32 %r3, 0; AGAIN: add.u32 %r3, %r3, 2; add.u32 %r1, %r1, 1;
            setp.le.u32 %p0, %r1, %i; @%p0 bra AGAIN; shfl.sync.bfly.b32 %r2, %r3, 31, 31, -1; {STORE}"""
        self.gives(2 * (32 - LANE), body)

    def test_value_from_an_absent_lane_may_be_discarded(self):
        body = f"shfl.sync.down.b32 %r1, %i, 4, 31, -1; setp.lt.u32 %p0, %i, 16; selp.b32 %r2, %r1, 0, %p0; {STORE}"
        self.gives([*range(4, 20), 0, 0, 0, 0], body, block=20)

    def test_votes_and_reductions_within_halves(self):
        start = "setp.lt.u32 %p0, %i, 16; selp.b32 %r0, 0xFFFF, 0xFFFF0000, %p0;"
        start += "setp.lt.u32 %p1, %i, 19; sub.u32 %r1, %i, 3;"
        for code, low, high in [
            ("vote.sync.ballot.b32 %r2, %p1, %r0;", 0xFFFF, 0x70000),
            ("vote.sync.all.pred %p2, %p1, %r0; selp.b32 %r2, 1, 0, %p2;", 1, 0),
            ("vote.sync.any.pred %p2, !%p1, %r0; selp.b32 %r2, 1, 0, %p2;", 0, 1),
            ("vote.sync.uni.pred %p2, !%p1, %r0; selp.b32 %r2, 1, 0, %p2;", 1, 0),
            ("redux.sync.add.u32 %r2, %i, %r0;", 120, 376),
            ("redux.sync.min.s32 %r2, %r1, %r0;", -3, 13),
            ("redux.sync.max.u32 %r2, %r1, %r0;", -1, 28),
            ("redux.sync.or.b32 %r2, %i, %r0;", 15, 31),
            ("match.any.sync.b32 %r2, %r0, -1;", 0xFFFF, 0xFFFF0000),
        ]:
            self.gives([low] * 16 + [high] * 16, start + code + STORE)

    def test_atomics(self):
        values = (np.arange(200) * 0x9E3779B97F4A7C1 + 3).astype(np.uint64)
        for name, kind, fold in [
            *((name, f"b{size}", getattr(np, f"bitwise_{name}")) for name in ("and", "or", "xor") for size in (32, 64)),
            *(("add", kind, np.add) for kind in ("u32", "u64", "f16", "f32", "f64")),
            *((name, kind, getattr(np, f"{name}imum")) for name in ("min", "max") for kind in ("s32", "u32", "s64")),
        ]:
            size = int(kind[1:]) // 8
            data = (values % 9 if kind[0] == "f" else values).astype(
                f"{dict(b='u', s='i').get(kind[0], kind[0])}{size}"
            )
            data = data | 0x50 if name == "and" else data
            register = {2: "%h1", 4: "%r1", 8: "%d1"}[size]
            body = f"""mad.wide.u32 %d0, %i, {size}, %base1; ld.b{8 * size} {register}, [%d0];
                red.relaxed.gpu.global.{name}{".noftz" * (size == 2)}.{kind} [%base0], {register};"""
            got = run(body, data[:1], data, grid=4, block=50)
            self.assertEqual(got[0], fold.reduce(data, initial=data[0], dtype=data.dtype), body)

    def test_atomics_return_each_value_once(self):
        for code, wanted in [
            ("atom.add.u32 %r2, [%base1], 1;", range(96)),
            ("atom.inc.u32 %r2, [%base1], 47;", sorted([*range(48)] * 2)),
            ("atom.dec.u32 %r2, [%base1], 47;", sorted([*range(48)] * 2)),
            ("atom.exch.b32 %r2, [%base1], 5;", [0] + [5] * 95),
            (
                """mov.b16 %h1, 0; AGAIN: mov.b16 %h2, %h1; add.u16 %h3, %h2, 1; atom.cas.b16 %h1, [%base1+2], %h2, %h3;
                setp.ne.b16 %p0, %h1, %h2; @%p0 bra AGAIN; cvt.u32.u16 %r2, %h1;""",
                range(96),
            ),
        ]:
            self.assertEqual(sorted(run(code + STORE, words(96), words(1), grid=2, block=48)), list(wanted), code)

    def test_atomics_on_pairs(self):
        for kind, addend, total in [("f16x2", 0x40003C00, 0x54005000), ("bf16x2", 0x40003F80, 0x42804200)]:
            self.gives([total], f"mov.b32 %r1, {addend}; red.add.noftz.{kind} [%base0], %r1;")

    def test_only_global_atomics_flush_subnormals(self):
        body = """.shared .f32 sum; st.shared.b32 [sum], 1; red.shared.add.f32 [sum], 0f00000002;
            ld.shared.b32 %r2, [sum]; st.b32 [%base0], %r2; red.add.f32 [%base0+4], 0f00000002;"""
        self.gives([3, 0], body, block=1)

    def test_last_block_sees_what_the_others_released(self):
        body = """st.b32 [%word1], %i; bar.sync 0; mov.u32 %r0, %tid.x; setp.ne.u32 %p0, %r0, 0; @%p0 ret;
            membar.gl; atom.add.u32 %r1, [%base2], 1; setp.ne.u32 %p0, %r1, 2; @%p0 ret; fence.acq_rel.gpu;
            ld.b32 %r1, [%base1+4]; ld.b32 %r2, [%base1+132]; ld.b32 %r3, [%base1+260];
            add.u32 %r2, %r2, %r1; add.u32 %r2, %r2, %r3; st.b32 [%base0], %r2;"""
        self.gives([99], body, words(96), words(1), grid=3)

    def test_warp_that_spins_lets_the_others_run(self):
        body = """setp.eq.u32 %p0, %i, 63; @%p0 st.volatile.b32 [%base1], 9;
            AGAIN: ld.volatile.b32 %r2, [%base1]; setp.eq.u32 %p0, %r2, 0; @%p0 bra AGAIN;"""
        self.gives([9] * 64, body + STORE, words(1), block=64)


class Shuffled(InOrder):
    def setUp(self):
        super().setUp()
        self.restart(SEED=7, WRITE_RACES=1)
