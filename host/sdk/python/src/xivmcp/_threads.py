"""The connection's thread, and the ways into it and out of it.

No code of the author's runs on that thread, so none can hold up the connection. Async functions run
on the author's event loop, and each plain one on a thread of its own.
"""

import asyncio
import functools
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from ._errors import Error

P = ParamSpec("P")
T = TypeVar("T")
A = TypeVar("A")

# The host bounds the calls in flight, but a function can outlive its call.
_MAX_THREADS = 256
_free_threads = threading.Semaphore(_MAX_THREADS)
# Reentrant, since a signal handler may come by while the main thread holds it.
_starting = threading.RLock()


def connection_loop() -> asyncio.AbstractEventLoop:
    """The event loop of every connection in this process. It starts at first use."""
    with _starting:
        return _start_loop()


@functools.cache
def _start_loop() -> asyncio.AbstractEventLoop:
    started: Future[asyncio.AbstractEventLoop] = Future()

    # Made on its thread: on the main one, a proactor loop takes over the wake-up for Ctrl-C.
    def run() -> None:
        if sys.platform == "win32":
            loop = asyncio.ProactorEventLoop()  # The only one with pipes, whatever the policy.
        else:
            loop = asyncio.SelectorEventLoop()
        started.set_result(loop)
        loop.run_forever()

    threading.Thread(target=run, name="xivmcp", daemon=True).start()
    return started.result()


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Starts `work` on the connection's thread."""
    return asyncio.run_coroutine_threadsafe(work, connection_loop())


def on_connection_thread(
    function: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    """Makes an async function run on the connection's thread, whichever loop awaits it."""

    @functools.wraps(function)
    async def moved(*args: P.args, **kwargs: P.kwargs) -> T:
        work = function(*args, **kwargs)
        if asyncio.get_running_loop() is connection_loop():
            return await work
        return await asyncio.wrap_future(submit(work))

    return moved


class Blocking(Generic[A]):
    """The base of a class that offers an async object's methods to plain functions."""

    def __init__(self, inner: A) -> None:
        self._inner = inner


def blocking(
    method: Callable[Concatenate[A, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Blocking[A], P], T]:
    """An async method, as a method of a `Blocking` class."""

    @functools.wraps(method)
    def wait(self: Blocking[A], /, *args: P.args, **kwargs: P.kwargs) -> T:
        if is_in_event_loop():
            raise RuntimeError(
                f"{method.__name__} would block this event loop. In an async function, await "
                "that method of an AsyncCall or of plugin.async_host."
            )
        return submit(method(self._inner, *args, **kwargs)).result()

    return wait


def is_in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def in_thread(function: Callable[[], T]) -> asyncio.Future[T]:
    """Runs a plain function. Unlike an executor's, its thread cannot keep the program alive."""
    if not _free_threads.acquire(blocking=False):
        raise Error(f"{_MAX_THREADS} of the plugin's functions are still running. Try again later.")
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(function())
        except StopIteration as error:  # An asyncio future cannot hold it, and would never end.
            failure = RuntimeError("The function raised StopIteration.")
            failure.__cause__ = error
            outcome.set_exception(failure)
        except BaseException as error:  # noqa: BLE001 (whoever waits gets it)
            outcome.set_exception(error)
        finally:
            _free_threads.release()

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)


async def until_either(work: asyncio.Future[T], other: Awaitable[object]) -> None:
    """Waits until `work` or `other` is done. `other` is then cancelled, and `work` left alone."""
    waiting: asyncio.Future[Any] = asyncio.ensure_future(other)
    try:
        await asyncio.wait([work, waiting], return_when=asyncio.FIRST_COMPLETED)
    finally:
        waiting.cancel()
