"""The secret by which the host knows a plugin again. The Rust SDK keeps it in the same file."""

import os
import re
import secrets
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ._errors import SecretError
from ._locate import local_data


def default_file(plugin: str) -> Path:
    # The host compares names without case, and refuses any with a slash.
    name = re.sub(r"[/\\:]", "_", plugin.lower())
    try:
        return local_data() / "xivmcp-plugins" / f"{name}.secret"
    except RuntimeError:
        raise SecretError("This user has no home folder. Set XIVMCP_SECRET instead.") from None


def load_or_make(path: Path) -> str:
    try:
        if not path.exists():
            _make(path)
        return path.read_text(encoding="utf-8-sig").strip()
    except (OSError, ValueError) as error:
        raise SecretError(
            f"The plugin's secret cannot be kept in {path} ({error}). "
            "Make that file readable and its folder writable."
        ) from error


def _make(path: Path) -> None:
    """The file appears whole, readable by the user alone, and never in place of another."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with open(handle, "wb") as file:
            file.write(f"{secrets.token_hex(32)}\n".encode())
            file.flush()
            os.fsync(handle)
        # Only on Windows does a rename leave an existing file alone.
        publish = os.rename if sys.platform == "win32" else os.link
        with suppress(FileExistsError):
            publish(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
