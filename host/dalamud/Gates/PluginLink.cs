using System;
using System.Collections.Concurrent;
using System.Reflection;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Dalamud.Plugin;
using Dalamud.Plugin.Ipc.Exceptions;
using Dalamud.Plugin.Services;
using XivMcp.Game;
using XivMcp.Host;

namespace XivMcp.Gates;

/// <summary>One plugin's vouched connection: its gate calls go out, and Invoke and Cancel come in.</summary>
internal sealed class PluginLink : IDisposable
{
    private const string StatesSent = "statesSent";

    private readonly IDalamudPluginInterface dalamud;
    private readonly FrameQueue frames;
    private readonly GameLink game;
    private readonly RpcConnection connection;
    private readonly Task<JsonObject> greeting;
    private readonly GateWait wait;

    // The calls that the host still waits for, each with whether the plugin has been invoked.
    private readonly ConcurrentDictionary<string, bool> calls = new();

    public PluginLink(
        IExposedPlugin plugin, HostAddress host, IDalamudPluginInterface dalamud, IFramework framework, FrameQueue frames, GameLink game)
    {
        (Plugin, this.dalamud, this.frames, this.game, wait) = (plugin, dalamud, frames, game, new(framework));
        Approvals = new(RequestAsync, wait);
        var hello = host.Hello("plugin");
        (hello["plugin"], hello["name"], hello["version"]) = (plugin.InternalName, plugin.Name, plugin.Version.ToString());
        hello["countsStates"] = true;
        connection = new RpcConnection(host, HandleAsync);
        greeting = connection.RequestAsync("Hello", hello);
    }

    public IExposedPlugin Plugin { get; }

    public Approvals Approvals { get; }

    public bool WasRefused => greeting.IsFaulted;

    // To an older host, a count in place of a result would be no answer at all.
    private bool HostCountsStates => greeting.IsCompletedSuccessfully && (bool?)greeting.Result["countsStates"] == true;

    /// <summary>Waits until the connection is of no more use, and tells whether the host had accepted it.</summary>
    public async Task<bool> ClosedAsync()
    {
        await ((Task)greeting).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.ForceYielding);
        if (WasRefused)
        {
            return false;
        }

        await connection.Closed.ConfigureAwait(false);
        return true;
    }

    /// <summary>A gate's round trip. A request that is late stays queued, so order is kept.</summary>
    public JsonObject Request(string method, JsonObject parameters) => wait.OrRefuse(RequestAsync(method, parameters));

    /// <summary>When the host is far behind, the line is dropped, so that the call's end still finds room.</summary>
    public JsonObject ReportProgress(string? callId, string? text) =>
        connection.IsBacklogged ? [] : Tell("ReportProgress", new() { ["callId"] = callId, ["text"] = text });

    /// <summary>Ends a pending call. If the end cannot be sent, the call fails with the reason.</summary>
    public JsonObject EndCall(string method, string? callId, Func<JsonObject> outcome)
    {
        if (callId is not null && Forget(callId))
        {
            frames.Sharing.CallEnded();
        }

        try
        {
            var fields = outcome();
            fields["callId"] = callId;
            return Tell(method, fields);
        }
        catch (Refusal error)
        {
            connection.Notify("FailCall", new() { ["callId"] = callId, ["message"] = $"Its {method} was refused. {error.Message}" });
            throw;
        }
    }

    public void Dispose()
    {
        connection.Dispose();
        foreach (var callId in calls.Keys)
        {
            _ = Cancel(callId);
        }
    }

    private JsonObject Tell(string method, JsonObject parameters) => wait.Briefly(RequestAsync(method, parameters)) ?? [];

    private async Task<JsonObject> RequestAsync(string method, JsonObject parameters)
    {
        var answer = connection.RequestAsync(method, parameters);

        // Whatever follows a refused Hello fails too, but only the greeting's error says why.
        await greeting.ConfigureAwait(false);
        return await answer.ConfigureAwait(false);
    }

    /// <summary>Tells whether the plugin had been invoked for that call, and the host still waited for it.</summary>
    private bool Forget(string callId)
    {
        Approvals.Forget(callId);
        return calls.TryRemove(callId, out var invoked) && invoked;
    }

    private async Task<JsonObject> HandleAsync(string method, JsonObject parameters)
    {
        switch (method)
        {
            case "Invoke":
                var (callId, tool) = (parameters.Need<string>("callId"), parameters.Need<string>("tool"));
                var args = parameters["args"]?.ToJsonString() ?? "{}";
                var ifStatesSent = (long?)parameters["ifStatesSent"];
                calls[callId] = false;
                return await frames.Run(() => Invoke(callId, tool, args, ifStatesSent));
            case "Cancel":
                await Cancel(parameters.Need<string>("callId"));
                return [];
            default:
                throw new Refusal($"A Dalamud plugin has no gate for {method}.", Refusal.MethodNotFound);
        }
    }

    private JsonObject Invoke(string callId, string tool, string args, long? ifStatesSent)
    {
        if (ifStatesSent is not null && game.CallSync?.StatesSentIfUnchanged() != ifStatesSent)
        {
            Forget(callId);
            frames.Sharing.Declined();
            throw new Refusal("The game has changed. Sync, and invoke again.", Refusal.Stale);
        }

        if (!calls.TryUpdate(callId, true, false))
        {
            return new() { ["error"] = "The call was cancelled before the game's next frame, and did not run." };
        }

        if (ifStatesSent is not null)
        {
            game.CallSync?.RunsOnCondition(callId);
        }

        var answer = Ask(callId, tool, args);
        var pending = answer["pending"]?.GetValueKind() == JsonValueKind.True;

        // The host takes this count in place of the closing Sync, so it must never be the plugin's own.
        answer.Remove(StatesSent);
        if (!pending)
        {
            Forget(callId);
            if (HostCountsStates && game.CallSync?.StatesSentIfUnchanged() is { } count)
            {
                answer[StatesSent] = count;
            }
        }

        frames.Sharing.Invoked(syncFollows: !pending && !answer.ContainsKey(StatesSent));
        return answer;
    }

    private JsonObject Ask(string callId, string tool, string args)
    {
        var gate = $"{Plugin.InternalName}.XivMcp.Invoke";
        try
        {
            var invoke = dalamud.GetIpcSubscriber<string, string, string, string>(gate);
            return GateServer.ParseOrNull(invoke.InvokeFunc(callId, tool, args)) is { } answer
                ? GateServer.AsObject(answer)
                : new() { ["result"] = null };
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
        if (!Forget(callId))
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
