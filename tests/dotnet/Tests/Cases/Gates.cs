using System.Collections.Concurrent;
using Dalamud.Plugin;
using static Tests.Harness.Probe;

namespace Tests.Cases;

/// <summary>The gates as a plugin uses them that knows only their names.</summary>
internal static class Gates
{
    private const string Look = """{"name":"raw_look","description":"Looks.","readOnly":true}""";

    public static async Task EveryGateAnswersInItsShape(Session session)
    {
        await session.StartAsync();
        var raw = await session.LoadBareAsync("Raw");
        Equal(2, raw.GetIpcSubscriber<int>("XivMcp.ApiVersion").InvokeFunc());
        That(raw.GetIpcSubscriber<bool>("XivMcp.IsReady").InvokeFunc());
        Equal(13, raw.Gate("ListCapabilities")["capabilities"]!.AsArray().Count);
        Like("""{"ok":true,"name":"raw_look","enabled":false,"state":"undecided"}""", raw.Gate("RegisterTool", "Raw", Look));
        Like("""{"ok":true,"mode":"deny","enabled":false}""", raw.Gate("CheckPermission", "Raw", "read_game"));
        Like("""{"ok":true,"dependencies":[{"tool":"wait","state":"ok"}]}""", raw.Gate("DeclareDependencies", "Raw", """{"tools":[{"tool":"wait"}]}"""));

        await session.Api.EnableAsync("Raw", tools: 1);
        Like("""{"ok":true,"state":"enabled","canRun":true,"tools":[{"name":"raw_look"}]}""", raw.Gate("GetStatus", "Raw"));
        var started = raw.Gate("StartJob", "Raw", """{"name":"Rest","steps":[{"tool":"wait","args":{"seconds":600},"id":null,"note":null}]}""");
        Like("""{"ok":true,"job":{"owner":"plugin:Raw"}}""", started);
        var job = (string)started["job"]!["id"]!;
        Like("""{"ok":true,"jobs":[{"name":"Rest"}]}""", raw.Gate("ListJobs", "Raw"));
        foreach (var (gate, state) in new[] { ("PauseJob", "paused"), ("ResumeJob", "running"), ("CancelJob", "cancelled") })
        {
            Like("""{"ok":true}""", raw.Gate(gate, job));
            await Until(() => (string?)raw.Gate("GetJob", job)["job"]!["state"] == state);
        }

        Like("""{"ok":true,"removed":true}""", raw.Gate("UnregisterTool", "Raw", "raw_look"));
        raw.Gate("RegisterTool", "Raw", Look);
        Like("""{"ok":true,"removed":1}""", raw.Gate("UnregisterAll", "Raw"));
    }

    public static async Task AForgedOwnerIsRefused(Session session)
    {
        await session.StartAsync();
        await session.EnableHelloAsync();
        var forger = await session.LoadBareAsync("Forger");
        string[][] calls =
        [
            ["RegisterTool", Look], ["DeclareDependencies", """{"tools":[]}"""], ["UnregisterTool", "hello_remind"],
            ["StartJob", """{"name":"Mine","steps":[{"tool":"hello_character"}]}"""], ["CheckPermission", "game_ui"],
            ["UnregisterAll"], ["GetStatus"], ["ListJobs"],
        ];
        foreach (var call in calls)
        {
            Refused("Forger cannot act as \"HelloMcp\"", forger.Gate(call[0], ["HelloMcp", .. call[1..]]));
        }

        Like("""{"state":"enabled","additions":[]}""", await session.Api.PluginAsync("HelloMcp"));
        await session.Assistant.SeeToolAsync("hello_remind");
    }

    public static async Task AnUnknownCallerIsRefused(Session session)
    {
        await session.LoadAsync();
        Refused("cannot tell which plugin", JsonNode.Parse(session.Game.Gates.CallAnonymously("XivMcp.GetStatus", "HelloMcp"))!);
    }

    public static async Task AnotherPluginsCallAndJobAreOutOfReach(Session session)
    {
        await session.StartAsync();
        var (raw, other) = (await session.LoadBareAsync("Raw"), await session.LoadBareAsync("Other"));
        var invoked = new TaskCompletionSource<string>(TaskCreationOptions.RunContinuationsAsynchronously);
        raw.Provide((callId, _, _) => invoked.TrySetResult(callId) ? """{"pending":true}""" : "");
        raw.Gate("RegisterTool", "Raw", Look);
        await session.Api.EnableAsync("Raw", tools: 1);
        var job = (string)raw.Gate("StartJob", "Raw", """{"name":"Look","steps":[{"tool":"raw_look"}]}""")["job"]!["id"]!;

        Like("""{"ok":false}""", other.Gate("CompleteCall", await invoked.Task, "\"forged\""));
        Like("""{"ok":false}""", other.Gate("CancelJob", job));
        Like("""{"ok":true}""", raw.Gate("CompleteCall", await invoked.Task, "{\n  \"own\": true\n}"));
        await Until(() => (string?)raw.Gate("GetJob", job)["job"]!["state"] == "completed");
        Like("""{"steps":[{"result":{"own":true}}]}""", raw.Gate("GetJob", job)["job"]);
    }

