using System;
using System.Buffers;
using System.Collections.Concurrent;
using System.IO;
using System.IO.Pipelines;
using System.Text.Encodings.Web;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;

namespace XivMcp.Host;

/// <summary>Answers a request or takes a notification. It is called in order and must not block.</summary>
internal delegate Task<JsonObject> RpcHandler(string method, JsonObject parameters);

/// <summary>
/// JSON-RPC with the host, one message a line. Sending only queues, so it is safe on the framework
/// thread and before the connection stands.
/// </summary>
internal sealed class RpcConnection : IDisposable
{
    // The window's tree has no limit of its own.
    private const int MaxReceivedBytes = 64 * 1024 * 1024;
    private const int MaxQueued = 1024;

    private static readonly JsonDocumentOptions Reading = new() { MaxDepth = 2 * Limits.JsonNesting };
    private static readonly JsonWriterOptions Writing = new()
    {
        MaxDepth = Limits.JsonNesting,
        Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping,
    };

    private readonly Channel<ReadOnlyMemory<byte>> outbox = Channel.CreateBounded<ReadOnlyMemory<byte>>(2 * MaxQueued);
    private readonly ConcurrentDictionary<long, TaskCompletionSource<JsonObject>> unanswered = new();
    private readonly CancellationTokenSource closing = new();
    private readonly RpcHandler handler;
    private long lastId;

    public RpcConnection(HostAddress address, RpcHandler handler)
    {
        this.handler = handler;
        Closed = Task.Run(() => RunAsync(address));
    }

    /// <summary>Completes, and never faults, when the connection has ended.</summary>
    public Task Closed { get; }

    /// <summary>Whether half of the requests that may wait for an answer do.</summary>
    public bool IsBacklogged => unanswered.Count >= MaxQueued / 2;

    public async Task<JsonObject> RequestAsync(string method, JsonObject parameters)
    {
        if (unanswered.Count >= MaxQueued)
        {
            throw new Refusal($"{MaxQueued} requests to xivmcp are still unanswered. Send fewer.");
        }

        var id = Interlocked.Increment(ref lastId);
        var answer = new TaskCompletionSource<JsonObject>(TaskCreationOptions.RunContinuationsAsynchronously);
        unanswered[id] = answer;
        try
        {
            return Send(new() { ["id"] = id, ["method"] = method, ["params"] = parameters })
                ? await answer.Task.ConfigureAwait(false)
                : throw new HostUnreachable();
        }
        finally
        {
            unanswered.TryRemove(id, out _);
        }
    }

    public void Notify(string method, JsonObject parameters) =>
        Send(new() { ["method"] = method, ["params"] = parameters });

    /// <summary>Does not wait: the pipe is closed on another thread.</summary>
    public void Dispose()
    {
        outbox.Writer.TryComplete();
        _ = closing.CancelAsync();
    }

    private bool Send(JsonObject message)
    {
        if (outbox.Writer.TryWrite(Encode(message)))
        {
            return true;
        }

        // A host that has stopped reading must not go on with a gap in what it was told.
        Dispose();
        return false;
    }

    // Checks the limits, since the host cannot always tell which request a line past them was.
    private static ReadOnlyMemory<byte> Encode(JsonObject message)
    {
        message["jsonrpc"] = "2.0";
        var line = new ArrayBufferWriter<byte>();
        try
        {
            using var writer = new Utf8JsonWriter(line, Writing);
            message.WriteTo(writer);
        }
        catch (InvalidOperationException)
        {
            throw new Refusal($"The JSON nests deeper than {Limits.JsonNesting} levels, or holds broken text. Simplify it.");
        }

        line.Write("\n"u8);
        return line.WrittenCount <= Limits.MessageBytes
            ? line.WrittenMemory
            : throw new Refusal($"The message is larger than {Limits.MessageBytes / (1024 * 1024)} MiB. Send less.");
    }

    private async Task RunAsync(HostAddress address)
    {
        try
        {
            await using var pipe = await address.ConnectAsync(closing.Token);
            Task[] directions = [ReadAsync(pipe), WriteAsync(pipe)];
            await Task.WhenAny(directions);
            Dispose();
            await Task.WhenAll(directions);
        }
        catch (Exception)
        {
            // However it ended, the owner learns of it through Closed and connects again.
        }

        Dispose();
        foreach (var answer in unanswered.Values)
        {
            answer.TrySetException(new HostUnreachable());
        }
    }

    private async Task WriteAsync(Stream pipe)
    {
        await foreach (var line in outbox.Reader.ReadAllAsync(closing.Token))
        {
            await pipe.WriteAsync(line, closing.Token);
        }
    }

    private async Task ReadAsync(Stream pipe)
    {
        var reader = PipeReader.Create(pipe, new(bufferSize: 64 * 1024));
        var searched = 0L;
        while (searched <= MaxReceivedBytes && await reader.ReadAsync(closing.Token) is { IsCompleted: false } read)
        {
            var rest = read.Buffer;
            while (rest.Slice(searched).PositionOf((byte)'\n') is { } end)
            {
                Receive(JsonNode.Parse(rest.Slice(0, end).ToArray(), null, Reading)!.AsObject());
                (rest, searched) = (rest.Slice(end).Slice(1), 0);
            }

            searched = rest.Length;
            reader.AdvanceTo(rest.Start, rest.End);
        }
    }

    private void Receive(JsonObject message)
    {
        if ((string?)message["method"] is { } method)
        {
            _ = AnswerAsync(message["id"]?.DeepClone(), method, Detach(message, "params"));
        }
        else if ((long?)message["id"] is { } id && unanswered.TryGetValue(id, out var answer))
        {
            _ = message["error"] is { } error
                ? answer.TrySetException(new Refusal(error.Need<string>("message"), error.Need<int>("code")))
                : answer.TrySetResult(Detach(message, "result"));
        }
    }

    private async Task AnswerAsync(JsonNode? id, string method, JsonObject parameters)
    {
        try
        {
            Respond("result", await handler(method, parameters));
        }
        catch (Exception error)
        {
            var code = (error as Refusal)?.Code ?? Refusal.Refused;
            Respond("error", new() { ["code"] = code, ["message"] = error.Message });
        }

        void Respond(string outcome, JsonObject value)
        {
            if (id is not null)
            {
                Send(new() { ["id"] = id.DeepClone(), [outcome] = value });
            }
        }
    }

    private static JsonObject Detach(JsonObject message, string name)
    {
        var value = message[name] as JsonObject;
        message.Remove(name);
        return value ?? [];
    }
}
