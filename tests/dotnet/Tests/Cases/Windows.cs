using XivMcp;
using static Tests.Harness.Player;

namespace Tests.Cases;

/// <summary>What the player sees and clicks, in real Dear ImGui.</summary>
internal static class Windows
{
    private const string Remind = """{"text":"Feed the chocobo","seconds":0}""";

    public static async Task ThePlayerEnablesAPluginAndAnswersItsQuestions(Session session)
    {
        await session.LoadAsync();
        await session.Hello.LoadAsync();
        await session.Player.PointAtAsync("Enable", Notification);
        await session.Player.ScreenshotAsync("notification");
        await session.Player.ClickAsync("Enable", Notification);
        await session.Assistant.SeeToolAsync("hello_remind");
        await Until(() => session.Game.Display.Seen.Count == 0);
        Equal(1, session.Game.Toasts.Raised);

        var call = session.Assistant.CallAsync("hello_remind", Remind);
        await session.Player.PointAtAsync("Allow once", Question);
        await session.Player.ScreenshotAsync("question");
        await session.Player.ClickAsync("Allow once", Question);
        await session.Player.SeeAsync("in your chat log*", Question);
        await session.Player.ClickAsync("Allow once", Question);
        Like("""{"result":{"shownText":"Feed the chocobo"}}""", await call);
        await Until(() => session.Game.Display.Seen.Count == 0);
    }

    public static async Task AnOpenJobShowsItsRoundItsBranchAndFinally(Session session)
    {
        await session.LoadAsync();
        await session.Assistant.CallAsync("start_job", """
            {"name":"Keep watch","finally":[{"tool":"get_game_status"}],"steps":[{"repeat":{"times":3},"note":"Three rounds","steps":[
              {"if":"index == 0","steps":[{"tool":"get_position"}],"else":[{"tool":"wait","args":{"seconds":3600},"timeout_seconds":4000}]}]}]}
            """);
        await session.Player.ClickAsync("Open", "###xivmcp-overlay");
        await session.Player.ClickAsync("Keep watch");
        await session.Player.SeeAsync("Round 2 of 3");
        await session.Player.SeeAsync("Took the other branch*");
        await session.Player.SeeAsync("get_game_status", after: "Finally");
        await session.Player.ScreenshotAsync("job-tree");
    }

    public static async Task AClickOnANotificationsBodyOnlyOpensTheCard(Session session)
    {
        await session.LoadAsync();
        await session.Hello.LoadAsync();
        await session.Player.ClickAsync("New plugin: Hello MCP", Notification);
        await session.Player.SeeAsync("hello_remind");
        await session.Player.ScreenshotAsync("consent");
        Like("""{"state":"undecided"}""", await session.Api.PluginAsync("HelloMcp"));

        await session.Player.ClickAsync("Keep disabled");
        await session.Api.SeePluginAsync("HelloMcp", """{"state":"kept_disabled"}""");
        await Until(() => session.Player.Find("Enable", Notification) is null);
    }

    public static async Task ANotificationThatIsClosedDecidesNothingAndStaysClosed(Session session)
    {
        await session.LoadAsync();
        await session.Hello.LoadAsync();
        await session.Player.PointAtAsync("Review…", Notification);
        await session.Game.Do(session.Game.Toasts.CloseAll);
        await session.Api.SeeAsync("""{"notifications":[],"plugins":[{"state":"undecided"}]}""");
    }

    public static async Task AQuestionShowsThroughAHiddenInterfaceFlashesAndLeavesTheKeyboard(Session session)
    {
        await session.StartAsync();
        session.Game.UiHidden = true;
        var call = session.Assistant.ErrorOfAsync("set_map_flag", """{"x":10,"y":10}""");
        await session.Player.PointAtAsync("Decline", Question);
        Equal(1, session.Game.Display.TaskbarFlashes);
        That(await session.Game.Do(() => session.Game.Display.FocusedWindow) != Question);

        await session.Player.ClickAsync("Decline", Question);
        await call;
        await Until(() => !session.XivMcp.DisableAutomaticUiHide);
    }

