"""The one error that this package raises for its users."""


class EngineError(RuntimeError):
    """An engine cannot run. The message is one line: the reason and the fix."""
