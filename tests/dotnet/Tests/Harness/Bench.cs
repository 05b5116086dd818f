namespace Tests.Harness;

/// <summary>What the plugin's Update and Draw handlers cost in frames in which nothing happens.</summary>
internal static class Bench
{
    public static async Task PrintAsync()
    {
        var problems = await Session.RunAsync(async session =>
        {
            await session.StartAsync();
            await session.EnableHelloAsync();
            await MeasureAsync(session.Game, 300);
            Print("window closed", await MeasureAsync(session.Game, 2000));
            await CallBench.PrintAsync(session);

            await session.Game.Type("/xivmcp");
            await session.Player.ClickAsync("Hello MCP");
            await MeasureAsync(session.Game, 300);
            Print("window open, ImGui and the stand-in's records included", await MeasureAsync(session.Game, 500));
        });
        if (problems.Count > 0)
        {
            throw new Unmet(string.Join('\n', problems));
        }
    }

    /// <summary>The frames are paced like a game's, so the caches are as cold.</summary>
    public static async Task<List<(TimeSpan Time, long Bytes)>> MeasureAsync(Game game, int frames)
    {
        var samples = new List<(TimeSpan, long)>(frames);
        var done = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        await game.Do(() => game.Measure = (time, bytes) =>
        {
            samples.Add((time, bytes));
            if (samples.Count == frames)
            {
                game.Measure = null;
                done.SetResult();
            }
        });
        await done.Task;
        return samples;
    }

    private static void Print(string what, List<(TimeSpan Time, long Bytes)> samples)
    {
        var times = samples.Select(sample => sample.Time.TotalMicroseconds).Order().ToList();
        Console.WriteLine(
            $"Idle frame, {what}: median {times[times.Count / 2]:0.0} µs, 99th percentile {times[times.Count * 99 / 100]:0.0} µs, " +
            $"{samples.Sum(sample => sample.Bytes)} bytes allocated in {samples.Count} frames");
    }
}
