using System.Numerics;
using XivMcp;
using static Tests.Harness.Probe;

namespace Tests.Cases;

/// <summary>The drop-in client and the example plugin.</summary>
internal static class Client
{
    public static async Task TheManualsFirstToolWorks(Session session)
    {
        await session.LoadAsync();
        await session.Game.Install("MyPlugin", "My Plugin").LoadAsync(dalamud => new MyPlugin.Plugin(dalamud, session.Game.World));
        await session.Player.ClickAsync("Enable", Player.Notification);
        await session.Assistant.SeeToolAsync("myplugin_level");
        Like("""{"result":{"level":90}}""", await session.Assistant.CallAsync("myplugin_level"));
    }

    public static async Task TheExampleAsksTwiceAndThenActs(Session session)
    {
        await session.StartAsync();
        await session.Hello.LoadAsync();
        await session.Api.SeePluginAsync("HelloMcp", """{"state":"undecided","name":"Hello MCP"}""");
        await session.Assistant.SeeToolAsync("hello_remind", listed: false);
        await session.Api.EnableAsync("HelloMcp", tools: 2);

        var call = session.Assistant.CallAsync("hello_remind", """{"text":"Feed the chocobo","seconds":"0"}""");
        await session.Api.AnswerAsync("""{"tool":"hello_remind","midCall":false}""", "once");
        await session.Api.AnswerAsync("""{"summary":"Show \"Feed the chocobo\" in your chat log"}""", "once");
        Like("""{"plugin":"HelloMcp","result":{"shownText":"Feed the chocobo"}}""", await call);
        That(session.Game.Chat.Printed.Contains("[Hello MCP] Feed the chocobo"));

        var declined = session.Assistant.ErrorOfAsync("hello_remind", """{"text":"Never","seconds":0}""");
        await session.Api.AnswerAsync("""{"midCall":false}""", "once");
        await session.Api.AnswerAsync("""{"midCall":true}""", "decline");
        Contains("The reminder was declined", await declined);
    }

    public static async Task AStatedCostReachesTheHost(Session session)
    {
        await session.StartAsync();
        await session.Api.ActAsync($$"""{"action":"set_limits","gilFloor":99000,"dailyCaps":{"28":100},"protectedItems":[{{GameData.Sword}}]}""");
        string[] capabilities = [McpCapabilities.SpendGil, McpCapabilities.SpendCurrency, McpCapabilities.TradeItems];
        var (capability, cost) = ("", McpCost.OfGil(0));
        await session.EnableAsync("Shop", 1, mcp => mcp.AddLongRunningTool(
            new("shop_ask", "Asks.") { Capabilities = capabilities },
            async call => await call.RequestCostApprovalAsync(capability, "Go ahead?", cost)), capabilities);

        foreach (var row in new (string Capability, McpCost Cost, bool Approved)[]
        {
            (McpCapabilities.SpendGil, McpCost.OfGil(900), true),
            (McpCapabilities.SpendGil, McpCost.OfGil(1100), false),
            (McpCapabilities.SpendCurrency, McpCost.OfCurrency("28", 90), true),
            (McpCapabilities.SpendCurrency, McpCost.OfCurrency("28", 110), false),
            (McpCapabilities.TradeItems, McpCost.OfItems(GameData.IronOre), true),
            (McpCapabilities.TradeItems, McpCost.OfItems(GameData.IronOre, GameData.Sword), false),
        })
        {
            (capability, cost) = (row.Capability, row.Cost);
            That((bool)(await session.Assistant.CallAsync("shop_ask"))["result"]! == row.Approved, $"{row}");
        }
    }

    public static async Task TheExamplesJobPassesAResultOn(Session session)
    {
        await session.StartAsync();
        await session.EnableHelloAsync();
        await session.Game.Type("/hellomcp");
        await session.Api.SeeAsync("""{"jobs":[{"owner":"plugin:HelloMcp","state":"completed","progress":"3/3"}]}""");
        That(session.Game.Chat.Printed.Contains("[Hello MCP] Hello, Mira Tidewalker!"));
    }

    public static async Task ResultsGoInCamelCaseAndErrorsInWords(Session session)
    {
        await session.StartAsync();
        await session.EnableAsync("Words", 5, mcp =>
        {
            mcp.AddTool(Reading("words_shape"), _ => new { ItemCount = 2, At = new Vector2(1, 2), Day = DayOfWeek.Monday });
            mcp.AddTool(Reading("words_refuse"), _ => throw new McpToolException("Open the shop first."));
            mcp.AddTool(Reading("words_async"), _ => Task.FromResult(1));
            mcp.AddLongRunningTool(Reading("words_crash"), _ => throw new FormatException("odd"));
            mcp.AddLongRunningTool(Reading("words_flood"), _ => Task.FromResult<object?>(new string('x', 2 << 20)));
        });
        Like("""{"result":{"itemCount":2,"at":{"x":1,"y":2},"day":"monday"}}""", await session.Assistant.CallAsync("words_shape"));
        Contains("Open the shop first.", await session.Assistant.ErrorOfAsync("words_refuse"));
        Contains("AddLongRunningTool", await session.Assistant.ErrorOfAsync("words_async"));
        Contains("FormatException: odd", await session.Assistant.ErrorOfAsync("words_crash"));
        Contains("1 MiB", await session.Assistant.ErrorOfAsync("words_flood"));
    }

