using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using Dalamud.Plugin.Services;
using Lumina.Excel;
using Lumina.Excel.Sheets;

namespace XivMcp.Game;

/// <summary>Names and maps from the game's data. The sheets are loaded here, so that no frame waits for the disk.</summary>
internal sealed class Sheets(IDataManager data)
{
    private const uint SummoningBell = 2000401;
    private const uint UsedAsInn = 2;
    private const byte RelicRarity = 4;

    // Values of an item's FilterGroup. From meals to elixirs come medicine, manuals, potions and ethers.
    private const byte Meals = 5;
    private const byte Elixirs = 10;
    private const byte Bait = 17;

    private readonly ExcelSheet<Item> items = data.GetExcelSheet<Item>();
    private readonly ExcelSheet<ClassJob> jobs = data.GetExcelSheet<ClassJob>();
    private readonly ExcelSheet<World> worlds = data.GetExcelSheet<World>();
    private readonly ExcelSheet<TerritoryType> zones = data.GetExcelSheet<TerritoryType>();
    private readonly ExcelSheet<PlaceName> places = data.GetExcelSheet<PlaceName>();
    private readonly ExcelSheet<Map> maps = data.GetExcelSheet<Map>();
    private readonly ExcelSheet<Aetheryte> aetherytes = data.GetExcelSheet<Aetheryte>();

    // Bells have many ids and one name, which depends on the game's language.
    private readonly string? bell = data.GetExcelSheet<EObjName>().GetRowOrDefault(SummoningBell)?.Singular.ExtractText();

    public IEnumerable<(uint Id, string Name)> Zones =>
        zones.Select(zone => (zone.RowId, Name: PlaceName(zone.PlaceName.RowId))).Where(zone => zone.Name != "");

    public string ItemName(uint id) => items.GetRowOrDefault(id)?.Name.ExtractText() ?? "";

    public string JobName(uint id) => jobs.GetRowOrDefault(id)?.Name.ExtractText() ?? "";

    public bool IsConsumable(uint item) => items.GetRowOrDefault(item)?.FilterGroup is (>= Meals and <= Elixirs) or Bait;

    public bool IsRelic(uint item) => items.GetRowOrDefault(item)?.Rarity == RelicRarity;

    public string AetheryteName(uint id) => PlaceName(aetherytes.GetRowOrDefault(id)?.PlaceName.RowId);

    public JsonObject Zone(uint id) => Place(id, PlaceName(zones.GetRowOrDefault(id)?.PlaceName.RowId));

    public string WorldName(uint id) => worlds.GetRowOrDefault(id)?.Name.ExtractText() ?? "";

    public JsonObject World(uint id) => Place(id, WorldName(id));

    public Map? Map(uint id) => id == 0 ? null : maps.GetRowOrDefault(id);

    public Map? MapOfZone(uint id) => Map(zones.GetRowOrDefault(id)?.Map.RowId ?? 0);

    public bool IsInn(uint zone) => zones.GetRowOrDefault(zone)?.TerritoryIntendedUse.RowId == UsedAsInn;

    /// <summary>Tells an aetheryte from an aethernet shard.</summary>
    public bool IsAetheryte(uint id) => aetherytes.GetRowOrDefault(id)?.IsAetheryte ?? false;

    public bool IsBell(string name) => name.Equals(bell, StringComparison.OrdinalIgnoreCase);

    public string PlaceName(uint? id) => places.GetRowOrDefault(id ?? 0)?.Name.ExtractText() ?? "";

    private static JsonObject Place(uint id, string name) => new() { ["id"] = id, ["name"] = name };
}
