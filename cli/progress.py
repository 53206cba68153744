"""A progress bar on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
BAR_WIDTH = 32


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yields `items`. A terminal shows the bar growing; a log gets only its last state."""

    def bar(done: int) -> str:
        return f"{label:<20} [{'#' * (BAR_WIDTH * done // total):<{BAR_WIDTH}}] {100 * done // total:3}%"

    done = 0
    for done, item in enumerate(items, 1):
        if sys.stderr.isatty():
            print(bar(done), end="\r", file=sys.stderr, flush=True)
        yield item
    print(bar(done), file=sys.stderr)
