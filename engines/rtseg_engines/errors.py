class EngineError(RuntimeError):
    """An engine cannot run. The message is one line: the reason and the fix."""