    public static async Task AQuestionThatArrivesUnderThePointerIgnoresTheClick(Session session)
    {
        await session.StartAsync();
        var first = session.Assistant.CallAsync("set_map_flag", """{"x":10,"y":10}""");
        await session.Player.SeeAsync("Allow once", Question);
        var second = session.Assistant.ErrorOfAsync("set_map_flag", """{"x":20,"y":20}""");
        await session.Player.SeeAsync("Question 1 of 2*", Question);
        await session.Player.PointAtAsync("Allow once", Question);
        await session.Game.Do(() => session.Game.Display.TimeStands = true);
        await session.Player.ClickAtAsync(session.Game.Display.Pointer);
        await Until(() => session.Player.Find("Question 1 of 2*", Question) is null);

        await session.Game.Frames(3);
        await session.Player.ClickAtAsync(session.Player.Find("Allow once", Question)!.Centre);
        await session.Game.Do(() => session.Game.Display.TimeStands = false);
        await session.Player.ClickAsync("Decline", Question);
        await Task.WhenAll(first, second);
    }

    public static async Task ADoubleClickOnStopEverythingDoesNotReleaseIt(Session session)
    {
        await session.LoadAsync();
        await session.Game.Type("/xivmcp");
        await session.Player.PointAtAsync("Stop everything");

        // Release is the narrower button, and both end at the right edge.
        var point = session.Game.Display.Pointer + new System.Numerics.Vector2(30, 0);
        await session.Game.Do(() => session.Game.Display.TimeStands = true);
        await session.Player.ClickAtAsync(point);
        That(!(await session.Player.SeeAsync("Release")).Enabled);
        await session.Player.ClickAtAsync(point);
        await session.Game.Do(() => session.Game.Display.TimeStands = false);
        await session.Player.ClickAsync("Release");
        await session.Player.SeeAsync("Stop everything");
    }

    public static async Task ALongQuestionSaysThatItScrolls(Session session)
    {
        await session.LoadAsync();
        var call = session.Assistant.ErrorOfAsync("navigate_to", $$"""{"destination":"{{string.Concat(Enumerable.Repeat("far away ", 400))}}"}""");
        await session.Player.SeeAsync("Scroll to read the rest*", Question);
        await session.Player.ClickAsync("Decline", Question);
        await call;
    }

    public static async Task TheBrowserGrantsOnlyAfterItIsSwitchedOnInTheGame(Session session)
    {
        const string Allow = """{"action":"set_module","module":"market","access":"changes","mode":"allow"}""";
        await session.LoadAsync();
        That(!await session.Api.TryAsync(Allow));
        await session.Player.LetTheBrowserGrantAsync();
        That(await session.Api.TryAsync(Allow));
    }

    public static async Task EveryTabIsDrawnAndItsControlsWork(Session session)
    {
        var (player, game) = (session.Player, session.Game);
        await session.StartAsync();
        await game.Type("/xivmcp");
        await player.SeeAsync("No plugin has offered tools yet");
        await player.ScreenshotAsync("empty");

        await session.Hello.LoadAsync();
        await session.Api.EnableAsync("HelloMcp", tools: 2);
        await player.ClickAsync("Hello MCP");
        await player.ClickAsync("Reading");
        await player.ClickAsync("Allow", after: "Use game windows");
        await player.PointAtAsync("Gives the character's name*");
        await player.SeeAsync("Requires being logged in.");
        await player.ScreenshotAsync("plugins", keepPointer: true);

        await game.Type("/hellomcp");
        await session.Api.SeeAsync("""{"jobs":[{"state":"completed"}]}""");
        await session.Assistant.CallAsync("start_job", """
            {"name":"Evening round","steps":[{"tool":"get_position"},{"tool":"wait","args":{"seconds":900}},{"tool":"hello_character"}]}
            """);
        await player.ClickAsync("Jobs");
        await player.ClickAsync("Evening round");
        await player.ScreenshotAsync("jobs");
        await player.ClickAsync("Pause");
        await player.SeeAsync("Resume");

        await player.ClickAsync("Modules");
        await player.SeeAsync("A tool, or what it does");
        await player.ScreenshotAsync("modules");
        await player.ClickAsync("A tool, or what it does");
        await game.Do(() => game.Display.Typed = "sell_it");
        await player.SeeAsync("sell_item");
        await player.ScreenshotAsync("modules-search");

        await player.ClickAsync("Activity");
        await player.SeeAsync("start_job");
        await player.ScreenshotAsync("activity");
        await player.ClickAsync("All", after: "Kind");
        await player.ScreenshotAsync("activity-menu");
        await player.ClickAsync("Consent", after: "Kind");
        await Until(() => player.Find("start_job") is null);

        await player.ClickAsync("Connect");
        await player.ClickAsync("Copy token");
        await Eventually(async () => Equal(session.Read("assistant.token"), await game.Do(() => game.Display.Clipboard)));
        await player.ScreenshotAsync("connect");
        That(player.Find($"{session.Read("assistant.token")}*") is null);

        await player.ClickAsync("Stop everything");
        await player.SeeAsync("Release");
    }

