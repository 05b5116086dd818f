// A plugin that uses all that release 0.1 of XivMcpClient.cs lets it. The test is that it compiles.
//
// Never edit this file: whatever stops it from compiling also breaks somebody's plugin. A release
// that adds to the API gets a file of its own.

using System;
using System.Collections.Generic;
using System.Text.Json.Nodes;
using System.Threading;
using System.Threading.Tasks;
using Dalamud.Plugin;
using XivMcp;

namespace Compat;

/// <summary>Arguments are given by name and by position, since a plugin may do either.</summary>
public static class Released01
{
    public static void Client(IDalamudPluginInterface dalamud, McpToolDefinition tool, McpDependency dependency)
    {
        var client = new XivMcpClient(pluginInterface: dalamud);
        Action<string, string> onFailure = (_, _) => { };
        client.RegistrationFailed += onFailure;
        client.RegistrationFailed -= onFailure;
        Of(client.IsAvailable).Is<bool>();

        Func<JsonObject, object?> quick = _ => null;
        Func<McpCall, Task<object?>> slow = _ => Task.FromResult<object?>(null);
        client.AddTool(definition: tool, handler: quick);
        client.AddTool(tool, args => new { count = args.Count });
        client.AddLongRunningTool(definition: tool, handler: slow);
        client.AddLongRunningTool(tool, async call => await call.RequestApprovalAsync("", ""));
        client.RemoveTool(name: "");
        client.UsesTools();
        client.UsesTools(dependency, dependency);
        client.UsesTools(uses: new[] { dependency });

        Of(client.GetStatus()).Is<McpStatus?>();
        Of(client.CheckPermission(capability: "")).Is<McpPermission>();
        client.Dispose();
        ((IDisposable)client).Dispose();
    }

    public static void Jobs(XivMcpClient client, McpJobStep step, IEnumerable<McpJobStep> steps)
    {
        Of(client.StartJob("", step, step)).Is<McpJob>();
        Of(client.StartJob("", [step])).Is<McpJob>();
        Of(client.StartJob(name: "", steps: steps)).Is<McpJob>();
        Of(client.GetJob(id: "")).Is<McpJob>();
        Of(client.ListJobs()).Is<IReadOnlyList<McpJob>>();
        Of(client.PauseJob(id: "")).Is<McpJob>();
        Of(client.ResumeJob(id: "")).Is<McpJob>();
        Of(client.CancelJob(id: "")).Is<McpJob>();
    }

    /// <summary>A new optional parameter would break these conversions.</summary>
    public static Delegate[] MethodGroups(XivMcpClient client, McpCall call) =>
    [
        new Action<McpToolDefinition, Func<JsonObject, object?>>(client.AddTool),
        new Action<McpToolDefinition, Func<McpCall, Task<object?>>>(client.AddLongRunningTool),
        new Action<string>(client.RemoveTool),
        new Action<McpDependency[]>(client.UsesTools),
        new Func<McpStatus?>(client.GetStatus),
        new Func<string, McpPermission>(client.CheckPermission),
        new Func<string, IEnumerable<McpJobStep>, McpJob>(client.StartJob),
        new Func<string, McpJob>(client.GetJob),
        new Func<IReadOnlyList<McpJob>>(client.ListJobs),
        new Func<string, McpJob>(client.PauseJob),
        new Func<string, McpJob>(client.ResumeJob),
        new Func<string, McpJob>(client.CancelJob),
        new Action<string>(call.Progress),
        new Func<string, string, Task<bool>>(call.RequestApprovalAsync),
        new Func<string, McpDependency>(McpDependency.BuiltIn),
        new Func<string, string, string, string, string, McpDependency>(McpDependency.FromPlugin),
    ];

    public static Exception Call(McpCall call)
    {
        Of((call.Id, call.Args, call.Cancellation)).Is<(string, JsonObject, CancellationToken)>();
        call.Progress(text: "");
        Of(call.RequestApprovalAsync(capability: "", summary: "")).Is<Task<bool>>();
        return new McpToolException(message: "");
    }

    public static void Definition()
    {
        var tool = new McpToolDefinition(Name: "", "") { InputSchema = null, ReadOnly = true, Destructive = true, Capabilities = [""] };
        tool.Deconstruct(Name: out var name, Description: out var description);
        Of((name, description)).Is<(string, string)>();
        Of((tool.InputSchema, tool.ReadOnly, tool.Destructive, tool.Capabilities)).Is<(object?, bool, bool, IReadOnlyList<string>)>();
        _ = new McpToolDefinition("", "") with { Name = "", Description = "" };
    }

    // A positional record's Deconstruct has exactly its parameters. So each call below fixes their
    // number, names, order and types, and with them the constructor and the properties.
    public static void Step()
    {
        var step = new McpJobStep("") with { Tool = "", Args = null, Id = null, Note = null };
        step.Deconstruct(Tool: out var tool, Args: out var args, Id: out var id, Note: out var note);
        Of((tool, args, id, note)).Is<(string, object?, string?, string?)>();
        (tool, args, id, note) = new McpJobStep(Tool: tool, Args: args, Id: id, note);
    }

