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
        Check(session, ["40 gil spent"], game => game.Bags.Gil -= 40, game => game.Bags.Gil += 40);

    public static Task LostItemsAndCurrenciesAreSeenEvenWithoutAnEvent(Session session) => Check(
        session,
        ["100 Purple Crafters' Scrip spent", "12 Iron Ore removed"],
        game => game.Bags.Set(Inventory1, GameData.IronOre, 0),
        game => game.Bags.SetScrips(400));

    public static Task MovingAnItemToAnotherBagIsNoLoss(Session session) => Check(session, [], game =>
    {
        game.Bags.Set(Inventory1, GameData.IronOre, 0);
        game.Bags.Set(ArmoryRings, GameData.IronOre, 12);
    });

    public static Task ALoadingScreenThatEmptiesTheInventoryIsNoLoss(Session session) => Check(
        session,
        [],
        game => game.World.BeginLoading(Bags.Sight.NoContainers),
        game => game.World.BeginLoading(Bags.Sight.BareBags),
        game => game.World.EndLoading(GameData.Limsa),
        game => game.Bags.Showing = Bags.Sight.NoContainers,
        game => game.Bags.Showing = Bags.Sight.BareSlots,
        game => game.Bags.Showing = Bags.Sight.BagsNotLoaded,
        game => game.Bags.Showing = Bags.Sight.Clear);

    public static Task WhatWentDuringALoadingScreenIsSeenAfterIt(Session session) => Check(
        session,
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

    public static Task AnotherCharacterDoesNotStartInTheLastOnesZone(Session session) => Check(
        session,
        ["switched to another character"],
        game =>
        {
            game.World.LogIn(7, "Other Soul");
            game.World.BeginLoading();
        },
        game => game.World.EndLoading(GameData.MiddleLaNoscea));

    public static Task OnlyTheCharactersOwnChatCounts(Session session) => Check(session, ["3 chat messages sent"], game =>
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
        await Check(
            session,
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

    /// <summary>Does each deed in a frame of its own, in a call that declared none of it, and checks the flags.</summary>
    private static async Task Check(Session session, string[] flagged, params Action<Game>[] deeds)
    {
        await session.StartAsync();
        await session.EnableAsync("Doer", 1, mcp => mcp.AddLongRunningTool(Reading("doer_do"), async _ =>
        {
            var (left, done) = (new Queue<Action<Game>>(deeds), new TaskCompletionSource());
            void Next(object _)
            {
                if (left.TryDequeue(out var deed))
                {
                    deed(session.Game);
                    return;
                }

                session.Game.Framework.Update -= Next;
                done.SetResult();
            }

            await session.Game.Do(() => session.Game.Framework.Update += Next);
            await done.Task;
            return null;
        }));
        var effects = (await session.Assistant.CallAsync("doer_do"))["flagged"]?.AsArray() ?? [];
        Equal(string.Join("; ", flagged), string.Join("; ", effects.Select(effect => $"{effect!["detail"]}").Order()));
    }
}
