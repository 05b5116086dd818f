using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using FFXIVClientStructs.FFXIV.Client.Game;

namespace XivMcp.Game.Readers;

/// <summary>The game's list of retainers. It never asks the server for a newer one.</summary>
internal sealed class RetainerReader(Character character, GameMemory game, Sheets sheets)
{
    private (ulong Character, long Milliseconds) lastAtBell;

    /// <summary>Null until the game has fetched it. For the framework thread only.</summary>
    public static unsafe List<RetainerManager.Retainer>? List()
    {
        var manager = GameMemory.Require(RetainerManager.Instance());
        return manager->IsReady ? [.. manager->Retainers.ToArray().Where(retainer => retainer.RetainerId != 0)] : null;
    }

    public void Tick()
    {
        if (character.IsAtBell)
        {
            lastAtBell = (character.Id, Environment.TickCount64);
        }
    }

    public Task<JsonObject> GetAsync() => game.ReadAsync(() => new JsonObject
    {
        ["retainers"] = List()?.Select(Describe).ToJson()
            ?? throw new Refusal("The game has not fetched the retainers since this login. Ask the player to use a summoning bell."),
        ["age"] = lastAtBell.Character == character.Id ? Age.Seconds((Environment.TickCount64 - lastAtBell.Milliseconds) / 1000) : Age.ThisLogin,
    });

    private JsonObject Describe(RetainerManager.Retainer retainer) => new()
    {
        ["name"] = retainer.NameString,
        ["job"] = retainer.ClassJob == 0 ? null : sheets.JobName(retainer.ClassJob),
        ["level"] = retainer.Level,
        ["gil"] = retainer.Gil,
        ["usedSlots"] = retainer.ItemCount,
        ["listings"] = retainer.MarketItemCount,
        ["ventureEnds"] = retainer.VentureId == 0
            ? null
            : DateTimeOffset.FromUnixTimeSeconds(retainer.VentureComplete).ToString("O", CultureInfo.InvariantCulture),
    };
}
