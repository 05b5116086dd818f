using Dalamud.Game.ClientState.Conditions;
using Dalamud.Game.Text;
using XivMcp;
using static Dalamud.Game.Inventory.GameInventoryType;
using static Tests.Harness.Probe;

namespace Tests.Cases;

internal static class GameState
{
    public static async Task TheHostKnowsWhatTheCharacterHasAndWhereItIs(Session session)
    {
        await session.Game.Do(() => session.Game.Bags.Set(Inventory3, GameData.IronOre, 5, hq: true));
        await session.LoadAsync();
        Like(
            """{"gil":100000,"currencies":[{"name":"Allagan Tomestone of Poetics","count":800},{"id":"33913","count":500}]}""",
            await session.Assistant.CallAsync("get_currencies"));
        Like("""{"items":[{"id":"5111","name":"Iron Ore","count":17},{"id":"1601","count":1}]}""", await session.Assistant.CallAsync("get_inventory"));
        Like("""{"plugins":[{"plugin":"HelloMcp","loaded":false},{"plugin":"XivMcp","loaded":true}]}""", await session.Assistant.CallAsync("list_plugins"));

        await session.Game.Do(() => session.Game.World.Player.Position = new(-50, 18, 25));
        await session.Api.SeeAsync("""{"game":{"position":{"x":10.24,"y":11.74},"zone":{"id":129},"world":{"id":33,"name":"Twintania"}}}""");
    }

    public static async Task AnUndeclaredSpendSuspendsThePluginAndTellsThePlayer(Session session)
    {
        await session.StartAsync();
        var mcp = await session.EnableAsync("Charm", 1, mcp => mcp.AddTool(Acting("charm_fortune"), _ => session.Game.Bags.Gil -= 500), McpCapabilities.GameUi);
        Like("""{"flagged":[{"effect":"spent_gil","detail":"500 gil spent"}]}""", await session.Assistant.CallAsync("charm_fortune"));
        await Until(() => session.Game.Chat.Printed.Any(line => line.StartsWith("[xivmcp]") && line.Contains("Charm")));
        That(mcp.GetStatus() is { State: "suspended", CanRun: false });

        await session.Game.Type("/xivmcp");
        await session.Player.SeeAsync("Lift suspension");
        await session.Player.ScreenshotAsync("suspended");
        await session.Player.ClickAsync("Lift suspension");
        await Until(() => mcp.GetStatus()?.State == "enabled");
    }

    public static Task GilThatIsSpentAndEarnedBackInTheNextFrameIsSeen(Session session) =>
        session.CheckAsync(["40 gil spent"], game => game.Bags.Gil -= 40, game => game.Bags.Gil += 40);

    public static Task LostItemsAndCurrenciesAreSeenEvenWithoutAnEvent(Session session) => session.CheckAsync(
        ["100 Purple Crafters' Scrip spent", "12 Iron Ore removed"],
        game => game.Bags.Set(Inventory1, GameData.IronOre, 0),
        game => game.Bags.SetScrips(400));

    public static Task MovingAnItemToAnotherBagIsNoLoss(Session session) => session.CheckAsync([], game =>
    {
        game.Bags.Set(Inventory1, GameData.IronOre, 0);
        game.Bags.Set(ArmoryRings, GameData.IronOre, 12);
    });

    public static Task AnItemThatIsInNoContainerForSomeFramesIsNoLoss(Session session) => session.CheckAsync(
        [],
        game => game.Bags.Set(Inventory1, GameData.IronOre, 0),
        _ => { },
        _ => { },
        game => game.Bags.Set(Inventory2, GameData.IronOre, 12));

    public static Task AnItemThatIsInTwoContainersForSomeFramesIsNoLoss(Session session) => session.CheckAsync(
        [],
        game => game.Bags.Set(Inventory2, GameData.IronOre, 12),
        _ => { },
        game => game.Bags.Set(Inventory1, GameData.IronOre, 0));

    public static Task AnItemThatComesAndGoesAtOnceHoldsNoSyncUp(Session session) => session.CheckAsync(
        ["2 Iron Ore removed"],
        game => game.Bags.Set(Inventory2, GameData.Potion, 1),
        game => game.Bags.Set(Inventory2, GameData.Potion, 0),
        game => game.Bags.Set(Inventory1, GameData.IronOre, 10));

