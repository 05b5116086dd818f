using System;

namespace XivMcp.Game;

/// <summary>What the character is in the middle of. The host knows these names in lower case.</summary>
[Flags]
internal enum Conditions
{
    None = 0,
    Duty = 1,
    Combat = 2,
    Pvp = 4,
    Crafting = 8,
    Gathering = 16,
    Loading = 32,
}
