using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using Dalamud.Game.Inventory;
using Dalamud.Plugin.Services;
using FFXIVClientStructs.FFXIV.Client.Game;
using static Dalamud.Game.Inventory.GameInventoryType;

namespace XivMcp.Game;

/// <summary>How many there are of an item or a currency, and whether any has materia in it.</summary>
internal readonly record struct Holding(long Count, bool IsMelded = false);

/// <summary>What the character has, as last read from the game.</summary>
internal sealed class Inventory(IGameInventory inventory)
{
    private const uint GilItem = 1;

    public static readonly GameInventoryType[] Bags = [Inventory1, Inventory2, Inventory3, Inventory4];

    public static readonly GameInventoryType[] Armoury =
    [
        ArmoryMainHand, ArmoryOffHand, ArmoryHead, ArmoryBody, ArmoryHands, ArmoryLegs, ArmoryFeets,
        ArmoryEar, ArmoryNeck, ArmoryWrist, ArmoryRings, ArmorySoulCrystal,
    ];

    // Without key items, which the game hands out and takes back by itself.
    private static readonly GameInventoryType[] Carried = [.. Bags, Crystals, .. Armoury];

    // Scrips and the like lie outside the inventory and raise no event. One that the game stops listing
    // is unknown, so it keeps its count.
    private readonly Dictionary<uint, long> wallet = [];

    private readonly HashSet<GameInventoryType> everLoaded = [];

    public long Gil { get; private set; }

    public Dictionary<uint, Holding> Items { get; } = [];

    public Dictionary<uint, Holding> Currencies { get; } = [];

    /// <summary>The empty slots of the four bags.</summary>
    public int FreeSlots { get; private set; }

    public static unsafe bool IsLoaded(GameInventoryType type)
    {
        var manager = InventoryManager.Instance();
        var container = manager is null ? null : manager->GetInventoryContainer((InventoryType)type);
        return container is not null && container->IsLoaded;
    }

    public void ForgetWallet() => wallet.Clear();

    /// <summary>Reads everything. False if the game does not have it at hand, which is not having nothing.</summary>
    public bool Read()
    {
        Items.Clear();
        Currencies.Clear();

        // No character can put their weapon away, so bare slots are slots that have not been filled yet.
        if (!Count(EquippedItems, Items) || Items.Count == 0 || !Count(Currency, Currencies))
        {
            return false;
        }

        foreach (var container in Carried)
        {
            if (!Count(container, Items))
            {
                return false;
            }
        }

        Currencies.Remove(GilItem, out var gil);
        Gil = gil.Count;
        FreeSlots = Bags.Where(IsLoaded).Sum(EmptySlots);
        ReadWallet();
        foreach (var (id, count) in wallet)
        {
            if (count > 0)
            {
                Currencies.TryAdd(id, new(count));
            }
        }

        return true;
    }

    /// <summary>Tells whether a currency outside the inventory has changed. Allocates only for a new one.</summary>
    public unsafe bool ReadWallet()
    {
        var manager = CurrencyManager.Instance();
        if (manager is null)
        {
            return false;
        }

        var changed = false;
        foreach (var entry in manager->SpecialItemBucket)
        {
            changed |= Note(entry.Item1, entry.Item2.Count);
        }

        foreach (var entry in manager->ItemBucket)
        {
            changed |= Note(entry.Item1, entry.Item2.Count);
        }

        return changed;
    }

    private bool Note(uint id, long count)
    {
        ref var known = ref CollectionsMarshal.GetValueRefOrAddDefault(wallet, id, out _);
        var changed = known != count;
        known = count;
        return changed;
    }

    private int EmptySlots(GameInventoryType container)
    {
        var empty = 0;
        foreach (var slot in inventory.GetInventoryItems(container))
        {
            empty += slot.IsEmpty ? 1 : 0;
        }

        return empty;
    }

    private bool Count(GameInventoryType container, Dictionary<uint, Holding> counts)
    {
        // Dalamud shows a container that is not loaded as bare slots. One that never was holds nothing to lose.
        if (!IsLoaded(container))
        {
            return container != Currency && !everLoaded.Contains(container);
        }

        everLoaded.Add(container);
        var slots = inventory.GetInventoryItems(container);
        foreach (var slot in slots)
        {
            if (!slot.IsEmpty && slot.Quantity > 0)
            {
                // Gear does not stack, and Dalamud makes a list for each look at materia.
                var isMelded = slot.Quantity == 1 && slot.MateriaEntries.Count > 0;
                ref var held = ref CollectionsMarshal.GetValueRefOrAddDefault(counts, slot.BaseItemId, out _);
                held = new(held.Count + slot.Quantity, held.IsMelded || isMelded);
            }
        }

        return !slots.IsEmpty;
    }
}
