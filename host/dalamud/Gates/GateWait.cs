using System;
using System.Diagnostics;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Dalamud.Plugin.Services;

namespace XivMcp.Gates;

/// <summary>
/// How long one plugin's gate calls wait for the host. The time runs from the first request that is
/// still late, or a plugin that polls a stuck host would cost the game a second in every frame.
/// </summary>
internal sealed class GateWait(IFramework framework)
{
    private static readonly TimeSpan ShortWait = TimeSpan.FromSeconds(1);

    // A refusal can keep a plugin from loading, and the PC is at its busiest while the game starts.
    private static readonly TimeSpan LongWait = TimeSpan.FromSeconds(10);

    // In the long run, frames spend no more than this share of their time in Briefly.
    private const double ShareOfFrames = 0.05;

    private volatile LateRequest? firstLate;

    // For the framework thread only: what Briefly may still cost frames, and when that was counted.
    private TimeSpan allowance = ShortWait;
    private long countedAt = Stopwatch.GetTimestamp();

    /// <summary>
    /// For a request whose caller can go on without the answer. Null if it is late. Frames wait out
    /// of an allowance, since a host that is slow but never late would else hold up each of them.
    /// </summary>
    public JsonObject? Briefly(Task<JsonObject> answer)
    {
        if (!framework.IsInFrameworkUpdateThread)
        {
            return Wait(answer, ShortWait);
        }

        var start = Stopwatch.GetTimestamp();
        var earned = allowance + (Stopwatch.GetElapsedTime(countedAt, start) * ShareOfFrames);
        (allowance, countedAt) = (earned < ShortWait ? earned : ShortWait, start);
        try
        {
            return Wait(answer, allowance);
        }
        finally
        {
            allowance -= Stopwatch.GetElapsedTime(start);
        }
    }

    public JsonObject OrRefuse(Task<JsonObject> answer) =>
        Wait(answer, framework.IsInFrameworkUpdateThread ? ShortWait : LongWait)
        ?? throw new Refusal("xivmcp has not answered in time. The request may still take effect.");

    private JsonObject? Wait(Task<JsonObject> answer, TimeSpan limit)
    {
        var first = firstLate is { Answer.IsCompleted: false } late ? late : new(answer, Stopwatch.GetTimestamp());
        var left = limit - Stopwatch.GetElapsedTime(first.Sent);
        if (Task.WaitAny([answer], left > TimeSpan.Zero ? left : TimeSpan.Zero) == 0)
        {
            return answer.GetAwaiter().GetResult();
        }

        firstLate = first;
        return null;
    }

    private sealed record LateRequest(Task Answer, long Sent);
}
