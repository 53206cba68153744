"""The kernel that drives libjpeg-turbo over one region of a JPEG file.

libjpeg reports an error by calling a function that must not return, which Python cannot supply.
"""

import numpy as np

from .toolchain.compiler import inline
from .toolchain.jumps import JUMP_SIZE, long_jump, set_jump
from .toolchain.kernel import Kernel
from .toolchain.pointers import Pointer, address_of, call_address, on_stack, pointer
from .toolchain.records import Int64s, Record

_ROWS = 16
_ROWS_SIZE = 8 * _ROWS
_STRUCT_ROOM = 1024
# Places in `jpeg_decompress_struct`, counted in its 32-bit fields. They are the same in versions 6b to 8.
_COLOUR_SPACE, _SCALE_NUMERATOR, _SCALE_DENOMINATOR = 16, 17, 18
_WIDTH, _HEIGHT, _COMPONENTS = 34, 35, 37
_GREY, _RGB = 1, 2


class Library(Record):
    """The addresses of libjpeg's functions, each named without its `jpeg_`."""

    std_error: int
    CreateDecompress: int
    mem_src: int
    read_header: int
    start_decompress: int
    crop_scanline: int
    skip_scanlines: int
    read_scanlines: int
    destroy_decompress: int


class Decoding(Record):
    library: Library
    on_error: int
    on_message: int
    version: int
    struct_size: int
    """The library compares these two with its own, and reports an error unless they agree."""
    data: int
    size: int
    shrink: int
    components: int
    image_height: int
    image_width: int
    """After the shrink, as are the region's numbers."""
    top: int
    left: int
    height: int
    width: int
    origin: int
    pitch: int


class Common(Record):
    """How libjpeg's struct begins."""

    errors: int
    memory: int
    progress: int
    jump: Int64s


@Kernel
def leave_on_error(self: Common, _: int, __: int) -> int:
    long_jump(self.jump)
    return 0


@Kernel
def leave_on_warning(self: Common, level: int, _: int) -> int:
    if np.int32(level) < 0:
        long_jump(self.jump)
    return 0


@inline
def _decoded(self: Decoding, state: Pointer) -> int:
    library, fields = self.library, pointer(state, np.int32)
    call_address(library.CreateDecompress, state, self.version, self.struct_size)
    call_address(library.mem_src, state, self.data, self.size)
    call_address(library.read_header, state, 1)
    fields[_COLOUR_SPACE] = _GREY if self.components == 1 else _RGB
    fields[_SCALE_NUMERATOR], fields[_SCALE_DENOMINATOR] = 1, self.shrink
    call_address(library.start_decompress, state)
    if fields[_HEIGHT] != self.image_height or fields[_WIDTH] != self.image_width:
        return 0
    span = on_stack(np.int32, 8)
    span[0], span[1] = self.left, self.width
    call_address(library.crop_scanline, state, span, span + 1)
    if span[0] != self.left or fields[_WIDTH] != self.width or fields[_COMPONENTS] != self.components:
        return 0
    if self.top and np.int32(call_address(library.skip_scanlines, state, self.top)) != self.top:
        return 0
    rows, y = on_stack(np.int64, _ROWS_SIZE), 0
    while y < self.height:
        count = min(_ROWS, self.height - y)
        for r in range(count):
            rows[r] = self.origin + (y + r) * self.pitch
        made = np.int32(call_address(library.read_scanlines, state, rows, count))
        if made <= 0:
            return 0
        y += int(made)
    return 1


@Kernel
def decode_region(self: Decoding, _: int, __: int) -> int:
    """1 if the rows are filled; 0 after an error or a warning, or if the file is not what the caller took it for."""
    state, errors = on_stack(np.int64, _STRUCT_ROOM), on_stack(np.int64, _STRUCT_ROOM)
    jump = on_stack(np.int64, JUMP_SIZE)
    call_address(self.library.std_error, errors)
    errors[0], errors[1] = self.on_error, self.on_message
    state[0], state[1], state[3] = address_of(errors), 0, address_of(jump)
    if set_jump(jump):
        call_address(self.library.destroy_decompress, state)
        return 0
    filled = _decoded(self, state)
    call_address(self.library.destroy_decompress, state)
    return filled
