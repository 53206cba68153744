"""pixmill's own exceptions."""


class InvalidArgument(ValueError):
    """An argument that does not fit a plan or an operation. The message names what was expected and what was given.

    >>> issubclass(pixmill.InvalidArgument, ValueError)
    True
    """


class DeviceUnavailable(RuntimeError, ValueError):
    """The GPU that `device=` or a tensor asks for cannot be used in this process."""


class NoTorchForm(NotImplementedError, ValueError):
    """A step cannot be differentiated or traced. `torch.compile` answers this class with a graph break."""
