"""The plugin's handle on xivmcp: status, jobs and the practice game."""

from collections.abc import Awaitable
from typing import Any, TypeVar

from . import _practice
from ._client import Client
from ._errors import Refused
from ._job import DryRun, Job, read_dry_run, read_job
from ._json import Json, to_json
from ._running_call import RunningCall
from ._status import Capability, Mode, Status, read_status
from ._step import Steps, write_steps
from ._threads import Blocking, blocking, in_thread

T = TypeVar("T")

_UNDER_WAY = ("queued", "running")


class AsyncHost:
    """xivmcp, for async functions. It outlives every connection.

    While there is no connection, the `until_` methods wait, and the others raise `Disconnected`.
    The `until_` methods of a call's `host` raise `Cancelled` when that call should stop.
    """

    def __init__(self, client: Client, call: RunningCall | None = None) -> None:
        self._client = client
        self._call = call

    async def status(self) -> Status:
        """What the player has decided about this plugin."""
        return read_status(await self._request("GetStatus"))

    async def permission(self, capability: Capability) -> Mode:
        """The player's setting for a capability: `deny` unless the plugin is enabled."""
        mode: Mode = (await self._request("CheckPermission", capability=capability))["mode"]
        return mode

    async def until_connected(self) -> Status:
        """Waits until the plugin is connected and has registered its tools."""
        return await self._wait(self._client.until(self.status, lambda _: True))

    async def until_enabled(self) -> Status:
        """Waits until the player has enabled the plugin, so that it can start jobs."""
        return await self._wait(self._client.until(self.status, lambda status: status.can_run))

    async def start_job(self, name: str, steps: Steps, *, finally_: Steps = ()) -> Job:
        """Starts a job. The host checks it whole, and `Refused` lists every problem.

        `finally_` runs when the job completes or cancels itself, never after somebody cancelled it.
        """
        return read_job((await self._start(name, steps, finally_))["job"])

    async def dry_run(self, name: str, steps: Steps, *, finally_: Steps = ()) -> DryRun:
        """Starts nothing, and says which steps would ask or be refused."""
        return read_dry_run((await self._start(name, steps, finally_, dry_run=True))["dryRun"])

    async def job(self, id: str) -> Job:
        """One of this plugin's jobs, with its steps and log."""
        return await self._job_request("GetJob", id)

    async def jobs(self) -> list[Job]:
        """The jobs that this plugin started."""
        pages = [await self._request("ListJobs")]
        while offset := pages[-1].get("nextOffset"):
            pages.append(await self._request("ListJobs", offset=offset))
        return [read_job(job) for page in pages for job in page["jobs"]]

    async def pause_job(self, id: str) -> Job:
        """Stops the running step safely, and holds the job."""
        return await self._job_request("PauseJob", id)

    async def resume_job(self, id: str) -> Job:
        """Goes on from the start of the stopped step. What the player paused, only they resume."""
        return await self._job_request("ResumeJob", id)

    async def cancel_job(self, id: str) -> Job:
        """Ends the job for good."""
        return await self._job_request("CancelJob", id)

    async def until_job_stops(self, id: str) -> Job:
        """Waits until the job has ended or needs somebody: it is neither queued nor running.

        An acting tool must not wait for a job that acts, since those steps wait for its call.
        """

        def has_stopped(job: Job) -> bool:
            return job.state not in _UNDER_WAY

        def matters(notification: Json) -> bool:
            if notification["method"] != "JobChanged":
                return False
            job = notification["params"]["job"]
            return job["id"] == id and job["state"] not in _UNDER_WAY

        return await self._wait(self._client.until(lambda: self.job(id), has_stopped, matters))

    async def practice_world(self) -> dict[str, Any]:
        """The world of `xivmcp demo`: its `gil`, `items`, `zone`, `wares` and so on."""
        return await self._practice(None)

    async def practice(self, action: str, /, **fields: object) -> dict[str, Any]:
        """Acts in `xivmcp demo`, as in `practice("buy", item="Potion", quantity=2)`.

        It gives the world once the effect shows, or raises `Refused`. See docs/practice.md.
        """
        return await self._practice(to_json({"deed": action, **fields}, action))

    async def _practice(self, action: Json | None) -> Json:
        data_dir = self._client.data_dir()
        return await in_thread(lambda: _practice.send(data_dir, action))

    async def _request(self, method: str, /, **params: object) -> Json:
        return await self._client.peer().request(method, params)

    async def _job_request(self, method: str, id: str) -> Job:
        return read_job((await self._request(method, id=id))["job"])

    async def _start(self, name: str, steps: Steps, finally_: Steps, **more: object) -> Json:
        job = {"name": name, "steps": write_steps(steps), **more}
        if finally_:
            job["finally"] = write_steps(finally_)
        params = to_json(job, "job")
        # An older host ignores conditions, loops and dry_run, and would run the steps regardless.
        if not (await self._request("GetStatus")).get("adaptiveJobs"):
            raise Refused(
                "This xivmcp is too old for this plugin's jobs. The player can update it."
            )
        return await self._request("StartJob", **params)

    async def _wait(self, work: Awaitable[T]) -> T:
        if self._call is None:
            return await work
        return await self._call.wait_for_host(work)


class Host(Blocking[AsyncHost]):
    """xivmcp, for plain functions on any thread: `AsyncHost`, with methods that block."""

    status = blocking(AsyncHost.status)
    permission = blocking(AsyncHost.permission)
    until_connected = blocking(AsyncHost.until_connected)
    until_enabled = blocking(AsyncHost.until_enabled)
    start_job = blocking(AsyncHost.start_job)
    dry_run = blocking(AsyncHost.dry_run)
    job = blocking(AsyncHost.job)
    jobs = blocking(AsyncHost.jobs)
    pause_job = blocking(AsyncHost.pause_job)
    resume_job = blocking(AsyncHost.resume_job)
    cancel_job = blocking(AsyncHost.cancel_job)
    until_job_stops = blocking(AsyncHost.until_job_stops)
    practice_world = blocking(AsyncHost.practice_world)
    practice = blocking(AsyncHost.practice)
