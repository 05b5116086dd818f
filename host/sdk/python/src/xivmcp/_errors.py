"""Why something did not happen. Each reads as a sentence for a person."""


class Error(Exception):
    """The base of this package's errors. One that ends a tool fails the call with its text."""


class ToolError(Error):
    """Raise it to fail a call. The assistant acts on the text: give the cause and the next step."""


class Refused(Error):
    """The host said no. The text names the cause and the next step."""


class ProtocolError(Error):
    """A message could not be sent, or was not answered."""


class Unanswered(ProtocolError):
    """The host did not answer in time, though it is still connected."""


class SecretError(Error):
    """The plugin's secret could not be read or stored."""


class Disconnected(Error):
    """There is no connection, or it ended before the answer came."""

    def __str__(self) -> str:
        usual = "The plugin is not connected to xivmcp. It connects by itself once the host runs."
        return super().__str__() or usual


class Stopped(Disconnected):
    """The plugin has stopped, so what was waited for will not come."""


class Cancelled(Error):
    """The call was asked to stop."""

    def __str__(self) -> str:
        return super().__str__() or "The call was cancelled."


class Declined(Error):
    """The player said no, or nothing, to `Call.approve`; or the cost passes their limits."""

    def __str__(self) -> str:
        usual = "This was not approved, so it was not done."
        return super().__str__() or usual
