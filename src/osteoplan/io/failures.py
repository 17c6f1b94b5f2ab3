"""Failures of the system and of libraries, put in words that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

from osteoplan.errors import InputError, OsteoplanError


def explain(error: BaseException) -> str:
    """One message that names the cause and the remedy."""
    if isinstance(error, OsteoplanError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Close other programs, or give a smaller input."
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path, its permissions and free space."
    return f"osteoplan failed ({type(error).__name__}: {error}). Please report this as a bug."


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Report whatever a parser raises on the file `name` as damage to that file."""
    try:
        yield
    except (OsteoplanError, MemoryError, PermissionError, FileNotFoundError):
        raise
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # parsers raise anything on bad bytes, even a Rust panic
        detail = str(error).partition("\n")[0][:120] or type(error).__name__
        raise InputError(
            f"{name} is damaged or is not {kind} ({detail}). Copy or export it again."
        ) from error
