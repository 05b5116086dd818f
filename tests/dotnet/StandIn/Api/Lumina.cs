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
    public readonly record struct Item(uint RowId, ReadOnlySeString Name, byte FilterGroup = 0, byte Rarity = 1) : IExcelRow<Item>;

    public readonly record struct World(uint RowId, ReadOnlySeString Name) : IExcelRow<World>;

    public readonly record struct PlaceName(uint RowId, ReadOnlySeString Name) : IExcelRow<PlaceName>;

    public readonly record struct EObjName(uint RowId, ReadOnlySeString Singular) : IExcelRow<EObjName>;

    public readonly record struct Map(uint RowId, ushort SizeFactor, short OffsetX, short OffsetY) : IExcelRow<Map>;

    public readonly record struct Aetheryte(uint RowId, RowRef<PlaceName> PlaceName, bool IsAetheryte) : IExcelRow<Aetheryte>;

    public readonly record struct TerritoryIntendedUse(uint RowId) : IExcelRow<TerritoryIntendedUse>;

    public readonly record struct TerritoryType(
        uint RowId, RowRef<PlaceName> PlaceName, RowRef<Map> Map, RowRef<TerritoryIntendedUse> TerritoryIntendedUse)
        : IExcelRow<TerritoryType>;
}
