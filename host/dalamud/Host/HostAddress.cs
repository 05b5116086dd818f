using System;
using System.IO;
using System.IO.Pipes;
using System.Text.Json.Nodes;
using System.Threading;
using System.Threading.Tasks;

namespace XivMcp.Host;

/// <summary>Where a host listens, and the key that opens it.</summary>
internal sealed class HostAddress
{
    private const int ApiVersion = 2;
    private const string PipePrefix = @"\\.\pipe\";
    private static readonly TimeSpan ConnectTime = TimeSpan.FromMilliseconds(500);

    private readonly string pipe;
    private readonly string playerKey;
    private readonly PipeOptions options;

    private HostAddress(string readyLine, string dataDir, PipeOptions options)
    {
        var ipc = JsonNode.Parse(readyLine).Need<string>("ipc");
        pipe = ipc.StartsWith(PipePrefix, StringComparison.Ordinal) ? ipc[PipePrefix.Length..] : ipc;
        playerKey = File.ReadAllText(Path.Combine(dataDir, "player.key")).Trim();
        this.options = options | PipeOptions.Asynchronous;
    }

    /// <summary>The address that a host which was just started has printed.</summary>
    public static HostAddress FromReadyLine(string line, string dataDir) => new(line, dataDir, PipeOptions.None);

    /// <summary>The address that a host has left in the data folder. That host may be gone.</summary>
    public static HostAddress? Find(string dataDir)
    {
        try
        {
            // By now another user may hold that name, and they must not be sent the player key.
            return new(File.ReadAllText(Path.Combine(dataDir, "host.json")), dataDir, PipeOptions.CurrentUserOnly);
        }
        catch (Exception)
        {
            return null;
        }
    }

    public JsonObject Hello(string role) =>
        new() { ["role"] = role, ["apiVersion"] = ApiVersion, ["playerKey"] = playerKey };

    public async Task<Stream> ConnectAsync(CancellationToken cancel)
    {
        var stream = new NamedPipeClientStream(".", pipe, PipeDirection.InOut, options);
        try
        {
            await stream.ConnectAsync(ConnectTime, cancel);
            return stream;
        }
        catch
        {
            await stream.DisposeAsync();
            throw;
        }
    }
}