    public static async Task BadInputIsRefusedAndNothingThrows(Session session)
    {
        await session.LoadAsync();
        var raw = await session.LoadBareAsync("Raw");
        Refused("not valid JSON", raw.Gate("RegisterTool", "Raw", "{oops"));
        Refused("not valid JSON", raw.Gate("RegisterTool", "Raw", null));
        Refused("not valid JSON", raw.Gate("RegisterTool", "Raw", "\"\ud800\""));
        Refused("not valid JSON", raw.Gate("RegisterTool", "Raw", Look + "\n" + Look));
        Refused("not an object", raw.Gate("StartJob", "Raw", "[]"));
        Refused("cannot act as", raw.Gate("GetStatus", [null]));
        Refused("That call is over", raw.Gate("CompleteCall", "c", "1"));
        raw.Gate("GetStatus", "Raw");
        Refused("1 MiB", raw.Gate("CompleteCall", "c", $"\"{new string('x', 1 << 20)}\""));
        Refused("deeper than 64", raw.Gate("CompleteCall", "c", new string('[', 63) + new string(']', 63)));
        Like("""{"ok":false}""", raw.Gate("GetJob", [null]));
        Like("""{"ok":false}""", raw.Gate("FailCall", null, "\ud800"));
        Like("""{"ok":false}""", raw.Gate("RegisterTool", "Raw", """{"name":"Bad Name","description":"x"}"""));
        Like("""{"ok":true}""", raw.Gate("RegisterTool", "Raw", Look));
    }

    public static async Task InvokeComesOnTheFrameworkThreadAndMayUseTheGates(Session session)
    {
        await session.StartAsync();
        var raw = await session.LoadBareAsync("Raw");
        raw.Provide((callId, tool, _) =>
        {
            var result = new JsonObject
            {
                ["tool"] = tool,
                ["onFramework"] = session.Game.Framework.IsInFrameworkUpdateThread,
                ["status"] = raw.Gate("GetStatus", "Raw"),
                ["progress"] = raw.Gate("ReportProgress", callId, "Looking"),
            };
            Like("""{"ok":true}""", raw.Gate("CompleteCall", callId, result.ToJsonString()));
            return """{"pending":true}""";
        });
        raw.Gate("RegisterTool", "Raw", Look);
        await session.Api.EnableAsync("Raw", tools: 1);
        Like(
            """{"result":{"tool":"raw_look","onFramework":true,"status":{"ok":true},"progress":{"ok":true}}}""",
            await session.Assistant.CallAsync("raw_look"));
    }

    public static async Task AnInvokeThatMisbehavesFailsItsCallWithTheReason(Session session)
    {
        await session.StartAsync();
        var raw = await session.LoadBareAsync("Raw");
        raw.Gate("RegisterTool", "Raw", Look);
        await session.Api.EnableAsync("Raw", tools: 1);
        Contains("does not provide Raw.XivMcp.Invoke", await session.Assistant.ErrorOfAsync("raw_look"));
        raw.Provide((_, _, _) => throw new InvalidOperationException("out of cheese"));
        Contains("threw: out of cheese", await session.Assistant.ErrorOfAsync("raw_look"));
        raw.Provide((_, _, _) => "done");
        Contains("not valid JSON", await session.Assistant.ErrorOfAsync("raw_look"));
        raw.Provide((_, _, _) => $$"""{"result":"{{new string('x', 1 << 20)}}"}""");
        Contains("1 MiB", await session.Assistant.ErrorOfAsync("raw_look"));
    }

    public static async Task AnEmptyAnswerIsANullResultAndNullProgressIsNothing(Session session)
    {
        await session.StartAsync();
        var raw = await session.LoadBareAsync("Raw");
        raw.Gate("RegisterTool", "Raw", Look);
        await session.Api.EnableAsync("Raw", tools: 1);
        foreach (var empty in new[] { null, "", " ", "null", "{}" })
        {
            raw.Provide((callId, _, _) =>
            {
                Like("""{"ok":true}""", raw.Gate("ReportProgress", callId, null));
                return empty!;
            });
            Like("""{"plugin":"Raw","result":null}""", await session.Assistant.CallAsync("raw_look"));
        }
    }

