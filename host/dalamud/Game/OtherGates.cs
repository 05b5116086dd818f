using System;
using System.Linq;
using System.Reflection;
using System.Text.Json.Nodes;
using Dalamud.Plugin;
using Dalamud.Plugin.Ipc.Exceptions;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

namespace XivMcp.Game;

/// <summary>
/// Calls other plugins' gates for the host's bridges, and knows none of them. Dalamud copies each
/// argument and result through Newtonsoft's JSON, so every type here can be object. For the
/// framework thread only.
/// </summary>
internal sealed class OtherGates(IDalamudPluginInterface dalamud)
{
    public JsonObject Call(JsonObject given)
    {
        var (name, action) = Read(given);
        object?[] args = [.. (given["args"] as JsonArray ?? []).Select(arg => arg is null ? null : new JRaw(arg.ToJsonString()))];
        try
        {
            return new() { ["result"] = JsonNode.Parse(JsonConvert.SerializeObject(Invoke(name, action, args))) };
        }
        catch (TargetInvocationException error)
        {
            throw new Refusal(error.InnerException?.Message ?? error.Message);
        }
        catch (IpcNotReadyError)
        {
            throw new Refusal($"No plugin provides it as {(action ? "an action" : "a function")}.");
        }
        catch (IpcError error)
        {
            throw new Refusal($"Its signature is not the one that was expected ({error.Message}).");
        }
    }

    public JsonObject FindMissing(JsonObject given)
    {
        var missing = (given["gates"] as JsonArray ?? []).Select(Read).Where(gate =>
            dalamud.GetIpcSubscriber<object>(gate.Name) is var found && !(gate.Action ? found.HasAction : found.HasFunction));
        return new() { ["missing"] = missing.Select(gate => (JsonNode)gate.Name).ToJson() };
    }

    // Calls from here carry xivmcp's name, so Other.XivMcp.Invoke would take one for a checked call.
    private static (string Name, bool Action) Read(JsonNode? gate)
    {
        var name = gate.Need<string>("gate");
        return name.Split('.').Contains("XivMcp", StringComparer.OrdinalIgnoreCase)
            ? throw new Refusal("That is one of xivmcp's own gates, which no bridge may call.")
            : (name, (bool?)gate!["action"] == true);
    }

    private object? Invoke(string name, bool action, object?[] a)
    {
        (Action Act, Func<object?> Ask) call = a.Length switch
        {
            0 when dalamud.GetIpcSubscriber<object?>(name) is var gate => (gate.InvokeAction, gate.InvokeFunc),
            1 when dalamud.GetIpcSubscriber<object?, object?>(name) is var gate =>
                (() => gate.InvokeAction(a[0]), () => gate.InvokeFunc(a[0])),
            2 when dalamud.GetIpcSubscriber<object?, object?, object?>(name) is var gate =>
                (() => gate.InvokeAction(a[0], a[1]), () => gate.InvokeFunc(a[0], a[1])),
            3 when dalamud.GetIpcSubscriber<object?, object?, object?, object?>(name) is var gate =>
                (() => gate.InvokeAction(a[0], a[1], a[2]), () => gate.InvokeFunc(a[0], a[1], a[2])),
            4 when dalamud.GetIpcSubscriber<object?, object?, object?, object?, object?>(name) is var gate =>
                (() => gate.InvokeAction(a[0], a[1], a[2], a[3]), () => gate.InvokeFunc(a[0], a[1], a[2], a[3])),
            5 when dalamud.GetIpcSubscriber<object?, object?, object?, object?, object?, object?>(name) is var gate =>
                (() => gate.InvokeAction(a[0], a[1], a[2], a[3], a[4]), () => gate.InvokeFunc(a[0], a[1], a[2], a[3], a[4])),
            6 when dalamud.GetIpcSubscriber<object?, object?, object?, object?, object?, object?, object?>(name) is var gate =>
                (() => gate.InvokeAction(a[0], a[1], a[2], a[3], a[4], a[5]), () => gate.InvokeFunc(a[0], a[1], a[2], a[3], a[4], a[5])),
            7 when dalamud.GetIpcSubscriber<object?, object?, object?, object?, object?, object?, object?, object?>(name) is var gate =>
                (() => gate.InvokeAction(a[0], a[1], a[2], a[3], a[4], a[5], a[6]), () => gate.InvokeFunc(a[0], a[1], a[2], a[3], a[4], a[5], a[6])),
            8 when dalamud.GetIpcSubscriber<object?, object?, object?, object?, object?, object?, object?, object?, object?>(name) is var gate =>
                (() => gate.InvokeAction(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]), () => gate.InvokeFunc(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7])),
            _ => throw new Refusal("A gate takes eight arguments at most."),
        };
        if (!action)
        {
            return call.Ask();
        }

        call.Act();
        return null;
    }
}
