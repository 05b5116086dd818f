using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Text.Json.Nodes;
using Dalamud.Game.ClientState.Objects.Enums;
using Dalamud.Game.ClientState.Objects.Types;
using Dalamud.Game.Text.SeStringHandling.Payloads;
using Dalamud.Plugin.Services;
using FFXIVClientStructs.FFXIV.Client.Game.UI;
using FFXIVClientStructs.FFXIV.Client.UI.Agent;

namespace XivMcp.Game;

/// <summary>Nearby objects, zones and the map flag. For the framework thread only.</summary>
internal sealed class MapQueries(
    IObjectTable objects, Aetherytes aetherytes, IGameGui gui, Character character, Sheets sheets)
{
    private const int MaxObjects = 100;
    private const int MaxZones = 20;

    public JsonObject GetNearby()
    {
        if (character.Position is not { } here || character.Map is not { } map)
        {
            return new() { ["objects"] = new JsonArray() };
        }

        var nearest = Landmarks().OrderBy(thing => Vector3.Distance(here, thing.Position)).Take(MaxObjects);
        return new()
        {
            ["objects"] = nearest.Select(thing => new JsonObject
            {
                ["id"] = IdOf(thing),
                ["name"] = thing.Name.TextValue,
                ["kind"] = KindOf(thing),
                ["position"] = MapPoint.Of(thing.Position, map).ToJson(),
                ["distance"] = Math.Round(Vector3.Distance(here, thing.Position), 1),
            }).ToJson(),
        };
    }

    public Vector3 PositionOf(string objectId) =>
        Landmarks().FirstOrDefault(thing => IdOf(thing) == objectId)?.Position
        ?? throw new Refusal("That object is no longer in sight. Look for it again.");

    public bool IsAetheryteWithin(float yalms) =>
        character.Position is { } here &&
        Landmarks().Any(thing => IsAetheryte(thing) && Vector3.Distance(here, thing.Position) < yalms);

    public JsonObject FindZones(string search)
    {
        if (uint.TryParse(search, CultureInfo.InvariantCulture, out var id))
        {
            return Describe(sheets.Zones.Select(zone => zone.Id).Where(zone => zone == id));
        }

        // Quests and duties have copies of a zone under its name. The open-world one came first.
        var (here, attuned) = (character.Zone, aetherytes.ReadByZone());
        return Describe(attuned, sheets.Zones
            .Where(zone => zone.Name.Contains(search, StringComparison.OrdinalIgnoreCase))
            .OrderByDescending(zone => zone.Name.Equals(search, StringComparison.OrdinalIgnoreCase))
            .ThenByDescending(zone => zone.Id == here)
            .ThenByDescending(zone => attuned.Contains(zone.Id))
            .DistinctBy(zone => zone.Name)
            .Take(MaxZones)
            .Select(zone => zone.Id));
    }

    public JsonObject Describe(IEnumerable<uint> zones) => Describe(aetherytes.ReadByZone(), zones);

    public JsonObject GetFlag()
    {
        if (Flag() is not { } flag || sheets.Map(flag.MapId) is not { } map)
        {
            return new() { ["flag"] = null };
        }

        var position = MapPoint.Of(new(flag.XFloat, 0, flag.YFloat), map);
        return new() { ["flag"] = new JsonObject { ["zone"] = sheets.Zone(flag.TerritoryId), ["position"] = position.ToJson() } };
    }

    public bool IsFlagInZone => Flag()?.TerritoryId == character.Zone;

    public void SetFlag(uint zone, float x, float y)
    {
        // A zone can have several floors, and the one that the character is on is the likeliest meant.
        var map = (zone == character.Zone ? character.Map : null) ?? sheets.MapOfZone(zone)
            ?? throw new Refusal("That zone has no map, so it takes no flag. Name another.");
        if (!gui.OpenMapWithMapLink(new MapLinkPayload(zone, map.RowId, x, y, fudgeFactor: 0)))
        {
            throw new Refusal("The game did not open its map. Try again outside cutscenes and loading screens.");
        }
    }

    private JsonObject Describe(ILookup<uint, TeleportInfo> attuned, IEnumerable<uint> zones) => new()
    {
        ["zones"] = zones.Select(id =>
        {
            var zone = sheets.Zone(id);
            zone["aetherytes"] = attuned[id].Select(aetherytes.Describe).ToJson();
            return zone;
        }).ToJson(),
    };

    private static unsafe FlagMapMarker? Flag()
    {
        var agent = AgentMap.Instance();
        return agent is null || agent->FlagMarkerCount == 0 ? null : agent->FlagMapMarkers[0];
    }

    // Players, their pets and their retainers are left out: other people chose those names.
    private IEnumerable<IGameObject> Landmarks() => objects.Where(thing =>
        thing.ObjectKind is ObjectKind.EventNpc or ObjectKind.EventObj or ObjectKind.HousingEventObject
            or ObjectKind.Aetheryte or ObjectKind.GatheringPoint or ObjectKind.Treasure
        && thing.IsTargetable && thing.Name.TextValue != "");

    private bool IsAetheryte(IGameObject thing) =>
        thing.ObjectKind == ObjectKind.Aetheryte && sheets.IsAetheryte(thing.BaseId);

    private string KindOf(IGameObject thing) =>
        IsAetheryte(thing) ? "aetheryte" : sheets.IsBell(thing.Name.TextValue) ? "summoning_bell" : "other";

    private static string IdOf(IGameObject thing) => thing.GameObjectId.ToString("x", CultureInfo.InvariantCulture);
}
