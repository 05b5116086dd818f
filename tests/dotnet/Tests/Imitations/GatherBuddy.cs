using Dalamud.Game.ClientState.Conditions;
using static Dalamud.Game.Inventory.GameInventoryType;

namespace Tests.Imitations;

/// <summary>GatherBuddyReborn, and the part of Lifestream that takes it home. The player's list asks for 20 Iron Ore.</summary>
internal sealed class GatherBuddy(Session session) : Imitation(session, "GatherBuddyReborn")
{
    private string status = "Idle...";

    public int Ore { get; private set; } = 12;
    public bool Enabled { get; private set; }
    public bool Refuses { get; set; }
    public bool IsGoingHome { get; private set; }
    public int Aborts { get; private set; }

    protected override void Provide()
    {
        Function("GatherBuddyReborn.IsAutoGatherEnabled", () => Enabled);
        Function("GatherBuddyReborn.IsAutoGatherWaiting", () => Frozen);
        Function("GatherBuddyReborn.GetAutoGatherStatusText", () => status);
        Plugin.GetIpcProvider<bool, object>("GatherBuddyReborn.SetAutoGatherEnabled").RegisterAction(on =>
        {
            Enabled = on && !Refuses;
            if (Enabled)
            {
                Plan(NextNode);
            }
            else if (!IsGoingHome)
            {
                DropPlans();
            }
        });
        Function("Lifestream.IsBusy", () => IsGoingHome);
        Plugin.GetIpcProvider<object>("Lifestream.Abort").RegisterAction(() => (IsGoingHome, Aborts) = (false, Aborts + 1));
    }

    private void NextNode()
    {
        var pause = Enumerable.Repeat(() => { }, 24);
        if (Ore < 20)
        {
            Plan([Swing, Swing, Swing, Swing, () => Game.World[ConditionFlag.Gathering] = false, .. pause, NextNode]);
            return;
        }

        // The trip goes on after it has turned itself off.
        (Enabled, IsGoingHome, status) = (false, true, "No available items to gather");
        Plan([.. pause, () => (Game.Bags.Gil, IsGoingHome) = (Game.Bags.Gil - 100, false)]);
    }

    private void Swing()
    {
        Game.World[ConditionFlag.Gathering] = true;
        Game.Bags.Set(Inventory1, GameData.IronOre, ++Ore);
    }
}