    public static Task WhatDoesNotArriveInTheOtherContainerIsLost(Session session) => session.CheckAsync(
        ["2 Iron Ore removed"],
        game => game.Bags.Set(Inventory1, GameData.IronOre, 0),
        game => game.Bags.Set(Inventory2, GameData.IronOre, 10));

    public static async Task AKeyItemThatGoesIsNoLoss(Session session)
    {
        await session.Game.Do(() => session.Game.Bags.Set(KeyItems, GameData.KeyItem, 1));
        await session.CheckAsync([], game => game.Bags.Set(KeyItems, GameData.KeyItem, 0));
    }

    public static async Task AFightMayUseUpTheLastPotionButNoOre(Session session)
    {
        await session.Game.Do(() => session.Game.Bags.Set(Inventory2, GameData.Potion, 1));
        await session.CheckAsync(
            Acting("doer_fight", McpCapabilities.Combat),
            ["2 Iron Ore removed"],
            game => game.Bags.Set(Inventory2, GameData.Potion, 0),
            game => game.Bags.Set(Inventory1, GameData.IronOre, 10));
    }

    public static async Task RelicsAndMeldedGearAreOfferedForProtection(Session session)
    {
        await session.Game.Do(() => session.Game.Bags.Set(ArmoryMainHand, GameData.Relic, 1));
        await session.StartAsync();
        await session.Game.Do(() => session.Game.Bags.Set(EquippedItems, GameData.Sword, 1, melded: true));
        await session.Game.Type("/xivmcp");
        await session.Player.ClickAsync("Limits");
        await session.Player.ClickAsync("Protect relics and melded gear (2)");
        await session.Api.SeeAsync("""{"limits":{"protectedItems":[1601,1675]}}""");
    }

    public static async Task ConditionsAndFreeSlotsAreReported(Session session)
    {
        await session.LoadAsync();
        await session.Api.SeeAsync("""{"game":{"conditions":[],"freeSlots":139}}""");
        var world = session.Game.World;
        foreach (var (flag, name) in new[]
        {
            (ConditionFlag.BoundByDuty56, "duty"), (ConditionFlag.InCombat, "combat"), (ConditionFlag.Crafting, "crafting"),
            (ConditionFlag.Fishing, "gathering"), (ConditionFlag.BetweenAreas, "loading"),
        })
        {
            await session.Game.Do(() => world[flag] = true);
            await session.Api.SeeAsync($$$"""{"game":{"conditions":["{{{name}}}"]}}""");
            await session.Game.Do(() => world[flag] = false);
        }

        await session.Game.Do(() => world.IsPvPExcludingDen = true);
        await session.Game.Do(() => session.Game.Bags.Set(Inventory4, GameData.Potion, 3));
        await session.Api.SeeAsync("""{"game":{"conditions":["pvp"],"freeSlots":138}}""");
    }

    public static Task ALostConnectionIsNoEffect(Session session) => session.CheckAsync([], game => game.World.LoseConnection());

    public static Task ALogoutAfterALostConnectionIsOne(Session session) => session.CheckAsync(
        ["logged out"],
        [game => game.World.LoseConnection(), game => game.World.LogIn(), .. Enumerable.Repeat<Action<Game>>(_ => { }, 60), game => game.World.LogOut()]);

    public static Task APluginsPrintedLineThatLooksSentIsNoChat(Session session) => session.CheckAsync([], game =>
    {
        game.Chat.Print(new XivChatEntry { Type = XivChatType.TellOutgoing, Name = new("Some Friend") });
        game.Chat.Print(new XivChatEntry { Type = XivChatType.Party, Name = new(World.FirstCharacter) });
    });

    public static Task ALoadingScreenThatEmptiesTheInventoryIsNoLoss(Session session) => session.CheckAsync(
        [],
        game => game.World.BeginLoading(Bags.Sight.NoContainers),
        game => game.World.BeginLoading(Bags.Sight.BareBags),
        game => game.World.EndLoading(GameData.Limsa),
        game => game.Bags.Showing = Bags.Sight.NoContainers,
        game => game.Bags.Showing = Bags.Sight.BareSlots,
        game => game.Bags.Showing = Bags.Sight.BagsNotLoaded,
        game => game.Bags.Showing = Bags.Sight.Clear);

