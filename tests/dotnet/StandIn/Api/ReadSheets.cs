using Lumina.Text.ReadOnly;

// The rows that the game tools read. Names and types are those of EXDSchema.
namespace Lumina.Excel.Sheets;

public readonly record struct ClassJob(
    uint RowId, ReadOnlySeString Name, ReadOnlySeString Abbreviation, RowRef<ClassJob> ClassJobParent, RowRef<Quest> UnlockQuest = default)
    : IExcelRow<ClassJob>;

public readonly record struct ParamGrow(uint RowId, int ExpToNext) : IExcelRow<ParamGrow>;

public readonly record struct ItemLevel(uint RowId) : IExcelRow<ItemLevel>;

public readonly record struct ItemSearchCategory(uint RowId) : IExcelRow<ItemSearchCategory>;

public readonly record struct GilShopItem(uint RowId, RowRef<Item> Item) : IExcelSubrow<GilShopItem>;

public readonly record struct Tomestones(uint RowId, ushort WeeklyLimit) : IExcelRow<Tomestones>;

public readonly record struct TomestonesItem(uint RowId, RowRef<Item> Item, RowRef<Tomestones> Tomestones) : IExcelRow<TomestonesItem>;

public readonly record struct CraftType(uint RowId) : IExcelRow<CraftType>;

public readonly record struct RecipeLevelTable(uint RowId, byte ClassJobLevel) : IExcelRow<RecipeLevelTable>;

public readonly record struct Recipe(
    uint RowId, RowRef<CraftType> CraftType, RowRef<RecipeLevelTable> RecipeLevelTable, RowRef<Item> ItemResult, byte AmountResult,
    Collection<RowRef<Item>> Ingredient, Collection<byte> AmountIngredient) : IExcelRow<Recipe>;

public readonly record struct GatheringType(uint RowId) : IExcelRow<GatheringType>;

public readonly record struct GatheringItem(uint RowId, RowRef Item) : IExcelRow<GatheringItem>;

public readonly record struct SpearfishingItem(uint RowId, RowRef<Item> Item) : IExcelRow<SpearfishingItem>;

public readonly record struct GatheringPointBase(uint RowId, RowRef<GatheringType> GatheringType, byte GatheringLevel, Collection<RowRef> Item)
    : IExcelRow<GatheringPointBase>;

public readonly record struct GatheringPoint(
    uint RowId, RowRef<GatheringPointBase> GatheringPointBase, RowRef<TerritoryType> TerritoryType, RowRef<PlaceName> PlaceName)
    : IExcelRow<GatheringPoint>;

public readonly record struct ExportedGatheringPoint(uint RowId, float X, float Y) : IExcelRow<ExportedGatheringPoint>;

public readonly record struct GatheringPointTransient(
    uint RowId, RowRef<GatheringRarePopTimeTable> GatheringRarePopTimeTable, ushort EphemeralStartTime, ushort EphemeralEndTime)
    : IExcelRow<GatheringPointTransient>;

public readonly record struct GatheringRarePopTimeTable(uint RowId, Collection<ushort> StartTime, Collection<ushort> Duration)
    : IExcelRow<GatheringRarePopTimeTable>;

public readonly record struct FishingSpot(
    uint RowId, RowRef<TerritoryType> TerritoryType, RowRef<PlaceName> PlaceName, short X, short Z, byte GatheringLevel,
    Collection<RowRef<Item>> Item) : IExcelRow<FishingSpot>;

public readonly record struct Quest(uint RowId, ReadOnlySeString Name, Collection<ushort> ClassJobLevel) : IExcelRow<Quest>;

public readonly record struct ContentFinderCondition(
    uint RowId, ReadOnlySeString Name, RowRef<TerritoryType> TerritoryType, byte ClassJobLevelRequired) : IExcelRow<ContentFinderCondition>;

public readonly record struct Weather(uint RowId, ReadOnlySeString Name) : IExcelRow<Weather>;
