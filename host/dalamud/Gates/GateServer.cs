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

        // XIV MCP's client takes an answer here to mean that the other gates work, and throws when they refuse.
        var version = Keep(dalamud.GetIpcProvider<int>(Prefix + "ApiVersion"));
        links.Linked += () => version.RegisterFunc(() => ApiVersion);
        links.Unlinking += version.UnregisterFunc;

        Keep(dalamud.GetIpcProvider<bool>(Prefix + "IsReady")).RegisterFunc(() => links.IsReady);
        Serve("ListCapabilities");

        ServeOwned("UnregisterAll");
        ServeOwned("GetStatus");
        ServeOwned("ListJobs");
        ServeOwned("RegisterTool", ParseObject);
        ServeOwned("DeclareDependencies", ParseObject);
        ServeOwned("StartJob", ParseObject);
        ServeOwned("UnregisterTool", name => new() { ["name"] = name });
        ServeOwned("CheckPermission", capability => new() { ["capability"] = capability });

        Serve("RequestApproval", (caller, callId, json) => links.Existing(caller).Approvals.Request(callId, ParseObject(json)));
        Serve("GetApproval", (caller, id) => links.Existing(caller).Approvals.Get(id ?? ""));
        Serve("ReportProgress", (caller, callId, text) => links.Existing(caller).ReportProgress(callId, text));
        ServeEnd("CompleteCall", json => new() { ["result"] = ParseOrNull(json) });
        ServeEnd("FailCall", message => new() { ["message"] = message });

        foreach (var method in (string[])["GetJob", "PauseJob", "ResumeJob", "CancelJob"])
        {
            Serve(method, (caller, id) => links.Request(caller, method, new() { ["id"] = id }));
        }
    }

    public void Dispose() => gates.ForEach(gate => gate.UnregisterFunc());

    /// <summary>Reads JSON that a plugin wrote, where no text at all means null.</summary>
    public static JsonNode? ParseOrNull(string? json) => string.IsNullOrWhiteSpace(json) ? null : Parse(json);

    public static JsonObject AsObject(JsonNode? json) =>
        json as JsonObject ?? throw new Refusal("The JSON is not an object. See docs/in-game.md.");

    private static JsonObject ParseObject(string? json) => AsObject(Parse(json));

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

    private void Serve(string method)
    {
        var gate = Keep(dalamud.GetIpcProvider<string>(Prefix + method));
        gate.RegisterFunc(() => Answer(gate, caller => links.Request(caller, method, [])));
    }

    private void ServeOwned(string method) =>
        Serve(method, (caller, owner) => links.Request(AsOwner(caller, owner), method, []));

    private void ServeOwned(string method, Func<string?, JsonObject> parameters) =>
        Serve(method, (caller, owner, text) => links.Request(AsOwner(caller, owner), method, parameters(text)));

    private void ServeEnd(string method, Func<string?, JsonObject> outcome) =>
        Serve(method, (caller, callId, text) => links.Existing(caller).EndCall(method, callId, () => outcome(text)));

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
