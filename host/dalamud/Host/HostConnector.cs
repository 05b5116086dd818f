using System;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;
using Dalamud.Plugin.Services;

namespace XivMcp.Host;

/// <summary>The game's greeted connection to a host.</summary>
internal sealed record HostLink(HostAddress Address, RpcConnection Connection);

/// <summary>Keeps the game linked to a host: joins the one that runs, or starts one, again and again.</summary>
internal sealed class HostConnector(string program, string dataDir, IPluginLog log)
{
    private static readonly TimeSpan GreetingTime = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan FirstPause = TimeSpan.FromMilliseconds(250);
    private static readonly TimeSpan LongestPause = TimeSpan.FromSeconds(30);

    private volatile TaskCompletionSource retry = new();
    private HostProcess? started;
    private HostAddress? startedAddress;

    /// <summary>Raised off the framework thread, with null when the link has ended.</summary>
    public event Action<HostLink?>? LinkChanged;

    /// <summary>Why the last attempt failed or the last link ended. Null before either, and while linked.</summary>
    public string? Problem { get; private set; }

    public string DataDir => dataDir;

    public void RetryNow() => retry.TrySetResult();

    /// <summary>Runs until cancelled, and then stops the host if it started it.</summary>
    public async Task RunAsync(RpcHandler handler, CancellationToken stop)
    {
        var pause = FirstPause;
        while (!stop.IsCancellationRequested)
        {
            var age = Stopwatch.StartNew();
            try
            {
                await HoldAsync(await JoinAsync(handler, stop) ?? await StartAsync(handler, stop), stop);
                Report("The connection to the host ended.");
            }
            catch (Exception error) when (!stop.IsCancellationRequested)
            {
                Report(error.Message);
            }
            catch (Exception)
            {
                break;
            }

            pause = age.Elapsed > 2 * LongestPause ? FirstPause : pause;
            retry = new(TaskCreationOptions.RunContinuationsAsynchronously);
            await Task.WhenAny(retry.Task, Task.Delay(pause, stop));
            pause = 2 * pause < LongestPause ? 2 * pause : LongestPause;
        }

        await StopStartedAsync();
    }

    private async Task<HostLink?> JoinAsync(RpcHandler handler, CancellationToken stop)
    {
        try
        {
            var own = started is { HasExited: false } ? startedAddress : null;
            return (own ?? HostAddress.Find(dataDir)) is { } address
                ? await GreetAsync(address, handler, stop)
                : null;
        }
        catch (HostUnreachable)
        {
            return null;
        }
    }

    private async Task<HostLink> StartAsync(RpcHandler handler, CancellationToken stop)
    {
        await StopStartedAsync();
        started = new HostProcess(program, dataDir);
        startedAddress = await started.ReadyAsync(stop);
        return await GreetAsync(startedAddress, handler, stop);
    }

    private static async Task<HostLink> GreetAsync(HostAddress address, RpcHandler handler, CancellationToken stop)
    {
        var connection = new RpcConnection(address, handler);
        try
        {
            await connection.RequestAsync("Hello", address.Hello("game")).WaitAsync(GreetingTime, stop);
            return new(address, connection);
        }
        catch (Exception error)
        {
            connection.Dispose();
            throw error is TimeoutException ? new HostUnreachable() : error;
        }
    }

    private async Task HoldAsync(HostLink link, CancellationToken stop)
    {
        try
        {
            Problem = null;
            LinkChanged?.Invoke(link);
            await link.Connection.Closed.WaitAsync(stop);
        }
        catch (OperationCanceledException) when (stop.IsCancellationRequested)
        {
            // The host needs the link to stop what its bridges have started.
            await StopStartedAsync();
            throw;
        }
        finally
        {
            LinkChanged?.Invoke(null);
            link.Connection.Dispose();
        }
    }

    private async Task StopStartedAsync()
    {
        var process = started;
        (started, startedAddress) = (null, null);
        await (process?.StopAsync() ?? Task.CompletedTask);
    }

    private void Report(string problem)
    {
        if (problem != Problem)
        {
            log.Warning("Not linked to the host: {Problem}", problem);
        }

        Problem = problem;
    }
}