    public static Task WhatWentDuringALoadingScreenIsSeenAfterIt(Session session) => session.CheckAsync(
        ["216 gil spent", "moved from Limsa Lominsa Lower Decks to Middle La Noscea"],
        game => game.World.BeginLoading(),
        game => game.Bags.Gil -= 216,
        game => game.World.EndLoading(GameData.MiddleLaNoscea));

    public static async Task AFareFromBeforeIsNotLaidToACallThatStartsInTheLoadingScreen(Session session)
    {
        await session.StartAsync();
        await session.EnableAsync("Honest", 1, mcp => mcp.AddTool(Acting("honest_do"), _ => session.Game.Bags.Showing), McpCapabilities.GameUi);
        await session.Game.Do(() =>
        {
            session.Game.World.BeginLoading();
            session.Game.Bags.Gil -= 216;
        });
        Contains("game", await session.Assistant.ErrorOfAsync("honest_do"));
        Like("""{"note":null,"loggedIn":true}""", await session.Assistant.CallAsync("get_game_status"));

        var call = session.Assistant.CallAsync("honest_do");
        await session.Game.Frames(30);
        await session.Game.Do(() => session.Game.World.EndLoading(GameData.MiddleLaNoscea));
        Like("""{"result":"clear","flagged":null}""", await call);
    }

    public static Task AnotherCharacterDoesNotStartInTheLastOnesZone(Session session) => session.CheckAsync(
        ["switched to another character"],
        game =>
        {
            game.World.LogIn(7, "Other Soul");
            game.World.BeginLoading();
        },
        game => game.World.EndLoading(GameData.MiddleLaNoscea));

    public static Task OnlyTheCharactersOwnChatCounts(Session session) => session.CheckAsync(["3 chat messages sent"], game =>
    {
        game.Chat.Show(XivChatType.Say, XivChatRelationKind.LocalPlayer, World.FirstCharacter);
        game.Chat.Show(XivChatType.TellOutgoing, XivChatRelationKind.None, "Some Friend");
        game.Chat.Show(XivChatType.Ls1, XivChatRelationKind.None, $"\ue090{World.FirstCharacter}");

        game.Chat.Show(XivChatType.Say, XivChatRelationKind.OtherPlayer, World.FirstCharacter);
        game.Chat.Show(XivChatType.Ls1, XivChatRelationKind.None, $"{World.FirstCharacter}son");
        game.Chat.Show(XivChatType.TellIncoming, XivChatRelationKind.None, "Some Friend");
        game.Chat.Show(XivChatType.Echo, XivChatRelationKind.LocalPlayer, World.FirstCharacter);
        game.Chat.Print("A plugin's line");
    });

    public static async Task WhatWentWhileLoggedOutIsGoneButNotSpent(Session session)
    {
        await session.CheckAsync(
            ["logged out"],
            game => game.World.LogOut(),
            game => (game.Bags.Gil, _) = (5, game.Bags.Set(Inventory1, GameData.IronOre, 0)),
            game =>
            {
                game.World.LogIn();
                game.World.BeginLoading();
            },
            game => game.World.EndLoading(GameData.Limsa));
        Like("""{"items":[{"id":"1601"}]}""", await session.Assistant.CallAsync("get_inventory"));
    }

    public static async Task AnotherCharacterIsReportedAfresh(Session session)
    {
        await session.LoadAsync();
        var first = (string)(await session.Api.StateAsync())["game"]!["character"]!;
        That(!first.Contains("12345678"));
        await session.Game.Do(session.Game.World.LogOut);
        await session.Api.SeeAsync("""{"game":{"loggedIn":false}}""");

        await session.Game.Do(() => session.Game.World.LogIn(7, "Other Soul"));
        await session.Api.SeeAsync("""{"game":{"characterName":"Other Soul","gil":100000,"zone":{"id":129}}}""");
        That(first != (string?)(await session.Api.StateAsync())["game"]!["character"]);
        Like("""{"items":[{"count":12},{"count":1}]}""", await session.Assistant.CallAsync("get_inventory"));
    }

    public static async Task AnIdleFrameReadsNoInventoryAndAllocatesNothing(Session session)
    {
        await session.StartAsync();
        await session.EnableHelloAsync();

        // The last changes take a moment to die down. The frames span several polls of the position.
        await Eventually(async () =>
        {
            var reads = session.Game.Bags.Reads;
            Equal(0, (await Bench.MeasureAsync(session.Game, 120)).Sum(frame => frame.Bytes));
            Equal(reads, session.Game.Bags.Reads);
        });
    }
}