    public static async Task LimitsAreSetAndTheReportDrawsWhatWasSpent(Session session)
    {
        var (player, game) = (session.Player, session.Game);
        await session.StartAsync();
        var buy = Probe.Acting("shop_buy", McpCapabilities.SpendGil);
        await session.EnableAsync("Shop", 1, mcp => mcp.AddTool(buy, _ => game.Bags.Gil -= 1500), McpCapabilities.SpendGil);
        await game.Type("/xivmcp");
        await player.ClickAsync("Limits");
        await player.ClickAsync("An amount");
        await game.Do(() => game.Display.Typed = "5 000");
        await player.ClickAsync("Set cap");
        await player.ClickAsync("An item's name");
        await game.Do(() => game.Display.Typed = "iron");
        await player.ClickAsync("Protect");
        await player.ClickAsync("While in a duty");
        await session.Api.SeeAsync("""{"limits":{"dailyCaps":{"gil":5000},"protectedItems":[5111],"quietIn":["duty"]}}""");
        await player.ScreenshotAsync("limits-end");
        await session.Assistant.CallAsync("shop_buy");
        await player.ClickAsync("Limits");
        await player.SeeAsync("1,500 spent, 3,500 left");
        await player.ScreenshotAsync("limits");

        await player.ClickAsync("Report");
        await player.SeeAsync("Gil went from 100,000 to 98,500*");
        await player.SeeAsync("99,000");
        await player.ScreenshotAsync("report");
        await player.SeeAsync("Spent 1,500 gil", after: "The plugin Shop");
        await game.Do(() => game.Display.Resize(Main, new(420, 700)));
        await player.ScreenshotAsync("report-narrow");
    }

    public static async Task TheInstallerAndSettingsButtonsOpenDalamudsWindows(Session session)
    {
        await session.StartAsync();
        await session.EnableAsync("Farmer", 1, mcp =>
        {
            mcp.AddTool(Probe.Reading("farmer_look"), _ => null);
            mcp.UsesTools(
                McpDependency.BuiltIn("navigate_to"),
                McpDependency.FromPlugin("hello_remind", "HelloMcp", "Hello MCP", "official", "1.0"),
                McpDependency.FromPlugin("fish_cast", "Fisher", "Fisher", "official", "1.0"),
                McpDependency.FromPlugin("cook_meal", "Cook", "Cook", "https://example.invalid/repo.json", "2.1"));
        });
        await session.Game.Type("/xivmcp");
        await session.Player.ClickAsync("Farmer");
        await session.Player.PointAtAsync("Open Dalamud settings");
        await session.Player.ScreenshotAsync("dependencies");
        await session.Player.ClickAsync("Enable", after: "hello_remind");
        await session.Player.ClickAsync("Install");
        await session.Player.ClickAsync("Open Dalamud settings");
        await Until(() => session.Game.Opened.SequenceEqual(["InstalledPlugins Hello MCP", "AllPlugins Fisher", "Experimental"]));
    }

    public static async Task OddTextStaysTextInANarrowWindow(Session session)
    {
        const string Name = "100%s ##hidden###id <b>", Description = "Takes %n and %s. ##gone";
        await session.StartAsync();
        await session.Game.Install("Odd", Name).LoadAsync(dalamud =>
        {
            var mcp = new XivMcpClient(dalamud);
            mcp.AddTool(new("odd_short", Description) { ReadOnly = true }, _ => null);
            mcp.AddTool(new($"odd_{new string('w', 60)}", new string('W', 10_000)) { Capabilities = [McpCapabilities.DiscardItems] }, _ => null);
            return mcp;
        });
        await session.Player.ClickAsync("Review…", Notification);
        await session.Player.SeeAsync($"{Name}*");
        await session.Game.Do(() => session.Game.Display.Resize(Main, new(420, 700)));
        await session.Player.SeeAsync(Description);
        await session.Player.ScreenshotAsync("narrow");
        await session.Player.ClickAsync("Enable");
        await session.Api.SeePluginAsync("Odd", """{"state":"enabled"}""");
    }
}