    public static void Dependency()
    {
        Of(McpDependency.BuiltIn(tool: "")).Is<McpDependency>();
        _ = McpDependency.FromPlugin(tool: "", plugin: "", name: "", repo: "", "");
        var dependency = McpDependency.FromPlugin("", "", "", "", minVersion: "");
        dependency.Deconstruct(Tool: out var tool, Plugin: out var plugin, Name: out var name, Repo: out var repo, MinVersion: out var version);
        Of((tool, plugin, name, repo, version)).Is<(string, string?, string?, string?, string?)>();
        _ = new McpDependency(Tool: tool, Plugin: plugin, Name: name, Repo: repo, version) with { Tool = "" };
    }

    public static void Status(McpStatus status)
    {
        status.Deconstruct(
            State: out var state, CanRun: out var canRun, SuspendReason: out var reason,
            Tools: out var tools, Capabilities: out var capabilities, Dependencies: out var dependencies);
        Of((state, canRun, reason)).Is<(string, bool, string?)>();
        Of(tools).Is<IReadOnlyList<McpToolStatus>>();
        Of(capabilities).Is<IReadOnlyList<McpCapabilityStatus>>();
        Of(dependencies).Is<IReadOnlyList<McpDependencyStatus>>();
        _ = new McpStatus(State: state, CanRun: canRun, SuspendReason: reason, Tools: tools, Capabilities: capabilities, dependencies) with { State = "" };
    }

    public static void ToolStatus(McpToolStatus status)
    {
        status.Deconstruct(Name: out var name, Mode: out var mode, Own: out var own);
        Of((name, mode, own)).Is<(string, string, string?)>();
        _ = new McpToolStatus(Name: name, Mode: mode, own) with { Name = "" };
    }

    public static void CapabilityStatus(McpCapabilityStatus status)
    {
        status.Deconstruct(Id: out var id, Mode: out var mode);
        Of((id, mode)).Is<(string, string)>();
        _ = new McpCapabilityStatus(Id: id, mode) with { Id = "" };
    }

    public static void DependencyStatus(McpDependencyStatus status)
    {
        status.Deconstruct(Tool: out var tool, Plugin: out var plugin, State: out var state, Message: out var message);
        Of((tool, plugin, state, message)).Is<(string, string?, string, string?)>();
        _ = new McpDependencyStatus(Tool: tool, Plugin: plugin, State: state, message) with { Tool = "" };
    }

    public static void Permission(McpPermission permission)
    {
        permission.Deconstruct(Mode: out var mode, Enabled: out var enabled, Suspended: out var suspended, State: out var state);
        Of((mode, enabled, suspended, state)).Is<(string, bool, bool, string?)>();
        _ = new McpPermission(Mode: mode, Enabled: enabled, Suspended: suspended, state) with { Mode = "" };
    }

    public static void Job(McpJob job)
    {
        job.Deconstruct(
            Id: out var id, Name: out var name, State: out var state, Reason: out var reason, Progress: out var progress,
            CurrentStep: out var current, Steps: out var steps, Log: out var log);
        Of((id, name, state, reason, progress)).Is<(string, string, string, string?, string)>();
        Of((current, steps, log)).Is<(McpStepStatus?, IReadOnlyList<McpStepStatus>?, IReadOnlyList<string>?)>();
        _ = new McpJob(Id: id, Name: name, State: state, Reason: reason, Progress: progress, CurrentStep: current, Steps: steps, log) with { Id = "" };
    }

    public static void StepStatus(McpStepStatus step)
    {
        step.Deconstruct(Id: out var id, Tool: out var tool, State: out var state, Result: out var result, Error: out var error);
        Of((id, tool, state, result, error)).Is<(string, string, string, JsonNode?, string?)>();
        _ = new McpStepStatus(Id: id, Tool: tool, State: state, Result: result, error) with { Id = "" };
    }

    /// <summary>A pattern takes only constants.</summary>
    public static bool IsCapability(string id) => id
        is McpCapabilities.ReadGame or McpCapabilities.GameUi or McpCapabilities.MoveCharacter or McpCapabilities.MoveItems
        or McpCapabilities.Network or McpCapabilities.Combat or McpCapabilities.SpendGil or McpCapabilities.SpendCurrency
        or McpCapabilities.TradeItems or McpCapabilities.ChatSend or McpCapabilities.Login or McpCapabilities.EditSettings
        or McpCapabilities.DiscardItems;

    private static TypeOf<T> Of<T>(T value) => new(value);
}

internal sealed record TypeOf<T>(T Value);

internal static class ExactTypes
{
    /// <summary>Compiles only if the value's type is exactly <typeparamref name="T"/>, nullability included.</summary>
    public static T Is<T>(this TypeOf<T> type) => type.Value;
}
