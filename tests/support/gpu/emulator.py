"""A stand-in for the CUDA driver, which runs the *compiled* kernels on the CPU.

Numba's simulator runs a kernel's Python source. This takes the LLVM IR that goes to NVVM, so it shows what typing and
the toolchain's instructions made of it, at full size. A block's threads are coroutines: each runs alone up to its next
barrier, in alternating order, so a missing barrier shows. Every access is checked for its alignment and its bounds.
"""

import ctypes
import enum
import re

import numpy as np
from llvmlite import binding as llvm

from pixmill.cuda_kernels.toolchain import compiler
from pixmill.cuda_kernels.toolchain.instructions import SHARED_NAME
from pixmill.cuda_kernels.toolchain.kernel import Launch
from pixmill.cuda_kernels.toolchain.language import THREADS

_libc = ctypes.CDLL(None)
_libc.swapcontext.argtypes, _libc.getcontext.argtypes = [ctypes.c_void_p] * 2, [ctypes.c_void_p]
_libc.makecontext.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int
_STACK, _CONTEXT, _MOST_SHARED = 1 << 18, 8192, 48 << 10
THREAD, BLOCK, WAITS, OWN_CONTEXT, MAIN_CONTEXT, FAULT, RANGES, ARGUMENTS = range(8)

# `@checked` looks for the access among (start, stop, writable) ranges, and sends a bad one to a harmless place.
_RUNTIME = f"""
@state = global [64 x i64] zeroinitializer
@{SHARED_NAME} = addrspace(3) global [{_MOST_SHARED} x i8] zeroinitializer, align 32
@harmless = global [32 x i8] zeroinitializer, align 32
declare i32 @swapcontext(ptr, ptr)
define i64 @get(i64 %i) {{ %p = getelementptr i64, ptr @state, i64 %i  %v = load i64, ptr %p  ret i64 %v }}
define void @set(i64 %i, i64 %v) {{ %p = getelementptr i64, ptr @state, i64 %i  store i64 %v, ptr %p  ret void }}
define i32 @nvvm.read.ptx.sreg.tid.x() {{ %v = call i64 @get(i64 {THREAD})  %t = trunc i64 %v to i32  ret i32 %t }}
define i32 @nvvm.read.ptx.sreg.ctaid.x() {{ %v = call i64 @get(i64 {BLOCK})  %t = trunc i64 %v to i32  ret i32 %t }}
define void @nvvm.barrier0() {{
  call void @set(i64 {WAITS}, i64 1)
  %own = call i64 @get(i64 {OWN_CONTEXT})  %from = inttoptr i64 %own to ptr
  %main = call i64 @get(i64 {MAIN_CONTEXT})  %to = inttoptr i64 %main to ptr
  call i32 @swapcontext(ptr %from, ptr %to)  ret void
}}
define i64 @checked(i64 %address, i64 %size, i64 %writes) {{
entry:
  %end = add i64 %address, %size  %rest = urem i64 %address, %size  %aligned = icmp eq i64 %rest, 0
  %table = call i64 @get(i64 {RANGES})  %first = inttoptr i64 %table to ptr
  br i1 %aligned, label %next, label %bad
next:
  %at = phi ptr [%first, %entry], [%after, %test]
  %range = load <3 x i64>, ptr %at, align 8  %after = getelementptr i64, ptr %at, i64 3
  %start = extractelement <3 x i64> %range, i32 0  %stop = extractelement <3 x i64> %range, i32 1
  %writable = extractelement <3 x i64> %range, i32 2  %ended = icmp eq i64 %start, 0
  br i1 %ended, label %bad, label %test
test:
  %a = icmp sle i64 %start, %address  %b = icmp sle i64 %end, %stop  %c = icmp sle i64 %writes, %writable
  %ab = and i1 %a, %b  %good = and i1 %ab, %c
  br i1 %good, label %done, label %next
done:
  ret i64 %address
bad:
  %nonzero = or i64 %address, 1  call void @set(i64 {FAULT}, i64 %nonzero)  ret i64 ptrtoint (ptr @harmless to i64)
}}
define i64 @same(i64 %v) {{ ret i64 %v }}
define float @from_half(i16 %h) {{ %a = bitcast i16 %h to half  %b = fpext half %a to float  ret float %b }}
define i16 @to_half(float %f) {{ %a = fptrunc float %f to half  %b = bitcast half %a to i16  ret i16 %b }}
"""
_ACCESS = re.compile(r"(\S+ = inttoptr i64) (\S+) (to (?:<(\d) x )?(\w+)>? addrspace\(1\)\*\n)(?=.*?(load|store) )")
_SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8}


