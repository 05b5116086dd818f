using System.Runtime.Versioning;
using static Tests.Harness.Probe;

namespace Tests.Cases;

/// <summary>The gates while the host stands still, which takes a signal.</summary>
[SupportedOSPlatform("linux")]
internal static class StalledHost
{
    private const string Buy = """{"name":"raw_buy","description":"Buys.","capabilities":["spend_gil"]}""";
    private const string Question = """{"capability":"spend_gil","summary":"Buy it?"}""";

    public static async Task ItCostsTheGameOneSecondOnce(Session session)
    {
        await session.LoadAsync();
        var raw = await session.LoadBareAsync("Raw");
        raw.Gate("GetStatus", "Raw");
        await session.WhileHostStallsAsync(async () =>
        {
            // At a second each, these would outlast the test.
            var answers = await session.Game.Do(() => Enumerable.Range(0, 300).Select(_ => raw.Gate("RegisterTool", "Raw", Buy)).ToList());
            answers.ForEach(answer => Refused("has not answered in time", answer));
        });
        await session.Api.SeePluginAsync("Raw", """{"additions":[{"tool":"raw_buy"}]}""");
    }

    public static async Task AHostThatIsSlowButNeverLateHoldsUpOnlyTheFirstFrames(Session session)
    {
        var wait = new XivMcp.Gates.GateWait(session.Game.Framework);
        List<bool> waited = [];
        while (waited.Count < 5)
        {
            Task<JsonObject>? answer = null;
            waited.Add(await session.Game.Do(() => wait.Briefly(answer = AnswerSlowlyAsync()) is not null));
            await answer!;
        }

        That(waited.Contains(false), "a frame to go on without its answer");

        static async Task<JsonObject> AnswerSlowlyAsync()
        {
            await Task.Delay(400).ConfigureAwait(false);
            return [];
        }
    }

    public static async Task AConstructorWaitsLongerThanAFrameDoes(Session session)
    {
        await session.LoadAsync();
        var (raw, other) = (await session.LoadBareAsync("Raw"), await session.LoadBareAsync("Other"));
        Task<JsonNode>? status = null;
        await session.WhileHostStallsAsync(async () =>
        {
            status = Task.Run(() => raw.Gate("GetStatus", "Raw"));
            await session.Game.Frames(10);
            Refused("has not answered in time", await session.Game.Do(() => other.Gate("GetStatus", "Other")));
        });
        Like("""{"ok":true}""", await status!);
    }

    public static async Task ProgressAndTheEndOfACallAreQueuedHoweverManyLinesCome(Session session)
    {
        var (raw, callId, job) = await StartStepAsync(session);
        await session.WhileHostStallsAsync(() => session.Game.Do(() =>
        {
            Like("""{"ok":true}""", raw.Gate("ReportProgress", callId, "At the merchant"));
        }));
        await Eventually(() => Task.Run(() => Contains("At the merchant", raw.Gate("GetJob", job)["job"]!["log"])));

        await session.WhileHostStallsAsync(() => session.Game.Do(() =>
        {
            for (var line = 0; line < 3000; line++)
            {
                Like("""{"ok":true}""", raw.Gate("ReportProgress", callId, "Haggling"));
            }

            Like("""{"ok":true}""", raw.Gate("CompleteCall", callId, "7"));
        }));
        await Eventually(() => Task.Run(() => Like("""{"job":{"state":"completed","steps":[{"result":7}]}}""", raw.Gate("GetJob", job))));
    }

    public static async Task AnApprovalReadsPendingUntilItsAnswerComes(Session session)
    {
        var (raw, callId, _) = await StartStepAsync(session);
        foreach (var (askedInStall, answer, state) in new[] { (false, "once", "approved"), (true, "decline", "denied") })
        {
            var asked = askedInStall ? null : raw.Gate("RequestApproval", callId, Question);
            await session.WhileHostStallsAsync(() => session.Game.Do(() =>
            {
                asked ??= raw.Gate("RequestApproval", callId, Question);
                Like("""{"ok":true,"state":"pending"}""", asked);
                for (var poll = 0; poll < 3000; poll++)
                {
                    Like("""{"ok":true,"state":"pending"}""", raw.Gate("GetApproval", (string?)asked["approvalId"]));
                }
            }));
            await session.Api.AnswerAsync("""{"summary":"Buy it?"}""", answer);
            await Until(() => (string?)raw.Gate("GetApproval", (string?)asked!["approvalId"])["state"] == state);
        }
    }

    private static async Task<(LocalPlugin Raw, string CallId, string Job)> StartStepAsync(Session session)
    {
        await session.StartAsync();
        var raw = await session.LoadBareAsync("Raw");
        var invoked = new TaskCompletionSource<string>(TaskCreationOptions.RunContinuationsAsynchronously);
        raw.Provide((callId, _, _) =>
        {
            invoked.SetResult(callId);
            return """{"pending":true}""";
        });
        raw.Gate("RegisterTool", "Raw", Buy);
        await session.Api.EnableAsync("Raw", tools: 1);
        var job = (string)raw.Gate("StartJob", "Raw", """{"name":"Buy","steps":[{"tool":"raw_buy"}]}""")["job"]!["id"]!;
        await session.Api.AnswerAsync("""{"tool":"raw_buy"}""", "once");
        return (raw, await invoked.Task, job);
    }
}
