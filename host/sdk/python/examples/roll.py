import random

from xivmcp import Plugin

plugin = Plugin("Dice", "1.0.0")


@plugin.read_only
def dice_roll(sides: int = 6) -> dict[str, int]:
    """Rolls a die, to settle who gets the loot. Says nothing in chat."""
    return {"rolled": random.randint(1, sides)}


plugin.run()
