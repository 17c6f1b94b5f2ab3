"""Writing that leaves either the old file or the whole new one."""

import secrets
from pathlib import Path


def write_atomic(path: Path, content: bytes | str) -> None:
    """Write `content`, text as UTF-8, creating the folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