def _libdevice():
    for real, letter, suffix in (("float", "f", "f32"), ("double", "", "f64")):
        names = dict.fromkeys(("floor", "trunc", "rint", "sqrt", "fabs", "exp", "log", "sin", "cos"), (real, 1))
        for name, (_, count) in {**names, "pow": (real, 2), "fma": (real, 3)}.items():
            parameters = ", ".join(f"{real} %p{index}" for index in range(count))
            yield f"__nv_{name}{letter}", real, parameters, f"llvm.{name}.{suffix}"
        for name, sign, bits in (("int", "s", 32), ("uint", "u", 32), ("ll", "s", 64), ("ull", "u", 64)):
            yield f"__nv_{real}2{name}_rz", f"i{bits}", f"{real} %p0", f"llvm.fpto{sign}i.sat.i{bits}.{suffix}"


def _for_host(text):
    def checked(match):
        head, address, tail, run, item, access = match.groups()
        name, size = f"%checked{match.start()}", int(run or 1) * _SIZES[item]
        return (
            f"{name} = call i64 @checked(i64 {address}, i64 {size}, i64 {int(access == 'store')})\n{head} {name} {tail}"
        )

    text, count = _ACCESS.subn(checked, text)
    assert count == text.count(" = inttoptr i64"), "an access is not checked"
    for instruction, name in {"cvt.f32.f16": "@from_half", "cvt.rn.f16.f32": "@to_half", "mov.b64": "@same"}.items():
        text = re.sub(f'asm [a-z ]*"{instruction} [^(]*', name, text)
    text = re.sub(r"^(target |!nvvm|@\"llvm.used).*", "", text.replace("llvm.nvvm.", "nvvm."), flags=re.MULTILINE)
    declared = "i64 @checked(i64, i64, i64)", "float @from_half(i16)", "i16 @to_half(float)", "i64 @same(i64)"
    return "\ndeclare ".join((text, *declared))


class Status(enum.IntEnum):
    CUDA_SUCCESS = 0


