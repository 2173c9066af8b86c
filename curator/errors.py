"""The one family of errors that a user is shown."""


class ByheartError(Exception):
    """A cause, and what to do about it. A door prints both and no traceback."""

    exit_status = 1

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(cause, hint)
        self.cause = cause
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.cause} {self.hint}"


class BadUsage(ByheartError):
    exit_status = 2


class NotFound(ByheartError):
    pass


class StoreDamaged(ByheartError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The store is damaged: {cause}.", "Nothing was changed. Run `byheart doctor --repair`.")


class Unreachable(ByheartError):
    """The bucket that holds the store does not answer."""


class Conflict(ByheartError):
    """What a decision rested on changed before it could be committed."""


class ModelUnavailable(ByheartError):
    """The embedding model cannot be had right now."""


class JudgeFailed(ByheartError):
    """The judge gave no usable answer for these remarks."""


class JudgeUnavailable(ByheartError):
    """The judge would fail on any remarks, so the run stops and none of them is blamed."""


class CapReached(ByheartError):
    pass


def explain(error: OSError) -> ByheartError:
    """An operating system error in the same form as our own."""
    where = f": {error.filename}" if error.filename else ""
    return ByheartError(
        f"{error.strerror or error}{where}.", "Check the path, its permissions and the free disk space."
    )


def as_byheart_error(error: Exception) -> ByheartError:
    if isinstance(error, ByheartError):
        return error
    if isinstance(error, OSError):
        return explain(error)
    return ByheartError(
        f"Something unexpected went wrong ({type(error).__name__}).", "Run it again with -v, and report what it prints."
    )
