"""GPU lowerings of the primitives that change a sample's dtype or scale, or combine it with another."""

import functools
from typing import Any

import numpy as np

from ...core.arithmetic.values import NONZERO, ROUND
from ...core.dtypes import BFLOAT16, FLOAT32, UINT8, DType
from ...core.open_numbers import Open
from ...cuda_kernels import pointwise, steps, user_function
from ...cuda_kernels.toolchain.user_calls import UserCall
from ..primitives.combine import AddNoise, WeightedSum
from ..primitives.elementwise import Elementwise
from ..primitives.pointwise import PIXEL, VALUE, UserFunction
from ..primitives.primitive import Region
from ..primitives.resampling import WeighByAlpha
from ..primitives.values import Cast, Scale, Shift, cast, no_normalization
from .parameters import for_channels
from .passes import ANYWHERE, BY_CHANNEL, BY_PLACE, Chain, lowered, lowers, never


def as_word(number: Any) -> Any:
    """The bits of an int64, as an integer that is not negative. A program stores an open one as it is."""
    return number if type(number) is Open else number & (1 << 64) - 1


def mask_and_sign(dtype: DType) -> tuple[int, int]:
    return (1 << 8 * dtype.itemsize) - 1, -dtype.lowest


def to_reals(chain: Chain, given: DType) -> None:
    """Steps from any dtype to the pass's floats."""
    if given is BFLOAT16:
        chain.add_step(steps.Shift, steps.SHIFT, *mask_and_sign(given), 16, 0)
    elif not given.is_float:
        chain.add_step(steps.Integers, steps.TO_REAL, *mask_and_sign(given))
    elif given.itemsize < (8 if chain.wide else 4):
        chain.add_step(steps.Step, steps.FROM_HALF)


def from_reals(chain: Chain, dtype: DType, rounds: bool = False) -> None:
    if not dtype.is_float:
        chain.add_step(steps.ToInteger, steps.TO_INTEGER, rounds, as_word(dtype.lowest), dtype.white)
    elif dtype.itemsize < (8 if chain.wide else 4):
        chain.add_step(steps.Step, steps.TO_BFLOAT16 if dtype is BFLOAT16 else steps.TO_HALF)


@lowers(Cast)
def _cast(self: Cast, region: Region, chain: Chain) -> None:
    given, dtype = self.source.dtype, self.dtype
    chain.begin_steps(ANYWHERE, dtype)
    if self.rule == NONZERO:
        chain.add_step(steps.Integers, steps.NONZERO, mask_and_sign(given)[0] >> given.is_float, 0)
        given = UINT8
    if given.is_float or dtype.is_float:
        to_reals(chain, given)
        from_reals(chain, dtype, self.rule == ROUND)
    elif dtype.itemsize > given.itemsize:
        chain.add_step(steps.Shift, steps.SHIFT, *mask_and_sign(given), 0, 0)
    else:  # narrowing changes no bits, but a pass without steps would be taken for a view of the narrow samples
        chain.add_step(steps.Shift, steps.SHIFT, *mask_and_sign(dtype), 0, 0)


@lowers(Shift)
def _shift(self: Shift, region: Region, chain: Chain) -> None:
    chain.begin_steps(ANYWHERE)
    chain.add_step(steps.Shift, steps.SHIFT, *mask_and_sign(self.dtype), max(self.bits, 0), max(-self.bits, 0))


@lowers(Scale)
def _scale(self: Scale, region: Region, chain: Chain) -> None:
    normalization = self.normalization or no_normalization(self.channels, self.dtype)
    chain.begin_steps(BY_CHANNEL)
    table = chain.parameters.add(for_channels(normalization, self.channels, 2))
    chain.add_step(steps.Scale, steps.SCALE, *self.gains, table)


@lowers(WeighByAlpha)
def _weigh_by_alpha(self: WeighByAlpha, region: Region, chain: Chain) -> None:
    chain.begin_steps(BY_CHANNEL)
    chain.add_step(steps.Pick, steps.PREMULTIPLY if self.multiply else steps.UNPREMULTIPLY, self.channels - 1)


@lowers(WeightedSum, traceable=never)
def _weighted_sum(self: WeightedSum, region: Region, chain: Chain) -> None:
    chain.begin_steps(BY_PLACE)
    second = lowered(chain.work, self.second if self.second.dtype is UINT8 else cast(self.second, self.dtype), region)
    operand, weights = chain.operand(second.in_memory(), *region[2:]), self.weights.values
    table = chain.parameters.add(weights.tobytes()), weights.strides[0] if len(weights) > 1 else 0
    chain.add_step(steps.WeightedSum, steps.WEIGHTED_SUM, *operand, *table)


@lowers(AddNoise, traceable=never)
def _add_noise(self: AddNoise, region: Region, chain: Chain) -> None:
    chain.begin_steps(BY_PLACE)
    operand = chain.operand(chain.work.reading(self.noise, region), *region[2:])
    to_reals(chain, self.dtype)
    chain.add_step(steps.Noise, steps.NOISE, *operand, *self.fields)
    from_reals(chain, self.dtype)


@lowers(Elementwise, traceable=never)
def _elementwise(self: Elementwise, region: Region, chain: Chain) -> None:
    dtype, second = self.dtype, chain.work.reading(self.second, region)
    if dtype.is_float:
        chain.begin_steps(BY_PLACE)
        operand = chain.operand(second, *region[2:])
        chain.add_step(steps.Arithmetic, steps.ARITHMETIC, *operand, self.operation, self.swapped)
        return
    wide = dtype.itemsize == 8
    spare = 0 if wide else 8 * (FLOAT32.itemsize - dtype.itemsize)
    fields = *second.fields(chain.parameters), self.operation, self.swapped, dtype.lowest < 0, spare
    chain.set_core(pointwise.integer_arithmetic[wide], pointwise.IntegerArithmetic, *fields, fuses=False)


@functools.lru_cache(maxsize=256)
def _can_raise(library: Any, name: str) -> bool:
    """Whether a function that Numba has compiled and optimised can return any status but 0, which is success."""
    instructions = (each for block in library.get_function(name).blocks for each in block.instructions)
    return any(each.opcode == "ret" and str(next(each.operands)) != "i32 0" for each in instructions)


@lowers(UserFunction, traceable=never)
def _user_function(self: UserFunction, region: Region, chain: Chain) -> None:
    inputs, item = 1 if self.form == VALUE else self.source.channels, np.dtype(self.dtype.name).type
    _, compiled = self.loop.owner
    can_raise = _can_raise(compiled.library, compiled.fndesc.mangled_name)  # only then must the host wait to find out
    call = UserCall(self.function, item, inputs, self.form == PIXEL, self.loop.outputs, can_raise)
    fields = self.form == VALUE, self.colours, chain.work.error_flag() if can_raise else 0
    chain.set_core(user_function.kernel_for(call), user_function.CallFunction, *fields, fuses=False)
