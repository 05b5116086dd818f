using System.Diagnostics;

namespace Tests.Harness;

/// <summary>How long an assistant waits for a quick tool of a plugin in the game, at 60 frames a second.</summary>
internal static class CallBench
{
    private const int Calls = 200;
    private static readonly TimeSpan FrameTime = TimeSpan.FromSeconds(1.0 / 60);

    public static async Task PrintAsync(Session session)
    {
        await session.EnableAsync("Quick", 2, mcp =>
        {
            mcp.AddTool(Probe.Reading("quick_look"), _ => 1);
            mcp.AddTool(Probe.Acting("quick_do"), _ => 1);
        }, "game_ui");
        var assistant = await session.Assistant.StayConnectedAsync();
        var random = new Random(1);
        session.Game.FrameTime = FrameTime;

        await MeasureAsync(session.Game, () => assistant.CallAsync("quick_look"), () => 0);
        foreach (var (what, tool, pause) in new (string, string, Func<int>)[]
        {
            ("Read-only call at any moment", "quick_look", () => random.Next(17, 34)),
            ("Acting call at any moment", "quick_do", () => random.Next(17, 34)),
            ("Read-only calls back to back", "quick_look", () => 0),
        })
        {
            Console.WriteLine($"{what}: {await MeasureAsync(session.Game, () => assistant.CallAsync(tool), pause)}");
        }

        session.Game.FrameTime = null;
    }

    private static async Task<string> MeasureAsync(Game game, Func<Task> call, Func<int> pauseMilliseconds)
    {
        List<double> times = [], frames = [], handlers = [];
        await game.Do(() => game.Measure = (time, _) => handlers.Add(time.TotalMilliseconds));
        for (var done = 0; done < Calls; done++)
        {
            Thread.Sleep(pauseMilliseconds());
            var (frame, start) = (game.Framework.Updates, Stopwatch.GetTimestamp());
            await call();
            times.Add(Stopwatch.GetElapsedTime(start).TotalMilliseconds);
            frames.Add(game.Framework.Updates - frame);
        }

        await game.Do(() => game.Measure = null);
        return $"median {Percentile(times, 50):0.0} ms, 90th percentile {Percentile(times, 90):0.0} ms; " +
            $"median {Percentile(frames, 50)} frames, {frames.Count(count => count <= 1)} of {Calls} in one; " +
            $"the plugin took {handlers.Sum() / Calls:0.0} ms of the frames for each, and {Percentile(handlers, 99):0.0} ms of the 99th percentile's frame";
    }

    private static double Percentile(List<double> samples, int rank) => samples.Order().ElementAt(samples.Count * rank / 100);
}