    public static async Task AnEndThatCannotBeSentFailsItsCall(Session session)
    {
        await session.StartAsync();
        var raw = await session.LoadBareAsync("Raw");
        raw.Gate("RegisterTool", "Raw", Look);
        await session.Api.EnableAsync("Raw", tools: 1);
        var huge = $"\"{new string('x', 1 << 20)}\"";
        foreach (var (gate, text, why) in new[] { ("CompleteCall", "NaN", "not valid JSON"), ("CompleteCall", huge, "1 MiB"), ("FailCall", huge, "1 MiB") })
        {
            raw.Provide((callId, _, _) =>
            {
                raw.Gate(gate, callId, text);
                return """{"pending":true}""";
            });
            Contains(why, await session.Assistant.ErrorOfAsync("raw_look"));
        }
    }

    public static async Task ACallThatTheHostGaveUpOnWhileTheGameWasFrozenNeverRuns(Session session)
    {
        await session.StartAsync();
        var (raw, runs) = (await session.LoadBareAsync("Raw"), 0);
        raw.Provide((_, _, _) => $$"""{"result":{{++runs}}}""");
        raw.Gate("RegisterTool", "Raw", Look);
        await session.Api.EnableAsync("Raw", tools: 1);

        await session.Game.Do(() =>
        {
            session.Assistant.ErrorOfAsync("raw_look").GetAwaiter().GetResult();

            // Its answer comes after the Cancel, on the same connection.
            raw.Gate("GetStatus", "Raw");
        });
        Like("""{"result":1}""", await session.Assistant.CallAsync("raw_look"));
    }

    public static async Task ThreadsThatCallAtOnceAreNeverTakenForEachOther(Session session)
    {
        await session.LoadAsync();
        List<LocalPlugin> plugins = [];
        foreach (var name in new[] { "first", "second", "third" })
        {
            plugins.Add(await session.LoadBareAsync(name));
            plugins[^1].Gate("RegisterTool", name, Look.Replace("raw", name));
        }

        await Task.WhenAll(plugins.Concat(plugins).Select(plugin => Task.Run(() =>
        {
            for (var call = 0; call < 50; call++)
            {
                Like($$"""{"tools":[{"name":"{{plugin.InternalName}}_look"}]}""", plugin.Gate("GetStatus", plugin.InternalName));
            }
        })));
    }

    public static async Task ReadyAndDisposingReachThePluginsAfterOneThatThrows(Session session)
    {
        var (careless, raw) = (await session.LoadBareAsync("Careless"), await session.LoadBareAsync("Raw"));
        var heard = new ConcurrentQueue<string>();
        careless.GetIpcSubscriber<object>("XivMcp.Ready").Subscribe(() => throw new InvalidOperationException());
        careless.GetIpcSubscriber<object>("XivMcp.Disposing").Subscribe(() => throw new InvalidOperationException());
        raw.GetIpcSubscriber<object>("XivMcp.Ready").Subscribe(() => heard.Enqueue($"Ready {StatusOrNull(raw)?["state"]}"));
        raw.GetIpcSubscriber<object>("XivMcp.Disposing").Subscribe(() => heard.Enqueue($"Disposing {StatusOrNull(raw)}"));
        await session.LoadAsync();
        await Until(() => !heard.IsEmpty);
        var host = session.HostPid;

        await session.XivMcp.UnloadAsync(canUnloadAsync: true);
        Equal("Ready undecided, Disposing ", string.Join(", ", heard));
        That(!Session.IsRunning(host));
        Equal(2, session.Game.Faults.Take().Count(fault => fault.Contains("A plugin threw")));
    }

    public static async Task AConstructorThatAsksForItsStatusLoadsBeforeTheLinkAndInEveryReload(Session session)
    {
        session.Configure("prot: 5");
        await session.XivMcp.LoadAsync();
        var (plugin, status) = (session.Game.Install("Eager", "Eager"), default(JsonNode));
        Task LoadAsync() => plugin.LoadAsync(dalamud =>
        {
            status = StatusOrNull(dalamud);
            return null;
        });
        await LoadAsync();
        Equal(null, status);

        session.Configure("");
        await session.LinkedAsync();
        for (var reload = 0; reload < 50; reload++)
        {
            await plugin.UnloadAsync(canUnloadAsync: true);
            await LoadAsync();
            Like("""{"state":"undecided"}""", status);
        }
    }

    /// <summary>Like XIV MCP's client, it takes ApiVersion for a sign that the gates work, and throws when one refuses.</summary>
    private static JsonNode? StatusOrNull(IDalamudPluginInterface plugin)
    {
        if (!plugin.GetIpcSubscriber<int>("XivMcp.ApiVersion").HasFunction)
        {
            return null;
        }

        var status = plugin.Gate("GetStatus", plugin.InternalName);
        Like("""{"ok":true}""", status);
        return status;
    }
}
