namespace Tests.Imitations;

/// <summary>The character has a house and no apartment. A trip's true is no promise.</summary>
internal sealed class Lifestream(Session session) : Imitation(session, "Lifestream")
{
    public bool IsBusy { get; private set; }

    protected override void Provide()
    {
        Function("Lifestream.IsBusy", () => IsBusy);
        Function<bool?>("Lifestream.HasPrivateHouse", () => true);
        Function<bool?>("Lifestream.HasApartment", () => false);

        // As away from the home world.
        Function<bool?>("Lifestream.HasFreeCompanyHouse", () => null);
        Function("Lifestream.TeleportToFC", () => Start(() => IsBusy = false));
        Function("Lifestream.TeleportToHome", () => Start([() => Game.Bags.Gil -= 100, .. Travel(GameData.Inn), () => IsBusy = false]));

        // It is done once it has chosen the shard.
        Function("Lifestream.AethernetTeleport", (string shard) =>
            Start([() => IsBusy = false, .. shard == "Zephyr Gate" ? Travel(GameData.MiddleLaNoscea) : []]));
        Plugin.GetIpcProvider<object>("Lifestream.Abort").RegisterAction(() =>
        {
            DropPlans();
            IsBusy = false;
        });
    }

    private Action[] Travel(uint to) => [.. Enumerable.Repeat(() => { }, 8), () => Game.World.BeginLoading(), () => Game.World.EndLoading(to)];

    private bool Start(params Action[] trip)
    {
        Plan(trip);
        return IsBusy = true;
    }
}
