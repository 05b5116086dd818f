using System;
using System.ComponentModel;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace XivMcp.Host;

/// <summary>
/// The host that this plugin started. It stops when its input closes, which the system sees to even
/// when the game crashes.
/// </summary>
internal sealed class HostProcess
{
    // A virus scanner can hold up the first start for a long time.
    private static readonly TimeSpan StartTime = TimeSpan.FromSeconds(30);
    private static readonly TimeSpan StopTime = TimeSpan.FromSeconds(5);

    // Windows ends a program with these before it runs: a library, or a function in one, was not found.
    private const uint DllNotFound = 0xC000_0135, EntryPointNotFound = 0xC000_0139;

    private readonly ChildProcess child;
    private readonly string dataDir;
    private readonly Task<string?> lastWords;

    public HostProcess(string program, string dataDir)
    {
        this.dataDir = dataDir;
        try
        {
            child = ChildProcess.Start(program, ["serve", "--data-dir", dataDir, "--json", "--in-game"], dataDir);
        }
        catch (Win32Exception error)
        {
            throw new Refusal(
                $"{program} could not be started ({new Win32Exception(error.NativeErrorCode).Message}). " +
                "A virus scanner may have removed it. Reinstall the plugin.");
        }

        lastWords = ReadLastWordsAsync();
    }

    public bool HasExited => child.Process.HasExited;

    /// <summary>Waits until the host listens.</summary>
    public async Task<HostAddress> ReadyAsync(CancellationToken cancel)
    {
        try
        {
            return await new StreamReader(child.Output).ReadLineAsync().WaitAsync(StartTime, cancel) is { } line
                ? HostAddress.FromReadyLine(line, dataDir)
                : throw new Refusal(await ExplainEndAsync().WaitAsync(StartTime, cancel));
        }
        catch (TimeoutException)
        {
            throw new Refusal($"The host did not start within {StartTime.TotalSeconds} seconds.");
        }
    }

    /// <summary>Asks the host to stop, and kills it if it does not.</summary>
    public async Task StopAsync()
    {
        using var process = child.Process;
        using var output = child.Output;
        child.Input.Close();
        try
        {
            await process.WaitForExitAsync().WaitAsync(StopTime);
        }
        catch (TimeoutException)
        {
            process.Kill(entireProcessTree: true);
        }
    }

    private async Task<string> ExplainEndAsync()
    {
        await child.Process.WaitForExitAsync();
        var code = child.Process.ExitCode;
        var cause = (uint)code is DllNotFound or EntryPointNotFound
            ? "A system library is missing or too old. xivmcp needs Windows 10, or Wine 9 or later."
            : await lastWords ?? "It gave no reason.";
        return $"The host ended with exit code {(code < 0 ? $"0x{code:X8}" : $"{code}")}. {cause}";
    }

    // A host that cannot start says why in its last line. Reading also keeps its pipe from filling.
    private async Task<string?> ReadLastWordsAsync()
    {
        using var errors = new StreamReader(child.Errors);
        string? last = null;
        while (await errors.ReadLineAsync() is { } line)
        {
            last = string.IsNullOrWhiteSpace(line) ? last : line;
        }

        return last;
    }
}
