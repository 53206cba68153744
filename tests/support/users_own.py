"""A user's operator and function, under names that stored pickles refer to."""

import pixmill
from pixmill import functional as F


class TopRows(pixmill.Operator):
    def __init__(self, rows):
        super().__init__(rows=rows)
        self.rows = rows

    def _kernel(self, data):
        return F.slice(data, [0], [self.rows], axis_names="H")


def halved(value):
    return value // 2
