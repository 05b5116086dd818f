using System;
using System.IO;
using System.IO.Pipes;
using System.Runtime.Versioning;
using System.Security.Principal;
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

    private HostAddress(string readyLine, string dataDir)
    {
        var ipc = JsonNode.Parse(readyLine).Need<string>("ipc");
        pipe = ipc.StartsWith(PipePrefix, StringComparison.Ordinal) ? ipc[PipePrefix.Length..] : ipc;
        playerKey = File.ReadAllText(Path.Combine(dataDir, "player.key")).Trim();
    }

    /// <summary>The address that a host which was just started has printed.</summary>
    public static HostAddress FromReadyLine(string line, string dataDir) => new(line, dataDir);

    /// <summary>The address that a host has left in the data folder. That host may be gone.</summary>
    public static HostAddress? Find(string dataDir)
    {
        try
        {
            return new(File.ReadAllText(Path.Combine(dataDir, "host.json")), dataDir);
        }
        catch (Exception)
        {
            return null;
        }
    }

    public JsonObject Hello(string role) =>
        new() { ["role"] = role, ["apiVersion"] = ApiVersion, ["playerKey"] = playerKey };

    /// <summary>Connects only to this user's host. Another user may hold the name by now, and must not be sent the player key.</summary>
    public async Task<Stream> ConnectAsync(CancellationToken cancel)
    {
        var sameUser = OperatingSystem.IsWindows() ? PipeOptions.None : PipeOptions.CurrentUserOnly;
        var stream = new NamedPipeClientStream(".", pipe, PipeDirection.InOut, PipeOptions.Asynchronous | sameUser);
        try
        {
            await stream.ConnectAsync(ConnectTime, cancel);
            return !OperatingSystem.IsWindows() || IsOwnedByUser(stream)
                ? stream
                : throw new UnauthorizedAccessException($"The pipe {pipe} belongs to another user.");
        }
        catch
        {
            await stream.DisposeAsync();
            throw;
        }
    }

    // The host makes the user its pipe's owner. CurrentUserOnly would compare that with the default
    // owner of what this process makes, which is a group when the game is elevated or runs under Wine.
    [SupportedOSPlatform("windows")]
    private static bool IsOwnedByUser(PipeStream stream)
    {
        using var identity = WindowsIdentity.GetCurrent();
        return stream.GetAccessControl().GetOwner(typeof(SecurityIdentifier)) is { } owner && owner == identity.User;
    }
}
