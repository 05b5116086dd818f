using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using Dalamud.Plugin.Services;
using Lumina.Excel.Sheets;

namespace XivMcp.Game.Readers;

/// <summary>Where items are mined, harvested and fished. It reads every node at the first use, so it is not for the framework thread.</summary>
internal sealed class GatheringPlaces
{
    private const uint Miner = 16, Botanist = 17, Fisher = 18;

    // Nodes that the game no longer uses are in the zones 0 and 1.
    private const uint FirstZone = 2;
    private const int MinutesPerDay = 24 * 60;

    private readonly IDataManager data;
    private readonly Sheets sheets;
    private readonly Lazy<ILookup<uint, Place>> byItem;

    public GatheringPlaces(IDataManager data, Sheets sheets)
    {
        (this.data, this.sheets) = (data, sheets);
        byItem = new(() => Nodes().Concat(FishingSpots()).ToLookup(entry => entry.Item, entry => entry.Place));
    }

    public JsonArray Of(uint item) => byItem.Value[item].Distinct().OrderBy(place => place.Level).Select(place => new JsonObject
    {
        ["job"] = sheets.JobName(place.Job),
        ["level"] = place.Level,
        ["zone"] = sheets.Zone(place.Zone),
        ["place"] = sheets.PlaceName(place.Name),
        ["position"] = place.Position?.ToJson(),
        ["hours"] = Hours(place.Node).Select(hours => (JsonNode)hours).ToJson(),
    }).ToJson();

    // Points that share a base lie together, and yield the same.
    private IEnumerable<(uint Item, Place Place)> Nodes() =>
        from point in data.GetExcelSheet<GatheringPoint>()
            .Where(point => point.TerritoryType.RowId >= FirstZone)
            .DistinctBy(point => (point.GatheringPointBase.RowId, point.TerritoryType.RowId))
        let found = data.GetExcelSheet<GatheringPointBase>().GetRowOrDefault(point.GatheringPointBase.RowId)
        where found is not null
        let node = found.Value
        let place = new Place(JobOf(node), node.GatheringLevel, point.TerritoryType.RowId, point.PlaceName.RowId, CentreOf(point), point.RowId)
        from entry in node.Item
        select (ItemOf(entry.RowId), place);

    private IEnumerable<(uint Item, Place Place)> FishingSpots() =>
        from spot in data.GetExcelSheet<FishingSpot>()
        where spot.TerritoryType.RowId >= FirstZone
        let position = sheets.MapOfZone(spot.TerritoryType.RowId) is { } map ? MapPoint.OfPixel(spot.X, spot.Z, map) : (MapPoint?)null
        from fish in spot.Item
        select (fish.RowId, new Place(Fisher, spot.GatheringLevel, spot.TerritoryType.RowId, spot.PlaceName.RowId, position, null));

    // The types are mining, quarrying, logging, harvesting and spearfishing.
    private static uint JobOf(GatheringPointBase node) => node.GatheringType.RowId switch
    {
        < 2 => Miner,
        < 4 => Botanist,
        _ => Fisher,
    };

    private uint ItemOf(uint entry) =>
        data.GetExcelSheet<GatheringItem>().GetRowOrDefault(entry)?.Item.RowId
        ?? data.GetExcelSheet<SpearfishingItem>().GetRowOrDefault(entry)?.Item.RowId ?? 0;

    private MapPoint? CentreOf(GatheringPoint point) =>
        data.GetExcelSheet<ExportedGatheringPoint>().GetRowOrDefault(point.GatheringPointBase.RowId) is { } centre &&
        sheets.MapOfZone(point.TerritoryType.RowId) is { } map
            ? MapPoint.Of(new(centre.X, 0, centre.Y), map)
            : null;

    private IEnumerable<string> Hours(uint? node)
    {
        if (node is not { } id || data.GetExcelSheet<GatheringPointTransient>().GetRowOrDefault(id) is not { } times)
        {
            return [];
        }

        // A node that is always there starts when it ends.
        var table = data.GetExcelSheet<GatheringRarePopTimeTable>().GetRowOrDefault(times.GatheringRarePopTimeTable.RowId);
        var rare = table is { } pops ? pops.StartTime.Zip(pops.Duration, (start, length) => (Minutes(start), Minutes(start) + Minutes(length))) : [];
        return
            from (int From, int To) span in rare.Append((Minutes(times.EphemeralStartTime), Minutes(times.EphemeralEndTime)))
            where span.From != span.To
            select $"{Clock(span.From)}-{Clock(span.To)}";
    }

    /// <summary>The sheets write times as hours and minutes, and two hours as 160.</summary>
    private static int Minutes(ushort time) => (time / 100 * 60) + (time % 100);

    private static string Clock(int minutes) => $"{minutes % MinutesPerDay / 60:00}:{minutes % 60:00}";

    private sealed record Place(uint Job, byte Level, uint Zone, uint Name, MapPoint? Position, uint? Node);
}
