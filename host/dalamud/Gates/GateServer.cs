using System;
using System.Collections.Generic;
using System.Text.Json;
using System.Text.Json.Nodes;
using Dalamud.Plugin;
using Dalamud.Plugin.Ipc;

namespace XivMcp.Gates;

/// <summary>The <c>XivMcp.*</c> gates. Each finds out who calls, and passes the call on as that plugin.</summary>
internal sealed class GateServer : IDisposable
{
    public const string Prefix = "XivMcp.";
    private const int ApiVersion = 2;

    private readonly IDalamudPluginInterface dalamud;
    private readonly PluginLinks links;
    private readonly List<ICallGateProvider> gates = [];

    public GateServer(IDalamudPluginInterface dalamud, PluginLinks links)
    {
        (this.dalamud, this.links) = (dalamud, links);

        Constant("ApiVersion", () => ApiVersion);
        Constant("IsReady", () => links.IsReady);
        Serve("ListCapabilities");

        ServeOwned("UnregisterAll");
        ServeOwned("GetStatus");
        ServeOwned("ListJobs");
        ServeOwned("RegisterTool", ParseObject);
        ServeOwned("DeclareDependencies", ParseObject);
        ServeOwned("StartJob", ParseObject);
        ServeOwned("UnregisterTool", name => new() { ["name"] = name });
        ServeOwned("CheckPermission", capability => new() { ["capability"] = capability });

        ServeInCall("RequestApproval", ParseObject);
        ServeInCall("CompleteCall", json => new() { ["result"] = string.IsNullOrEmpty(json) ? null : Parse(json) });
        ServeInCall("FailCall", message => new() { ["message"] = message });
        ServeInCall("ReportProgress", text => new() { ["text"] = text });

        Serve("GetApproval", (caller, id) => links.Existing(caller).Request("GetApproval", new() { ["approvalId"] = id }));
        foreach (var method in (string[])["GetJob", "PauseJob", "ResumeJob", "CancelJob"])
        {
            Serve(method, (caller, id) => links.Open(caller).Request(method, new() { ["id"] = id }));
        }
    }

    public void Dispose() => gates.ForEach(gate => gate.UnregisterFunc());

    /// <summary>Reads JSON that a plugin wrote.</summary>
    public static JsonObject ParseObject(string? json) =>
        Parse(json) as JsonObject ?? throw new Refusal("The JSON is not an object. See docs/in-game.md.");

    private static JsonNode? Parse(string? json)
    {
        try
        {
            return JsonNode.Parse(json ?? "", null, new() { AllowDuplicateProperties = false });
        }
        catch (Exception error) when (error is JsonException or ArgumentException)
        {
            throw new Refusal($"That is not valid JSON: {error.Message}");
        }
    }

    private void Constant<T>(string name, Func<T> value) =>
        Keep(dalamud.GetIpcProvider<T>(Prefix + name)).RegisterFunc(value);

    private void Serve(string method)
    {
        var gate = Keep(dalamud.GetIpcProvider<string>(Prefix + method));
        gate.RegisterFunc(() => Answer(gate, caller => links.Open(caller).Request(method, [])));
    }

    private void ServeOwned(string method) =>
        Serve(method, (caller, owner) => links.Open(AsOwner(caller, owner)).Request(method, []));

    private void ServeOwned(string method, Func<string?, JsonObject> parameters) =>
        Serve(method, (caller, owner, text) => links.Open(AsOwner(caller, owner)).Request(method, parameters(text)));

    private void ServeInCall(string method, Func<string?, JsonObject> parameters) =>
        Serve(method, (caller, callId, text) =>
        {
            var fields = parameters(text);
            fields["callId"] = callId;
            return links.Existing(caller).Request(method, fields);
        });

    private void Serve(string method, Func<IExposedPlugin, string?, JsonObject> call)
    {
        var gate = Keep(dalamud.GetIpcProvider<string?, string>(Prefix + method));
        gate.RegisterFunc(first => Answer(gate, caller => call(caller, first)));
    }

    private void Serve(string method, Func<IExposedPlugin, string?, string?, JsonObject> call)
    {
        var gate = Keep(dalamud.GetIpcProvider<string?, string?, string>(Prefix + method));
        gate.RegisterFunc((first, second) => Answer(gate, caller => call(caller, first, second)));
    }

    private T Keep<T>(T gate) where T : ICallGateProvider
    {
        gates.Add(gate);
        return gate;
    }

    private static IExposedPlugin AsOwner(IExposedPlugin caller, string? owner) =>
        string.Equals(caller.InternalName, owner, StringComparison.OrdinalIgnoreCase)
            ? caller
            : throw new Refusal(
                $"{caller.InternalName} cannot act as \"{owner}\". Pass your own InternalName as the owner.");

    private static string Answer(ICallGateProvider gate, Func<IExposedPlugin, JsonObject> call)
    {
        try
        {
            // Dalamud keeps the caller for this gate and this thread, so it is read before anything else.
            var caller = gate.GetContext()?.SourcePlugin ?? throw new Refusal(
                "Dalamud cannot tell which plugin is calling. Get the gate from your own plugin interface.");
            var result = call(caller);
            result.Insert(0, "ok", true);
            return result.ToJsonString();
        }
        catch (Exception error)
        {
            return new JsonObject { ["ok"] = false, ["error"] = error.Message }.ToJsonString();
        }
    }
}
