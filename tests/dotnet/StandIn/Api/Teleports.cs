using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using FFXIVClientStructs.STD;

namespace FFXIVClientStructs.STD
{
    public struct StdVector<T> where T : unmanaged
    {
        private Entries entries;
        private int count;

        public Span<T> AsSpan() => MemoryMarshal.CreateSpan(ref entries[0], count);

        internal void Hold(List<T> values)
        {
            count = values.Count;
            values.CopyTo(entries);
        }

        [InlineArray(8)]
        private struct Entries
        {
            private T first;
        }
    }
}

namespace FFXIVClientStructs.FFXIV.Client.Game.UI
{
    public record struct TeleportInfo(uint AetheryteId, ushort TerritoryId, byte SubIndex, uint GilCost);

    public unsafe struct Telepo
    {
        public StdVector<TeleportInfo> TeleportList;

        internal static Func<List<TeleportInfo>> Rebuild { get; set; } = () => [];

        public static Telepo* Instance() => Singleton<Telepo>.Address;

        public void UpdateAetheryteList() => TeleportList.Hold(Rebuild());
    }
}
