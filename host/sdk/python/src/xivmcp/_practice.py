"""The practice game's HTTP routes (docs/practice.md)."""

import http.client
import json
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from ._errors import ProtocolError, Refused
from ._json import Json, encode
from ._locate import host_file

# The host waits up to 30 s for an action's effect.
_ANSWER_SECONDS = 40


def send(data_dir: Path | None, action: Json | None) -> Json:
    """Does the action, if any, and gives the world. It blocks."""
    if data_dir is None:
        raise Refused(
            "The practice game is reached through the demo's data folder, which is not the usual "
            "one. Name it in XIVMCP_DATA_DIR, or as the plugin's data_dir."
        )
    try:
        address = urlsplit(host_file(data_dir).get("windowUrl", "")).netloc
        key = (data_dir / "player.key").read_text(encoding="utf-8-sig").strip()
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        # Not urllib, which would hand the key to a proxy named in the environment.
        with closing(http.client.HTTPConnection(address, timeout=_ANSWER_SECONDS)) as game:
            if action:
                game.request("POST", "/api/practice?wait", encode(action), headers)
            else:
                game.request("GET", "/api/practice", headers=headers)
            response = game.getresponse()
            if response.status == http.client.NOT_FOUND:
                raise Refused("This xivmcp has no practice game. Start `xivmcp demo` instead.")
            world: Json = json.load(response)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ProtocolError(f"No practice game answers ({error}). Start `xivmcp demo`.") from error
    if response.status != http.client.OK:
        raise Refused(world["error"])
    return world
