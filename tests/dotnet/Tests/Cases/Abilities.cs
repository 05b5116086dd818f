using System.Numerics;

namespace Tests.Cases;

/// <summary>The host's own tools, carried out by this game link.</summary>
internal static class Abilities
{
    private static readonly Vector3 Bell = new(-60, 18, 20);

    public static async Task NearbyObjectsLeaveOutPlayersAndTheFlagIsReadBack(Session session)
    {
        await StartAsync(session);
        await session.Assistant.CallAsync("set_map_flag", """{"zone":"middle la noscea","x":25.5,"y":17.25}""");
        Like(
            """
            {"flag":{"zone":{"id":134},"x":25.5,"y":17.25},
             "nearby":[{"name":"Aethernet Shard","yalms":5},{"name":"Summoning Bell","yalms":63},{"name":"Aetheryte"}]}
            """,
            await session.Assistant.CallAsync("get_position"));
    }

    public static async Task WalksToABellThroughVnavmesh(Session session)
    {
        await StartAsync(session);
        await Helpers.LoadAsync(session);
        await session.Assistant.CallAsync("navigate_to", """{"destination":"summoning_bell"}""");
        Equal(Bell, session.Game.World.Player.Position);
    }

    public static async Task TeleportsThroughLifestreamAndWalksToTheFlag(Session session)
    {
        await StartAsync(session);
        await Helpers.LoadAsync(session);
        await session.Assistant.CallAsync("navigate_to", """{"zone":"Middle La Noscea","x":25,"y":21}""");
        await session.Api.SeeAsync("""{"game":{"gil":99784,"zone":{"id":134},"position":{"x":25,"y":21}}}""");
    }

    public static async Task TeleportsToTheAetheryteNearestTheSpotAndReadsTheListOnce(Session session)
    {
        await StartAsync(session);
        var world = session.Game.World;
        world.Attuned.AddRange([new(53, (ushort)GameData.MiddleLaNoscea, 0, 300), new(60, (ushort)GameData.MiddleLaNoscea, 1, 50)]);
        await session.Assistant.CallAsync("set_map_flag", """{"zone":"Middle La Noscea","x":8,"y":8}""");
        Equal(1, world.AetheryteListRebuilds);

        await Helpers.LoadAsync(session);
        Like("""{"gilPaid":300}""", await session.Assistant.CallAsync("navigate_to", """{"zone":"Middle La Noscea","x":15,"y":12}"""));
    }

    public static async Task GoesToTheInnOfThisCityFromItsAetheryte(Session session)
    {
        await StartAsync(session);
        var helpers = await Helpers.LoadAsync(session);
        await session.Assistant.CallAsync("navigate_to", """{"destination":"inn"}""");
        Equal(0, helpers.InnIndex);
        Equal(new(-84, 18, 0), session.Game.World.Player.Position);
        await session.Api.SeeAsync("""{"game":{"gil":100000,"zone":{"id":177}}}""");
    }

    public static async Task AStopDuringTheSearchForAPathStillStops(Session session)
    {
        await StartAsync(session);
        var helpers = await Helpers.LoadAsync(session);
        helpers.SlowSearch = true;
        var trip = session.Assistant.ErrorOfAsync("navigate_to", """{"destination":"summoning_bell"}""");
        await Until(() => helpers.IsSearching);
        var stop = session.Assistant.CallAsync("stop_navigation");
        await Until(() => helpers.Stops > 0);
        helpers.SlowSearch = false;
        await Task.WhenAll(trip, stop);
        That(!helpers.IsWalking && Vector3.Distance(Bell, session.Game.World.Player.Position) > 50);
    }

    public static async Task ATripEndsWithTheHostThatAskedForIt(Session session)
    {
        await StartAsync(session);
        var helpers = await Helpers.LoadAsync(session);
        helpers.SlowSearch = true;
        await session.Assistant.CallAsync("start_job", """{"name":"Go","steps":[{"tool":"navigate_to","args":{"destination":"summoning_bell"}}]}""");
        await Until(() => helpers.IsSearching);
        session.KillHost();
        await Until(() => helpers.Stops > 0);
    }

    public static async Task WithoutHelpersThePlayerIsShownTheWay(Session session)
    {
        await StartAsync(session);
        var trip = session.Assistant.CallAsync("navigate_to", """{"destination":"summoning_bell"}""");
        await Until(() => !session.Game.Chat.Printed.IsEmpty);
        await session.Game.Do(() => session.Game.World.Player.Position = session.Game.World.Flag!.Value);
        await trip;
    }

    public static async Task ForSellingThePlayerIsGuidedAndTheListingIsSeen(Session session)
    {
        await StartAsync(session);
        await session.Api.AllowModuleAsync("market");
        await session.Game.Do(() =>
        {
            session.Game.World.Player.Position = Bell;
            session.Game.World.SummonRetainer("Pipin");
        });
        var sale = session.Assistant.CallAsync("sell_item", """{"retainer":"Pipin","item":"Iron Ore","quantity":10,"price":45}""");
        await Until(() => session.Game.Chat.Printed.Any(line => line.Contains("Iron Ore")));
        await session.Game.Do(() =>
        {
            session.Game.Bags.Set(Dalamud.Game.Inventory.GameInventoryType.Inventory1, GameData.IronOre, 2);
            session.Game.Bags.PutOnMarket(GameData.IronOre, 10, 45);
        });
        Like("""{"quantity":10,"price":45}""", await sale);
    }

    private static async Task StartAsync(Session session)
    {
        await session.StartAsync();
        await session.Api.AllowModuleAsync("navigation");
    }
}
