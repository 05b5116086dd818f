namespace Tests.Imitations;

/// <summary>Its results are types that no other plugin has, with public fields.</summary>
internal sealed class AutoRetainer(Session session) : Imitation(session, "AutoRetainer")
{
    // Too large for a double to hold exactly.
    private const ulong Known = 0x40_0000_1234_5679;

    protected override void Provide()
    {
        Function("AutoRetainer.GetRegisteredCIDs", () => new List<ulong> { Known, 7 });
        Function("AutoRetainer.GetOfflineCharacterData", (ulong id) => id == Known ? new OfflineCharacterData() : null);
    }

    private sealed record OfflineRetainerData(string Name, uint Gil, int MBItems, bool HasVenture, long VentureEndsAt);

    private sealed record OfflineVesselData(string Name, uint ReturnTime);

    private sealed class OfflineCharacterData
    {
        public string Name = "Mira Tidewalker";
        public string World = "Twintania";
        public uint Gil = 100_000;
        public uint Ventures = 40;
        public Guid ExchangePlan = Guid.Empty;
        public List<OfflineVesselData> OfflineSubmarineData = [new("Nautilus", 1)];
        public List<OfflineRetainerData> RetainerData =
            [new("Pipin", 500, 3, true, DateTimeOffset.UtcNow.ToUnixTimeSeconds() + 1785), new("Idle", 0, 0, false, 0)];
    }
}

/// <summary>Its gates do not start with its internal name.</summary>
internal sealed class AllaganTools(Session session) : Imitation(session, "InventoryTools")
{
    private static readonly (uint Container, bool Own, uint Count)[] Ore =
        [(0, true, 12), (4100, true, 20), (10006, true, 300), (12002, true, 5), (1, false, 1000)];

    public bool IsInitialized { get; set; }

    protected override void Provide()
    {
        Function("AllaganTools.IsInitialized", () => IsInitialized);
        Function("AllaganTools.GetCraftLists", () => new Dictionary<string, string> { ["a1b2"] = "Ingots" });
        Function("AllaganTools.GetCraftItems", (string key) => key == "a1b2" ? new Dictionary<uint, uint> { [Artisan.Ingot] = 10 } : []);
        Plugin.GetIpcProvider<uint, bool, uint[], uint>("AllaganTools.ItemCountOwned").RegisterFunc((item, thisCharacter, containers) =>
            (uint)Ore.Where(stock => item == GameData.IronOre && containers.Contains(stock.Container) && (stock.Own || !thisCharacter)).Sum(stock => stock.Count));
    }
}
