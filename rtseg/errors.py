"""The errors that reach users. Each message is one line: the file, the cause and the fix."""


class InputError(ValueError):
    """A wrong call or an unusable input. Commands exit with status 2."""


class RunError(RuntimeError):
    """A failure under way, such as a full disk. Commands exit with status 1."""
