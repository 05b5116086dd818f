using System;
using System.ComponentModel;
using System.Diagnostics;
using System.Text;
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

    private readonly Process process;
    private readonly string dataDir;
    private readonly Task<string?> lastWords;

    public HostProcess(string program, string dataDir)
    {
        this.dataDir = dataDir;
        var start = new ProcessStartInfo(program, ["serve", "--data-dir", dataDir, "--json", "--in-game"])
        {
            WorkingDirectory = dataDir,
            CreateNoWindow = true,
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
            StandardOutputEncoding = Encoding.UTF8,
            StandardErrorEncoding = Encoding.UTF8,
        };
        try
        {
            process = Process.Start(start)!;
        }
        catch (Win32Exception error)
        {
            throw new Refusal(
                $"{program} could not be started ({new Win32Exception(error.NativeErrorCode).Message}). " +
                "A virus scanner may have removed it. Reinstall the plugin.");
        }

        lastWords = ReadLastWordsAsync();
    }

    public bool HasExited => process.HasExited;

    /// <summary>Waits until the host listens.</summary>
    public async Task<HostAddress> ReadyAsync(CancellationToken cancel)
    {
        try
        {
            return await process.StandardOutput.ReadLineAsync(cancel).AsTask().WaitAsync(StartTime, cancel) is { } line
                ? HostAddress.FromReadyLine(line, dataDir)
                : throw new Refusal(await lastWords.WaitAsync(StartTime, cancel) ?? "The host ended without a word.");
        }
        catch (TimeoutException)
        {
            throw new Refusal($"The host did not start within {StartTime.TotalSeconds} seconds.");
        }
    }

    /// <summary>Asks the host to stop, and kills it if it does not.</summary>
    public async Task StopAsync()
    {
        using (process)
        {
            process.StandardInput.Close();
            try
            {
                await process.WaitForExitAsync().WaitAsync(StopTime);
            }
            catch (TimeoutException)
            {
                process.Kill(entireProcessTree: true);
            }
        }
    }

    // A host that cannot start says why in its last line. Reading also keeps its pipe from filling.
    private async Task<string?> ReadLastWordsAsync()
    {
        using var errors = process.StandardError;
        string? last = null;
        while (await errors.ReadLineAsync() is { } line)
        {
            last = string.IsNullOrWhiteSpace(line) ? last : line;
        }

        return last;
    }
}
