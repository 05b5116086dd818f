"""Being a program that the host started: it reads the output, and closes stdin when it is gone."""

import asyncio
import io
import os
import stat
import sys


def is_host() -> bool:
    """Somebody may set the variables by hand, and then an empty stdin means nothing."""
    if not all(os.environ.get(f"XIVMCP_{name}") for name in ("IPC", "PLUGIN", "SECRET")):
        return False
    try:
        return stat.S_ISFIFO(os.fstat(0).st_mode)
    except OSError:
        return False


def print_for_host() -> None:
    """The host traces lines of UTF-8. On a pipe, Python would save them up, in a local encoding."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)


if sys.platform == "win32":
    import _winapi
    import msvcrt

    _PEEK_SECONDS = 0.2

    async def until_gone() -> None:
        # A pending read would block every other use of the handle, such as by a child that starts.
        try:
            while True:
                _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
                await asyncio.sleep(_PEEK_SECONDS)
        except OSError:
            return

else:

    async def until_gone() -> None:
        loop = asyncio.get_running_loop()
        closed = asyncio.Event()

        def read() -> None:
            if not os.read(0, 4096):
                closed.set()

        loop.add_reader(0, read)
        try:
            await closed.wait()
        finally:
            loop.remove_reader(0)
