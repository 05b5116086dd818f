using System;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using XivMcp.Host;

namespace XivMcp.Ui;

/// <summary>
/// Sends Stop everything ahead of the window's other requests, and again whenever that fails, also
/// to a host that has been started anew. For the framework thread only.
/// </summary>
internal sealed class StopSender
{
    public const string LateTitle = "The stop has not arrived";
    public const string LateText = "The host is not answering, so things may still be running. xivmcp keeps sending the stop.";

    private const long LateMilliseconds = 1000;
    private const long RetryMilliseconds = 500;

    private string? unanswered;
    private Task<JsonObject>? answer;
    private long pressedAt;
    private long sentAt;

    public bool IsLate => unanswered is not null && Environment.TickCount64 - pressedAt >= LateMilliseconds;

    public void Press(string control)
    {
        if (unanswered is null)
        {
            (unanswered, pressedAt) = (control, Environment.TickCount64);
        }
    }

    /// <summary>Gives the host's reply, in the frame in which the stop is known to have arrived.</summary>
    public Reply? Tick(RpcConnection? host)
    {
        if (answer is { IsCompletedSuccessfully: true })
        {
            var reply = answer.Result;
            (unanswered, answer) = (null, null);
            return reply.Deserialize(TreeJson.Default.Reply);
        }

        var mustRetry = answer?.Exception is not null && Environment.TickCount64 - sentAt >= RetryMilliseconds;
        if (unanswered is not null && host is not null && (answer is null || mustRetry))
        {
            sentAt = Environment.TickCount64;
            answer = host.RequestAsync("Window", new() { ["event"] = unanswered, ["closed"] = true });
        }

        return null;
    }
}