class Driver:
    """The functions of `cuda.bindings.driver` that pixmill calls. `ranges()` gives the memory that may be touched."""

    CUstream = int

    def __init__(self, ranges):
        self.ranges, self.contexts, self.modules, self.kernels = ranges, [], set(), {}
        functions = (
            f"declare {result} @{llvm_name}({parameters})\ndefine {result} @{name}({parameters}) "
            f"{{ %r = call {result} @{llvm_name}({parameters})  ret {result} %r }}"
            for name, result, parameters, llvm_name in _libdevice()
        )
        llvm.initialize_native_target(), llvm.initialize_native_asmprinter()
        features = llvm.get_host_cpu_features().flatten()
        machine = llvm.Target.from_default_triple().create_target_machine(llvm.get_host_cpu_name(), features, opt=0)
        self.engine = llvm.create_mcjit_compiler(llvm.parse_assembly(_RUNTIME + "\n".join(functions)), machine)
        self.engine.finalize_object()
        self.state = (ctypes.c_int64 * 64).from_address(self.engine.get_global_value_address("state"))
        self.shared = self.engine.get_global_value_address(SHARED_NAME)
        self.memory = np.zeros((THREADS + 1, _CONTEXT + _STACK), np.uint8)
        self.threads = [row.ctypes.data for row in self.memory]
        self.state[MAIN_CONTEXT] = self.main = self.threads.pop()

    def add(self, kernel):
        count = len(Launch._fields)
        fetched = "".join(f"%a{i} = call i64 @get(i64 {ARGUMENTS + i})\n" for i in range(count))
        arguments = ", ".join(f"i64 %a{i}" for i in range(count))
        start = (
            f"declare i64 @get(i64)\ndeclare void @{kernel.name}({arguments})\n"
            f"define void @start_{kernel.name}() {{ {fetched} call void @{kernel.name}({arguments})  ret void }}"
        )
        module = llvm.parse_assembly(start)
        for text in set(compiler.modules_of(kernel)) - self.modules:
            self.modules.add(text)
            module.link_in(llvm.parse_assembly(_for_host(text.replace("define linkonce_odr", "define"))))
        self.engine.add_module(module)
        self.engine.finalize_object()
        self.kernels[kernel.name.encode()] = self.engine.get_function_address(f"start_{kernel.name}")

    def cuInit(self, flags):
        return (Status.CUDA_SUCCESS,)

    def cuDeviceGet(self, index):
        return Status.CUDA_SUCCESS, index

    cuDevicePrimaryCtxRetain = cuDeviceGet

    def cuCtxPushCurrent(self, context):
        self.contexts.append(context)
        return (Status.CUDA_SUCCESS,)

    def cuCtxPopCurrent(self):
        return Status.CUDA_SUCCESS, self.contexts.pop()

    def cuModuleLoadData(self, image):
        assert self.contexts
        assert image.index(b"\0") == len(image) - 1
        return Status.CUDA_SUCCESS, image

    def cuModuleGetFunction(self, module, name):
        assert b".entry " + name + b"(" in module
        return Status.CUDA_SUCCESS, self.kernels[name]

    def cuLaunchKernel(self, function, blocks, *rest):
        *shape, shared_size, _, (values, kinds), extra = rest
        assert self.contexts
        assert (shape, kinds, extra) == ([1, 1, THREADS, 1, 1], (ctypes.c_int64,) * len(Launch._fields), 0)
        assert 0 < blocks < 2**31
        assert shared_size <= _MOST_SHARED
        assert all(type(value) is int for value in values)
        ranges = np.array([*self.ranges(), (0, 0, 0)], np.int64)
        self.state[RANGES], self.state[ARGUMENTS : ARGUMENTS + len(values)] = ranges.ctypes.data, values
        ctypes.memset(self.shared, 0xAB, _MOST_SHARED)
        for block in range(blocks - 1, -1, -1):
            self.state[BLOCK] = block
            self._run_block(function, range(THREADS)[:: 1 if block % 2 else -1], shared_size)
        fault, self.state[FAULT] = self.state[FAULT], 0
        assert not fault, f"a misaligned or stray access at about {fault:#x}"
        assert not ctypes.string_at(self.shared + shared_size, _MOST_SHARED - shared_size).strip(b"\xab")
        return (Status.CUDA_SUCCESS,)

    def _run_block(self, function, order, has_barriers):
        state = self.state
        if not has_barriers:
            call, state[OWN_CONTEXT] = ctypes.CFUNCTYPE(None)(function), 0
            for state[THREAD] in order:
                call()
            return
        for context in self.threads:
            _libc.getcontext(context)
            head = (ctypes.c_int64 * 5).from_address(context)  # of a ucontext_t: its link, and then its stack
            head[1], head[2], head[4] = self.main, context + _CONTEXT, _STACK
            _libc.makecontext(context, function, 0)
        waiting = THREADS
        while waiting:
            waiting = 0
            for thread in order:
                state[THREAD], state[OWN_CONTEXT], state[WAITS] = thread, self.threads[thread], 0
                _libc.swapcontext(self.main, self.threads[thread])
                waiting += state[WAITS]
            assert waiting in (0, THREADS), "only some threads reach a barrier"
