using Dalamud.Game.ClientState.Conditions;
using static Dalamud.Game.Inventory.GameInventoryType;

namespace Tests.Imitations;

internal sealed class Artisan(Session session) : Imitation(session, "Artisan")
{
    public const uint Recipe = 43, Ingot = 5057, Shard = 2;

    private int ore = 12;
    private int left;
    private bool endurance;
    private bool listRunning;

    public int Ingots { get; private set; }
    public int Stops { get; private set; }
    public bool ListPaused { get; set; }

    /// <summary>What SetStopRequest(false) would start again, and Artisan may after a duty.</summary>
    public bool WouldResume { get; private set; }

    public bool IsBusy => endurance || listRunning || HasStages;

    protected override void Provide()
    {
        Function("Artisan.IsBusy", () => IsBusy);
        Function("Artisan.GetEnduranceStatus", () => endurance);
        Function("Artisan.IsListRunning", () => listRunning);
        Function("Artisan.IsListPaused", () => listRunning && ListPaused);
        Function("Artisan.GetLists", () => new Dictionary<int, string> { [4711] = "Ingots", [8] = "Twin", [9] = "twin" });
        Plugin.GetIpcProvider<ushort, int, object>("Artisan.CraftItem").RegisterAction((recipe, times) =>
        {
            left = recipe == Recipe ? times : throw new InvalidOperationException("RecipeID not found.");
            Plan(() => endurance = true, Craft);
        });
        Plugin.GetIpcProvider<int, object>("Artisan.StartListById").RegisterAction(id =>
        {
            (left, listRunning) = id == 4711 ? (2, true) : throw new InvalidOperationException("List ID does not exist.");
            Plan(Craft);
        });

        // A stop before endurance is on is lost, and a list is only paused.
        Plugin.GetIpcProvider<bool, object>("Artisan.SetStopRequest").RegisterAction(stop =>
        {
            That(stop, "no resume");
            (WouldResume, endurance, ListPaused, Stops) = (endurance || listRunning, false, listRunning, Stops + 1);
        });
    }

    // Below zero, the count never runs out. Lacking materials, it just ends.
    private void Craft()
    {
        var goesOn = (endurance || (listRunning && !ListPaused)) && left != 0 && ore >= 3;
        Game.World[ConditionFlag.Crafting] = goesOn;
        if (!goesOn)
        {
            (endurance, listRunning) = (false, listRunning && ListPaused);
            return;
        }

        (left, ore, Ingots) = (left - 1, ore - 3, Ingots + 1);
        Game.Bags.Set(Inventory1, GameData.IronOre, ore);
        Game.Bags.Set(Inventory1, Ingot, Ingots);

        // A craft outlasts one of the bridge's looks.
        Plan([.. Enumerable.Repeat(() => { }, 6), Craft]);
    }
}
