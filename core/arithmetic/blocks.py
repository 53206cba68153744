"""Where the pixels of a block lie among the channels of a deep image."""

from . import formula


@formula
def deep_channel(channel: int, row: int, column: int, block: int, channel_step: int, place_step: int) -> int:
    """The channel of a deep pixel that holds `channel` of the pixel at (`row`, `column`) of its block."""
    return channel * channel_step + (row * block + column) * place_step
