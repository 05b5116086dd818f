using System.Linq;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using FFXIVClientStructs.FFXIV.Client.Game;
using Lumina.Excel.Sheets;

namespace XivMcp.Game.Readers;

/// <summary>Duties and the weather.</summary>
internal sealed class ZoneReader(Services services, GameMemory game)
{
    private readonly NameIndex<ContentFinderCondition> duties = new(
        () => services.Data.GetExcelSheet<ContentFinderCondition>().Where(duty => duty.TerritoryType.RowId != 0),
        duty => duty.TerritoryType.RowId,
        duty => duty.Name.ExtractText());

    public JsonObject FindDuty(string search) => duties.Reply(search, duties.Find(search).Select(Describe));

    public async Task<JsonObject> GetDutyAsync()
    {
        var id = await game.ReadAsync(() => services.Duty.ContentFinderCondition.RowId);
        var duty = id == 0 ? null : services.Data.GetExcelSheet<ContentFinderCondition>().GetRowOrDefault(id);
        return new() { ["duty"] = duty is { } current ? Describe(current) : null };
    }

    public async Task<JsonObject> GetWeatherAsync(uint zone, byte periods)
    {
        // The game's function takes the id on trust.
        if (zone == 0 || services.Data.GetExcelSheet<TerritoryType>().GetRowOrDefault(zone) is null)
        {
            throw new Refusal($"No zone has the id {zone}. Look it up with FindZones.");
        }

        var ids = await game.ReadAsync(() => Enumerable.Range(0, periods).Select(ahead => WeatherOf(zone, ahead)).ToList());
        var names = services.Data.GetExcelSheet<Weather>();
        return new() { ["weather"] = ids.Select(id => (JsonNode)(names.GetRowOrDefault(id)?.Name.ExtractText() ?? "")).ToJson() };
    }

    private static JsonObject Describe(ContentFinderCondition duty) => new()
    {
        ["territoryId"] = duty.TerritoryType.RowId,
        ["name"] = duty.Name.ExtractText(),
        ["level"] = duty.ClassJobLevelRequired,
    };

    // A quest or a FATE can bring other weather here than the forecast's.
    private unsafe byte WeatherOf(uint zone, int periodsAhead)
    {
        var weather = GameMemory.Require(WeatherManager.Instance());
        return periodsAhead == 0 && zone == services.Client.TerritoryType
            ? weather->GetCurrentWeather()
            : weather->GetWeatherForDaytime((ushort)zone, periodsAhead);
    }
}