    public static async Task PausingAJobCancelsItsStepAndResumingRunsItAgain(Session session)
    {
        await session.StartAsync();
        var (runs, cancelled) = (0, 0);
        var mcp = await session.EnableAsync("Miner", 1, mcp => mcp.AddLongRunningTool(Acting("miner_dig"), async call =>
        {
            call.Progress($"Run {runs + 1}");
            call.Cancellation.Register(() => cancelled++);
            await Task.Delay(++runs == 2 ? 0 : Timeout.Infinite, call.Cancellation);
            return new { Ore = 3 };
        }), McpCapabilities.GameUi);

        var id = mcp.StartJob("Dig", new McpJobStep("miner_dig", Id: "dig", Note: "Deep")).Id;
        await Until(() => runs == 1);
        mcp.PauseJob(id);
        await Until(() => cancelled == 1 && mcp.GetJob(id) is { State: "paused", Steps: [{ State: not "running" }] });
        mcp.ResumeJob(id);
        await Until(() => mcp.GetJob(id).State == "completed");
        Like("""{"ore":3}""", mcp.GetJob(id).Steps![0].Result);
        Contains("Run 2", string.Join('\n', mcp.GetJob(id).Log!));

        var endless = mcp.StartJob("Dig on", new McpJobStep("miner_dig")).Id;
        await Until(() => runs == 3);
        mcp.CancelJob(endless);
        await Until(() => cancelled == 2 && mcp.ListJobs().Select(job => job.State).Order().SequenceEqual(["cancelled", "completed"]));
    }

    public static async Task AJobLoopsBranchesRetriesAndTidiesUpAfterADryRun(Session session)
    {
        await session.StartAsync();
        var stuckRuns = 0;
        var mcp = await session.EnableAsync("Kit", 2, mcp =>
        {
            mcp.AddTool(Reading("kit_echo") with { InputSchema = """{"type":"object","properties":{"text":{}}}""" }, args => args["text"]);
            mcp.AddLongRunningTool(Reading("kit_stuck"), async call =>
            {
                stuckRuns++;
                await Task.Delay(Timeout.Infinite, call.Cancellation);
                return null;
            });
        });
        static McpJobStep Say(string id, string text) => new("kit_echo", new { Text = text }, id);
        List<string> letters = ["a", "b"];
        McpJobStep[] steps =
        [
            Say("each", "{{item}}") with { Repeat = McpRepeat.ForEach(letters) with { Max = 5 } },
            new("kit_stuck", Id: "stuck") { Timeout = TimeSpan.FromSeconds(1), Retry = new(1), OnError = McpOnError.Continue },
            McpJobStep.Group(Say("yes", "yes")) with
            {
                Id = "branch",
                If = "not failed('stuck')",
                Else = [Say("no", "{{each}}{{index}}") with { Repeat = McpRepeat.Times(2) }],
            },
        ];
        var plan = new McpJobPlan("Adapts", steps) { Finally = [Say("last", "bye")] };

        Equal("run 5, run 2, run 1, run 2, run 1", string.Join(", ", mcp.DryRun(plan).Steps.Select(step => $"{step.Would} {step.MaxRuns}")));
        Equal(0, mcp.ListJobs().Count);
        var id = mcp.StartPlan(plan).Id;
        await Until(() => mcp.GetJob(id).State == "completed");
        var job = mcp.GetJob(id);
        Equal((2, false), (stuckRuns, job.FindStep("branch")!.IfWas));
        Equal(new McpRound(2, 2), job.FindStep("no")!.Round);
        Equal("b1 bye", $"{job.FindStep("no")!.Result} {job.FindStep("last")!.Result}");
    }

    public static async Task RefusedRegistrationsAreReportedAndTheRestGoThrough(Session session)
    {
        await session.StartAsync();
        List<string> failures = [];
        var mcp = await session.EnableAsync("Mixed", 1, mcp =>
        {
            mcp.RegistrationFailed += (tool, _) => failures.Add(tool);
            mcp.AddTool(Reading("get_position"), _ => null);
            mcp.AddTool(Reading("mixed_text") with { InputSchema = "{oops" }, _ => null);
            mcp.AddTool(Reading("mixed_fine") with { InputSchema = new { Type = "object" } }, _ => null);
            mcp.UsesTools(McpDependency.FromPlugin("some_tool", "Some", "Some", "ftp://nowhere", "1"));
        });
        Equal("get_position mixed_text UsesTools", string.Join(' ', failures));

        mcp.UsesTools(McpDependency.FromPlugin("hello_remind", "HelloMcp", "Hello MCP", "official", "1.0"));
        That(mcp.GetStatus() is { CanRun: true, Tools: [{ Name: "mixed_fine", Mode: "allow" }], Dependencies: [{ State: "plugin_not_loaded" }] });
        Equal("allow", mcp.CheckPermission(McpCapabilities.ReadGame).Mode);
        mcp.RemoveTool("mixed_fine");
        await session.Assistant.SeeToolAsync("mixed_fine", listed: false);
    }

    public static async Task WithoutXivmcpItSaysSo(Session session)
    {
        await session.Hello.LoadAsync();
        await session.Game.Type("/hellomcp");
        Contains("xivmcp is not loaded", session.Game.Chat.Printed.Single());

        using var mcp = new XivMcpClient(await session.LoadBareAsync("Alone"));
        That(!mcp.IsAvailable && mcp.GetStatus() is null && mcp.CheckPermission(McpCapabilities.ReadGame).Mode == "deny");
    }

    public static async Task ItsCapabilitiesAreTheHosts(Session session)
    {
        await session.LoadAsync();
        var listed = (await session.LoadBareAsync("Raw")).Gate("ListCapabilities")["capabilities"]!.AsArray().Select(it => $"{it!["id"]}");
        var known = typeof(McpCapabilities).GetFields().Select(field => $"{field.GetValue(null)}");
        Equal(string.Join(' ', listed.Order()), string.Join(' ', known.Order()));
    }
}
