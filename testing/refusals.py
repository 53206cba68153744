"""Telling an error that was meant from one that happened."""

import dis
import traceback

_LIBRARIES = ("PIL", "llvmlite", "numba", "numpy", "torch")


def raising_module(error: BaseException) -> str | None:
    """The module whose `raise` statement made `error`, or None if an operation failed."""
    trace = error.__traceback__
    if trace is None:
        return None
    while trace.tb_next is not None:
        trace = trace.tb_next
    meant = trace.tb_frame.f_code.co_code[trace.tb_lasti] == dis.opmap["RAISE_VARARGS"]
    return trace.tb_frame.f_globals.get("__name__", "") if meant else None


def is_refusal(error: BaseException) -> bool:
    """Whether pixmill, or the code under test, says that it does not take this input."""
    module = raising_module(error)
    return isinstance(error, (TypeError, ValueError)) and module is not None and module.split(".")[0] not in _LIBRARIES


def summary(error: BaseException) -> str:
    return traceback.format_exception_only(error)[0].strip()
