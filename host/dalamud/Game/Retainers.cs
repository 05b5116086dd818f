using System.Linq;
using System.Text.Json.Nodes;
using Dalamud.Game.ClientState.Objects.Enums;
using Dalamud.Game.Inventory;
using Dalamud.Plugin.Services;
using FFXIVClientStructs.FFXIV.Client.Game;

namespace XivMcp.Game;

/// <summary>Sees what the summoned retainer has on the market. It only reads. For the framework thread only.</summary>
internal sealed unsafe class Retainers(IGameInventory inventory, IObjectTable objects, Character character)
{
    public JsonObject Get() => new() { ["retainer"] = Summoned() is { } name ? Describe(name) : null };

    private string? Summoned()
    {
        var manager = RetainerManager.Instance();
        var retainer = character.IsAtBell && manager is not null ? manager->GetActiveRetainer() : null;
        var name = retainer is null ? null : retainer->NameString;

        // The game goes on naming the last one after it has been dismissed.
        return objects.Any(thing => thing.ObjectKind == ObjectKind.Retainer && thing.Name.TextValue == name) ? name : null;
    }

    private JsonObject? Describe(string name)
    {
        if (!Inventory.IsLoaded(GameInventoryType.RetainerMarket))
        {
            return null;
        }

        var listings = new JsonArray();
        foreach (var slot in inventory.GetInventoryItems(GameInventoryType.RetainerMarket))
        {
            if (!slot.IsEmpty)
            {
                listings.Add((JsonNode)new JsonObject
                {
                    ["itemId"] = Json.Id(slot.BaseItemId),
                    ["quantity"] = slot.Quantity,
                    ["hq"] = slot.IsHq,
                    ["price"] = InventoryManager.Instance()->GetRetainerMarketPrice((short)slot.InventorySlot),
                });
            }
        }

        return new() { ["name"] = name, ["listings"] = listings };
    }
}
