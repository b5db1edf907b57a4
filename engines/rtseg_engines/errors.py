"""The one error that this package raises for its users."""

from collections.abc import Iterator
from contextlib import contextmanager


class EngineError(RuntimeError):
    """An engine cannot run. The message is one line: the reason and the fix."""


@contextmanager
def explained(problem: str, fix: str) -> Iterator[None]:
    """Turn whatever a runtime raises, often pages long, into an `EngineError`."""
    try:
        yield
    except EngineError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__
        raise EngineError(f"{problem} ({cause}): {fix}.") from error
