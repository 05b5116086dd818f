using System.Collections;
using Lumina.Text.ReadOnly;

namespace Lumina.Text.ReadOnly
{
    public readonly struct ReadOnlySeString(string text)
    {
        public static implicit operator ReadOnlySeString(string text) => new(text);

        public string ExtractText() => text;
    }
}

namespace Lumina.Excel
{
    public interface IExcelRow<T>
    {
        uint RowId { get; }
    }

    public readonly record struct RowRef<T>(uint RowId);

    public readonly record struct RowRef(uint RowId);

    public interface IExcelSubrow<T>
    {
        uint RowId { get; }
    }

    public readonly struct SubrowCollection<T>(IEnumerable<T> subrows) : IEnumerable<T>
    {
        public IEnumerator<T> GetEnumerator() => subrows.GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }

    public sealed class SubrowExcelSheet<T>(IEnumerable<T> all) where T : struct, IExcelSubrow<T>
    {
        private readonly ILookup<uint, T> rows = all.ToLookup(subrow => subrow.RowId);

        public IEnumerable<T> Flatten() => rows.SelectMany(subrows => subrows);

        public SubrowCollection<T>? GetRowOrDefault(uint rowId) => rows.Contains(rowId) ? new(rows[rowId]) : null;
    }

    public readonly struct Collection<T>(params T[] values) : IReadOnlyList<T> where T : struct
    {
        public int Count => values.Length;

        public T this[int index] => values[index];

        public IEnumerator<T> GetEnumerator() => values.AsEnumerable().GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }

    public sealed class ExcelSheet<T>(IEnumerable<T> all) : IEnumerable<T> where T : struct, IExcelRow<T>
    {
        private readonly SortedList<uint, T> rows = new(all.ToDictionary(row => row.RowId));

        public T? GetRowOrDefault(uint rowId) => rows.TryGetValue(rowId, out var row) ? row : null;

        public IEnumerator<T> GetEnumerator() => rows.Values.GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}

namespace Lumina.Excel.Sheets
{
    public readonly record struct Item(
        uint RowId, ReadOnlySeString Name, byte FilterGroup = 0, byte Rarity = 1, uint StackSize = 999, uint PriceMid = 0, uint PriceLow = 0,
        bool IsUntradable = false, RowRef<ItemLevel> LevelItem = default, RowRef<ItemSearchCategory> ItemSearchCategory = default)
        : IExcelRow<Item>;

    public readonly record struct World(uint RowId, ReadOnlySeString Name) : IExcelRow<World>;

    public readonly record struct PlaceName(uint RowId, ReadOnlySeString Name) : IExcelRow<PlaceName>;

    public readonly record struct EObjName(uint RowId, ReadOnlySeString Singular) : IExcelRow<EObjName>;

    public readonly record struct Map(uint RowId, ushort SizeFactor, short OffsetX, short OffsetY, ushort MapMarkerRange = 0) : IExcelRow<Map>;

    public readonly record struct MapMarker(uint RowId, byte DataType, RowRef DataKey, short X, short Y) : IExcelSubrow<MapMarker>;

    public readonly record struct Aetheryte(uint RowId, RowRef<PlaceName> PlaceName, bool IsAetheryte) : IExcelRow<Aetheryte>;

    public readonly record struct TerritoryIntendedUse(uint RowId) : IExcelRow<TerritoryIntendedUse>;

    public readonly record struct TerritoryType(
        uint RowId, RowRef<PlaceName> PlaceName, RowRef<Map> Map, RowRef<TerritoryIntendedUse> TerritoryIntendedUse)
        : IExcelRow<TerritoryType>;
}
