"""A long call with an approval, and a job. Run `xivmcp demo`, then this file, and enable Pantry.

With --job it starts the job, waits for it, and exits.
"""

import sys
from dataclasses import dataclass
from typing import Annotated

from xivmcp import Call, Plugin, Range, Repeat, Step, ToolError

plugin = Plugin("Pantry", "1.0.0")
plugin.uses("notify")


@dataclass
class Purchase:
    bought: int
    spent: int


@plugin.acting("spend_gil")
def pantry_restock(
    call: Call,
    item: Annotated[str, "Its name, such as Potion."],
    target: Annotated[int, "How many to own.", Range(min=1, max=999)] = 10,
) -> Purchase:
    """Buys an item until the character owns enough, after showing the player the price.

    Requires a merchant in the zone, as in any city.
    """
    world = call.host.practice_world()
    prices = {ware["item"]: ware["price"] for ware in world["wares"]}
    if item not in prices:
        raise ToolError(f"No merchant sells {item}. Choose one of {', '.join(prices)}.")
    # Up to a target and not by a count, so that a second run is harmless.
    owned = sum(it["count"] for it in world["items"].values() if it["name"] == item)
    missing = max(0, target - owned)
    cost = missing * prices[item]
    if missing:
        call.approve("spend_gil", f"Buy {missing} × {item} for {cost:,} gil?", amount=cost)
    for bought in range(1, missing + 1):
        call.check()  # Between two purchases is where stopping is safe.
        call.host.practice("buy", item=item, quantity=1)
        call.progress(f"Bought {bought} of {missing}")
    return Purchase(missing, cost)


def stock_up() -> None:
    plugin.host.until_enabled()
    each = Repeat(for_each=["Potion", "Ether"])
    steps = [
        Step("pantry_restock", {"item": "{{item}}", "target": 6}, repeat=each),
        Step("notify", {"text": "The pantry is full, and {{game.gil}} gil are left."}),
    ]
    job = plugin.host.start_job("Stock up", steps)
    job = plugin.host.until_job_stops(job.id)
    print(f"{job.name} is {job.state}.", job.reason or "")


if __name__ == "__main__":
    plugin.run(stock_up if "--job" in sys.argv else None)
