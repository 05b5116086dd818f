"""Finding the host, where the Rust SDK does."""

import asyncio
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from ._json import Json

# A job that comes with its results can be far longer than any line that the host takes.
_INCOMING_LINE_BYTES = 64 * 1024 * 1024
# asyncio would wait for a busy pipe for ever.
_CONNECT_SECONDS = 5

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def local_data() -> Path:
    """The user's folder for data that stays on this machine."""
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    elif sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    else:
        named = Path(os.environ.get("XDG_DATA_HOME", ""))
        return named if named.is_absolute() else Path.home() / ".local/share"


def _usual_data_dirs() -> list[Path]:
    try:
        local = local_data()
    except RuntimeError:  # This user has no home folder.
        return []
    roaming = Path(os.environ.get("APPDATA") or local) if sys.platform == "win32" else local
    # Whoever runs the demo wants to try things there, not on their character.
    return [local / "xivmcp/demo", local / "xivmcp", roaming / "XIVLauncher/pluginConfigs/XivMcp"]


def host_file(data_dir: Path) -> Json:
    """What a host last wrote about itself there, if anything."""
    try:
        found = json.loads((data_dir / "host.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


@dataclass(frozen=True)
class Location:
    """Where to look: at `ipc` if there is one, else in each data folder in turn."""

    ipc: str | None
    data_dirs: list[Path]

    @classmethod
    def choose(cls, ipc: str | None, data_dir: str | os.PathLike[str] | None) -> "Location":
        """What the plugin names comes before the environment, and that before the usual places."""
        if not (ipc or data_dir):
            ipc = os.environ.get("XIVMCP_IPC")
        data_dir = data_dir or os.environ.get("XIVMCP_DATA_DIR")
        return cls(ipc, [Path(data_dir).absolute()] if data_dir else _usual_data_dirs())

    def __str__(self) -> str:
        return self.ipc or ", ".join(map(str, self.data_dirs))

    async def connect(self) -> tuple["Location", str, Streams] | None:
        """The first host that listens: its location alone, its address, and a connection to it."""
        for place in [self] if self.ipc else [Location(None, [it]) for it in self.data_dirs]:
            address = place.ipc or host_file(place.data_dirs[0]).get("ipc")
            if isinstance(address, str):
                try:
                    return place, address, await asyncio.wait_for(_open(address), _CONNECT_SECONDS)
                except (OSError, ValueError, asyncio.TimeoutError):
                    continue
        return None

    def data_dir_of(self, address: str) -> Path | None:
        """The data folder of the host at that address, if it is one of these."""
        return next((it for it in self.data_dirs if host_file(it).get("ipc") == address), None)


async def _open(address: str) -> Streams:
    if sys.platform == "win32":
        # Overlapped I/O. On a pipe from open(), a write would wait for the pending read.
        loop = asyncio.get_running_loop()
        assert isinstance(loop, asyncio.ProactorEventLoop)
        reader = asyncio.StreamReader(limit=_INCOMING_LINE_BYTES)
        protocol = asyncio.StreamReaderProtocol(reader)
        pipe, _ = await loop.create_pipe_connection(lambda: protocol, address)
        return reader, asyncio.StreamWriter(pipe, protocol, reader, loop)
    else:
        return await asyncio.open_unix_connection(address, limit=_INCOMING_LINE_BYTES)
