using System;
using System.Collections.Generic;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Threading.Tasks;
using XivMcp.Host;

namespace XivMcp.Ui;

/// <summary>Fetches the tree and sends the player's events, one request at a time. For the framework thread only.</summary>
internal sealed class WindowClient(FrameQueue frames)
{
    private const int MaxWaiting = 32;
    private static readonly TimeSpan RequestTimeout = TimeSpan.FromSeconds(15);

    private readonly List<(string Event, string? Value)> waiting = [];
    private readonly StopSender stop = new();
    private RpcConnection? host;
    private string? view;
    private bool stale;
    private bool underWay;
    private string? eventUnderWay;

    /// <summary>Raised when the player uses a control.</summary>
    public event Action? Sending;

    public event Action<Reply>? Replied;

    public event Action<string>? Failed;

    /// <summary>While the window is closed, only what shows without it is fetched.</summary>
    public bool WindowOpen
    {
        get;
        set
        {
            stale |= value && !field;
            field = value;
        }
    }

    public bool IsAttached => host is not null;

    public bool StopIsLate => stop.IsLate;

    public void Attach(RpcConnection? connection)
    {
        (host, stale, underWay, eventUnderWay) = (connection, true, false, null);
        waiting.Clear();
    }

    public void Refresh() => stale = true;

    /// <summary>Presses Stop everything. What the player did before it, and is not yet sent, is dropped.</summary>
    public void Stop(string control)
    {
        Sending?.Invoke();
        waiting.Clear();
        stop.Press(control);
    }

    public void Send(string control, string? value = null)
    {
        Sending?.Invoke();

        // A control whose event is still unanswered sends no second one.
        if (value is null && control == (waiting is [.., var latest] ? latest.Event : eventUnderWay))
        {
            return;
        }

        // Each edit of a field carries its whole text, so only the last is needed.
        if (waiting is [.., var last] && last.Event == control)
        {
            waiting[^1] = (control, value);
        }
        else if (waiting.Count < MaxWaiting)
        {
            waiting.Add((control, value));
        }
    }

    public void Tick()
    {
        if (stop.Tick(host) is { } stopped)
        {
            stale = true;
            if (stopped.Toast is { } problem)
            {
                Failed?.Invoke(problem.Text);
            }
        }

        if (host is null || underWay || !(stale || waiting.Count > 0))
        {
            return;
        }

        var request = new JsonObject { ["view"] = view, ["closed"] = !WindowOpen };
        if (waiting is [var (control, value), ..])
        {
            (request["event"], request["value"], eventUnderWay) = (control, value, control);
            waiting.RemoveAt(0);
        }

        (stale, underWay) = (false, true);
        _ = FetchAsync(host, request);
    }

    private async Task FetchAsync(RpcConnection from, JsonObject request)
    {
        Action finish;
        try
        {
            var answer = await from.RequestAsync("Window", request).WaitAsync(RequestTimeout)
                .ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
            var reply = answer.Deserialize(TreeJson.Default.Reply)!;
            finish = () =>
            {
                view = reply.View;
                Replied?.Invoke(reply);
            };
        }
        catch (HostUnreachable)
        {
            return;
        }
        catch (Exception error)
        {
            finish = () =>
            {
                stale |= error is TimeoutException;
                Failed?.Invoke(error is TimeoutException ? "The host is not answering." : error.Message);
            };
        }

        await frames.Run(() =>
        {
            if (from == host)
            {
                (underWay, eventUnderWay) = (false, null);
                finish();
            }
        });
    }
}

[JsonSourceGenerationOptions(JsonSerializerDefaults.Web, GenerationMode = JsonSourceGenerationMode.Metadata)]
[JsonSerializable(typeof(Reply))]
internal sealed partial class TreeJson : JsonSerializerContext;
