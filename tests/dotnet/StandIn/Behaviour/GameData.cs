using Dalamud.Plugin.Services;
using Lumina.Excel;
using Lumina.Excel.Sheets;

namespace StandIn;

/// <summary>A few rows of the game's sheets.</summary>
public sealed class GameData(Framework framework, Faults faults) : IDataManager
{
    public const uint Gil = 1, Poetics = 28, Sword = 1601, Relic = 1675, Potion = 4551, IronOre = 5111, Scrip = 33913, KeyItem = 2000100;
    public const uint Limsa = 129, MiddleLaNoscea = 134, Inn = 177;

    private static readonly object[] Rows =
    [
        .. ReadRows.All,
        new Item(Gil, "Gil"), new Item(Poetics, "Allagan Tomestone of Poetics", StackSize: 2000),
        new Item(Sword, "Weathered Shortsword", LevelItem: new(5)),
        new Item(Relic, "Curtana", FilterGroup: 1, Rarity: 4), new Item(Potion, "Potion", FilterGroup: 8),
        new Item(IronOre, "Iron Ore", FilterGroup: 12, PriceMid: 18), new Item(Scrip, "Purple Crafters' Scrip"),
        new Lumina.Excel.Sheets.World(33, "Twintania"),
        new EObjName(2000401, "summoning bell"),
        new PlaceName(1, "Limsa Lominsa Lower Decks"), new PlaceName(2, "Middle La Noscea"),
        new PlaceName(3, "Mizzenmast Inn"), new PlaceName(4, "Summerford Farms"),
        new Map(12, 200, 0, 0), new Map(15, 100, 100, -50, MapMarkerRange: 7),
        new TerritoryType(Limsa, new(1), new(12), new(0)),
        new TerritoryType(MiddleLaNoscea, new(2), new(15), new(1)),
        new TerritoryType(Inn, new(3), new(0), new(2)),

        // A quest's copy of a zone.
        new TerritoryType(214, new(2), new(15), new(9)),
        new Aetheryte(8, new(1), true), new Aetheryte(52, new(4), true), new Aetheryte(49, new(0), false),

        // A place name under the same number, and two aetherytes.
        new MapMarker(7, 4, new(53), 1200, 1000), new MapMarker(7, 3, new(52), 1250, 800), new MapMarker(7, 3, new(53), 250, 300),
    ];

    public ExcelSheet<T> GetExcelSheet<T>() where T : struct, IExcelRow<T> => new(Load<T>());

    public SubrowExcelSheet<T> GetSubrowExcelSheet<T>() where T : struct, IExcelSubrow<T> => new(Load<T>());

    internal static T Row<T>(uint id) where T : struct, IExcelRow<T> => Rows.OfType<T>().FirstOrDefault(row => row.RowId == id);

    // The game's sheets come from the disk.
    private IEnumerable<T> Load<T>()
    {
        if (framework.IsInFrameworkUpdateThread)
        {
            faults.Add($"A frame waited for the sheet {typeof(T).Name}.");
        }

        return Rows.OfType<T>();
    }
}
