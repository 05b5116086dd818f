using Lumina.Excel.Sheets;
using static StandIn.GameData;

namespace StandIn;

/// <summary>The rows that only the game tools read.</summary>
internal static class ReadRows
{
    private const uint FireShard = 2, Weekly = 49, Goby = 4925, Ingot = 5057, Wentletrap = 20144;
    private const ushort Never = ushort.MaxValue;

    public static readonly object[] All =
    [
        new Item(0, ""), new Item(FireShard, "Fire Shard"), new Item(20, "Storm Seal", StackSize: 90_000), new Item(Weekly, "Allagan Tomestone"),
        new Item(Goby, "Striped Goby"), new Item(Wentletrap, "Wentletrap"),
        new Item(Ingot, "Iron Ingot", PriceMid: 68, PriceLow: 1, ItemSearchCategory: new(48)),
        new GilShopItem(262173, new(IronOre)),
        new Tomestones(1, 0), new Tomestones(3, 450), new TomestonesItem(4, new(Poetics), new(1)), new TomestonesItem(23, new(Weekly), new(3)),

        new ClassJob(0, "", "", new(0)), new ClassJob(1, "gladiator", "GLA", new(1)), new ClassJob(3, "marauder", "MRD", new(3)),
        new ClassJob(9, "blacksmith", "BSM", new(9)), new ClassJob(10, "armorer", "ARM", new(10)),
        new ClassJob(16, "miner", "MIN", new(16)), new ClassJob(17, "botanist", "BTN", new(17)), new ClassJob(18, "fisher", "FSH", new(18)),
        new ClassJob(19, "paladin", "PLD", new(1), new(66591)), new ClassJob(21, "warrior", "WAR", new(3), new(66585)),
        new ParamGrow(22, 30_600), new ParamGrow(90, 13_000_000), new ParamGrow(100, 29_023_000),

        // An unused slot holds item 0 or -1.
        new RecipeLevelTable(13, 13), new RecipeLevelTable(16, 16),
        new Recipe(43, new(1), new(16), new(Ingot), 1, new(new(IronOre), new(0), new(FireShard), new(uint.MaxValue)), new(3, 0, 1, 0)),
        new Recipe(189, new(2), new(13), new(Ingot), 1, new([new(IronOre)]), new([3])),

        new GatheringItem(0, new(0)), new GatheringItem(1, new(FireShard)), new GatheringItem(74, new(IronOre)), new SpearfishingItem(20000, new(Wentletrap)),
        new GatheringPointBase(157, new(3), 50, new(new(1), new(74))), new GatheringPointBase(158, new(0), 15, new(new(0), new(74))),
        new GatheringPointBase(159, new(2), 60, new([new(1)])), new GatheringPointBase(465, new(5), 65, new([new(20000)])),
        new GatheringPoint(1, new(157), new(MiddleLaNoscea), new(4)),
        new GatheringPoint(2, new(158), new(1), new(0)),
        new GatheringPoint(3, new(158), new(MiddleLaNoscea), new(4)), new GatheringPoint(4, new(158), new(MiddleLaNoscea), new(4)),
        new GatheringPoint(5, new(159), new(MiddleLaNoscea), new(4)), new GatheringPoint(6, new(465), new(MiddleLaNoscea), new(4)),
        new ExportedGatheringPoint(158, 300, -200),
        new GatheringPointTransient(1, new(1), Never, Never), new GatheringPointTransient(3, new(0), Never, Never),
        new GatheringPointTransient(5, new(0), 2000, 0),
        new GatheringRarePopTimeTable(0, new(Never, Never), new(0, 0)), new GatheringRarePopTimeTable(1, new(1000, 2200, Never), new(160, 160, 0)),
        new FishingSpot(1, new(0), new(0), 0, 0, 15, new([new(Goby)])),
        new FishingSpot(2, new(MiddleLaNoscea), new(4), 1100, 1050, 5, new([new(Goby)])),

        new Quest(65643, "Coming to Limsa Lominsa", new(1, 0)), new Quest(65781, "\uE0BE It's Probably Pirates", new(15, 0)),
        new Quest(65644, "Close to Home", new(1, 0)), new Quest(65645, "Close to Home", new(1, 0)),
        new ContentFinderCondition(0, "", new(0), 0), new ContentFinderCondition(2, "the Tam–Tara Deepcroft", new(1037), 16),
        new Weather(1, "Clear Skies"), new Weather(2, "Fair Skies"), new Weather(7, "Rain"),
    ];
}
