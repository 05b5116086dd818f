using System;
using System.Collections.Concurrent;
using System.Reflection;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Dalamud.Plugin;
using Dalamud.Plugin.Ipc.Exceptions;
using Dalamud.Plugin.Services;
using XivMcp.Host;

namespace XivMcp.Gates;

/// <summary>One plugin's vouched connection: its gate calls go out, and Invoke and Cancel come in.</summary>
internal sealed class PluginLink : IDisposable
{
    private static readonly TimeSpan RequestTimeout = TimeSpan.FromSeconds(1);

    private readonly IDalamudPluginInterface dalamud;
    private readonly IFramework framework;
    private readonly FrameQueue frames;
    private readonly RpcConnection connection;
    private readonly Task greeting;

    // The calls that the host still waits for, each with whether the plugin has been invoked.
    private readonly ConcurrentDictionary<string, bool> calls = new();
    private volatile Task overdue = Task.CompletedTask;

    public PluginLink(
        IExposedPlugin plugin, HostAddress host, IDalamudPluginInterface dalamud, IFramework framework, FrameQueue frames)
    {
        (Plugin, this.dalamud, this.framework, this.frames) = (plugin, dalamud, framework, frames);
        var hello = host.Hello("plugin");
        (hello["plugin"], hello["name"], hello["version"]) = (plugin.InternalName, plugin.Name, plugin.Version.ToString());
        connection = new RpcConnection(host, HandleAsync);
        greeting = connection.RequestAsync("Hello", hello);
    }

    public IExposedPlugin Plugin { get; }

    /// <summary>Waits until the connection is of no more use, and tells whether the host had accepted it.</summary>
    public async Task<bool> ClosedAsync()
    {
        await greeting.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.ForceYielding);
        if (greeting.IsFaulted)
        {
            return false;
        }

        await connection.Closed.ConfigureAwait(false);
        return true;
    }

    /// <summary>A gate's round trip. A request that is late stays queued, so order is kept.</summary>
    public JsonObject Request(string method, JsonObject parameters)
    {
        var endedCall = method is "CompleteCall" or "FailCall" ? (string?)parameters["callId"] : null;
        var answer = RequestAsync(method, parameters, endedCall);

        // A plugin that polls a stuck host would otherwise cost the game a second in every frame.
        var stuck = framework.IsInFrameworkUpdateThread && !overdue.IsCompleted;
        if (Task.WaitAny([answer], stuck ? TimeSpan.Zero : RequestTimeout) < 0)
        {
            overdue = answer;
            throw new Refusal("xivmcp has not answered within a second. The request may still take effect.");
        }

        return answer.GetAwaiter().GetResult();
    }

    public void Dispose()
    {
        connection.Dispose();
        foreach (var callId in calls.Keys)
        {
            _ = Cancel(callId);
        }
    }

    private async Task<JsonObject> RequestAsync(string method, JsonObject parameters, string? endedCall)
    {
        var answer = connection.RequestAsync(method, parameters);

        // Whatever follows a refused Hello fails too, but only the greeting's error says why.
        await greeting.ConfigureAwait(false);
        var result = await answer.ConfigureAwait(false);
        if (endedCall is not null)
        {
            calls.TryRemove(endedCall, out _);
        }

        return result;
    }

    private async Task<JsonObject> HandleAsync(string method, JsonObject parameters)
    {
        switch (method)
        {
            case "Invoke":
                var (callId, tool) = (parameters.Need<string>("callId"), parameters.Need<string>("tool"));
                var args = parameters["args"]?.ToJsonString() ?? "{}";
                calls[callId] = false;
                return await frames.Run(() => Invoke(callId, tool, args));
            case "Cancel":
                await Cancel(parameters.Need<string>("callId"));
                return [];
            default:
                throw new Refusal($"A Dalamud plugin has no gate for {method}.", Refusal.MethodNotFound);
        }
    }

    private JsonObject Invoke(string callId, string tool, string args)
    {
        if (!calls.TryUpdate(callId, true, false))
        {
            return new() { ["error"] = "The call was cancelled before the game's next frame, and did not run." };
        }

        var answer = Ask(callId, tool, args);
        if (answer["pending"]?.GetValueKind() != JsonValueKind.True)
        {
            calls.TryRemove(callId, out _);
        }

        return answer;
    }

    private JsonObject Ask(string callId, string tool, string args)
    {
        var gate = $"{Plugin.InternalName}.XivMcp.Invoke";
        try
        {
            var invoke = dalamud.GetIpcSubscriber<string, string, string, string>(gate);
            return GateServer.ParseObject(invoke.InvokeFunc(callId, tool, args));
        }
        catch (Exception error)
        {
            var problem = error switch
            {
                IpcNotReadyError => $"The plugin does not provide {gate}. Its author must add it.",
                TargetInvocationException { InnerException: { } thrown } => $"{gate} threw: {thrown.Message}",
                _ => $"{gate} gave no usable answer. {error.Message}",
            };
            return new() { ["error"] = problem };
        }
    }

    private Task Cancel(string callId)
    {
        if (!calls.TryRemove(callId, out var invoked) || !invoked)
        {
            return Task.CompletedTask;
        }

        return frames.Run(() =>
        {
            var cancel = dalamud.GetIpcSubscriber<string, object>($"{Plugin.InternalName}.XivMcp.Cancel");
            if (cancel.HasAction)
            {
                cancel.InvokeAction(callId);
            }
        });
    }
}
