// The client for xivmcp's Dalamud gates, API version 2. Copy this one file into your plugin.
// MIT licence. The guide is docs/in-game.md in the xivmcp repository.
#nullable enable

using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Threading;
using System.Threading.Tasks;
using Dalamud.Plugin;
using Dalamud.Plugin.Ipc;
using Dalamud.Plugin.Ipc.Exceptions;

namespace XivMcp;

/// <summary>
/// Offers your plugin's tools to the player's assistant. Make one in your constructor, add your
/// tools, and dispose it with your plugin. It registers them whenever xivmcp starts, so load order
/// does not matter. Any thread may use it.
/// </summary>
public sealed class XivMcpClient : IDisposable
{
    private const int ApiVersion = 2;

    private readonly Gates gates;
    private readonly ICallGateProvider<string, string, string, string> invoke;
    private readonly ICallGateProvider<string, object> cancel;
    private readonly ICallGateSubscriber<object> ready;
    private readonly ICallGateSubscriber<object> disposing;
    private readonly ConcurrentDictionary<string, Tool> tools = new();
    private readonly ConcurrentDictionary<string, CancellationTokenSource> running = new();

    // Keeps a Ready from registering a tool that is being removed.
    private readonly Lock registering = new();
    private McpDependency[]? dependencies;

    public XivMcpClient(IDalamudPluginInterface pluginInterface)
    {
        gates = new(pluginInterface);
        invoke = pluginInterface.GetIpcProvider<string, string, string, string>($"{gates.Owner}.XivMcp.Invoke");
        cancel = pluginInterface.GetIpcProvider<string, object>($"{gates.Owner}.XivMcp.Cancel");
        ready = pluginInterface.GetIpcSubscriber<object>("XivMcp.Ready");
        disposing = pluginInterface.GetIpcSubscriber<object>("XivMcp.Disposing");
        invoke.RegisterFunc(OnInvoke);
        cancel.RegisterAction(OnCancel);
        ready.Subscribe(OnReady);
        disposing.Subscribe(CancelAll);
    }

    /// <summary>
    /// Raised with a tool's name, or "UsesTools", and the reason when xivmcp refuses it.
    /// Subscribe before you add tools. It can come on any thread.
    /// </summary>
    public event Action<string, string>? RegistrationFailed;

    /// <summary>Whether xivmcp is loaded, speaks this API version and has its host running.</summary>
    public bool IsAvailable => gates.Read<int>("ApiVersion") == ApiVersion && gates.Read<bool>("IsReady");

    /// <summary>
    /// Adds a tool that answers at once. The handler runs on the framework thread, so it may read
    /// the game and must not wait. Its result is sent as JSON, in camelCase.
    /// </summary>
    public void AddTool(McpToolDefinition definition, Func<JsonObject, object?> handler) =>
        Add(new(definition, (_, args) => new() { ["result"] = ResultOf(handler(args)) }));

    /// <summary>
    /// Adds a tool that takes as long as it needs. The handler runs on the thread pool: reach the game
    /// through <c>IFramework</c>, and stop soon after <see cref="McpCall.Cancellation"/>.
    /// </summary>
    public void AddLongRunningTool(McpToolDefinition definition, Func<McpCall, Task<object?>> handler) =>
        Add(new(definition, (callId, args) => Start(callId, args, handler)));

    public void RemoveTool(string name)
    {
        lock (registering)
        {
            if (tools.TryRemove(name, out _))
            {
                gates.Call("UnregisterTool", gates.Owner, name);
            }
        }
    }

    /// <summary>Declares the tools that your jobs use, in place of the last list. The player sees what is missing.</summary>
    public void UsesTools(params McpDependency[] uses)
    {
        lock (registering)
        {
            dependencies = uses;
            Declare();
        }
    }

    /// <summary>Where your plugin stands with the player, or null while xivmcp is not available.</summary>
    public McpStatus? GetStatus() => gates.Call("GetStatus", gates.Owner).OrNull<McpStatus>();

    /// <summary>The player's setting for a capability. It is "deny" while xivmcp is not available.</summary>
    public McpPermission CheckPermission(string capability) =>
        gates.Call("CheckPermission", gates.Owner, capability).OrNull<McpPermission>() ?? new("deny", false, false, null);

    /// <summary>Starts a job. This and the other job methods throw <see cref="McpToolException"/> when refused.</summary>
    public McpJob StartJob(string name, params IEnumerable<McpJobStep> steps) => StartPlan(new(name, [.. steps]));

    /// <summary>Like <see cref="StartJob"/>, for a job with <see cref="McpJobPlan.Finally"/>.</summary>
    public McpJob StartPlan(McpJobPlan plan) => SendPlan(plan, dryRun: false).Get<McpJob>("job");

    /// <summary>Starts nothing, and says which steps would ask or be refused, and how often each can run.</summary>
    public McpDryRun DryRun(McpJobPlan plan) => SendPlan(plan, dryRun: true).Get<McpDryRun>("dryRun");

    public McpJob GetJob(string id) => gates.Call("GetJob", id).Get<McpJob>("job");

    public IReadOnlyList<McpJob> ListJobs() => gates.Call("ListJobs", gates.Owner).Get<McpJob[]>("jobs");

    public McpJob PauseJob(string id) => gates.Call("PauseJob", id).Get<McpJob>("job");

    public McpJob ResumeJob(string id) => gates.Call("ResumeJob", id).Get<McpJob>("job");

    public McpJob CancelJob(string id) => gates.Call("CancelJob", id).Get<McpJob>("job");

    /// <summary>Withdraws your tools and cancels their calls. It does not wait for the handlers to end.</summary>
    public void Dispose()
    {
        ready.Unsubscribe(OnReady);
        disposing.Unsubscribe(CancelAll);
        lock (registering)
        {
            tools.Clear();
            dependencies = null;
            gates.Call("UnregisterAll", gates.Owner);
        }

        invoke.UnregisterFunc();
        cancel.UnregisterAction();
        CancelAll();
    }

    private Answer SendPlan(McpJobPlan plan, bool dryRun)
    {
        // An older xivmcp ignores the keys that it does not know, and would run the steps regardless.
        var isPlain = !dryRun && plan.Finally is null && plan.Steps.All(step => step.IsPlain);
        if (!isPlain && gates.Call("GetStatus", gates.Owner).Get<bool?>("adaptiveJobs") != true)
        {
            throw new McpToolException("This xivmcp runs only plain lists of steps. The player can update it.");
        }

        var fields = Wire.Given(
            ("name", plan.Name),
            ("steps", McpJobStep.ToWire(plan.Steps)),
            ("finally", McpJobStep.ToWire(plan.Finally)),
            ("dry_run", dryRun ? true : null));
        return gates.Call("StartJob", gates.Owner, Wire.Text(fields));
    }

    private void Add(Tool tool)
    {
        lock (registering)
        {
            tools[tool.Definition.Name] = tool;
            Register(tool);
        }
    }

    private void OnReady()
    {
        lock (registering)
        {
            foreach (var tool in tools.Values.OrderBy(tool => tool.Definition.Name, StringComparer.Ordinal))
            {
                Register(tool);
            }

            Declare();
        }
    }

    private void Register(Tool tool) => Tell("RegisterTool", tool.Definition.Name, () =>
        tool.Definition.InputSchema is string text ? tool.Definition with { InputSchema = JsonNode.Parse(text) } : tool.Definition);

    private void Declare()
    {
        if (dependencies is not null)
        {
            Tell("DeclareDependencies", nameof(UsesTools), () => new { tools = dependencies });
        }
    }

    private void Tell(string gate, string subject, Func<object> parameters)
    {
        string? problem;
        try
        {
            var json = Wire.Text(parameters());
            problem = IsAvailable ? gates.Call(gate, gates.Owner, json).Error : null;
        }
        catch (Exception error) when (error is JsonException or NotSupportedException)
        {
            problem = $"Its schema is not JSON: {error.Message}";
        }

        try
        {
            if (problem is not null)
            {
                RegistrationFailed?.Invoke(subject, problem);
            }
        }
        catch (Exception)
        {
            // An exception that left OnReady would keep Ready from the plugins after this one.
        }
    }

    private string OnInvoke(string callId, string name, string args)
    {
        try
        {
            var tool = tools.GetValueOrDefault(name) ?? throw new McpToolException($"{name} is no longer offered.");
            return tool.Run(callId, JsonNode.Parse(args) as JsonObject ?? []).ToJsonString();
        }
        catch (Exception error)
        {
            return new JsonObject { ["error"] = Explain(error) }.ToJsonString();
        }
    }

    private JsonObject Start(string callId, JsonObject args, Func<McpCall, Task<object?>> handler)
    {
        var source = running[callId] = new();
        _ = Task.Run(async () =>
        {
            string? problem;
            try
            {
                var result = await handler(new McpCall(gates, callId, args, source.Token)).ConfigureAwait(false);

                // The handler may have resumed on the framework thread, which should not wait for the gate.
                await Task.CompletedTask.ConfigureAwait(ConfigureAwaitOptions.ForceYielding);
                problem = gates.Call("CompleteCall", callId, Wire.Text(result)).Error;
            }
            catch (Exception error)
            {
                problem = Explain(error);
            }

            running.TryRemove(callId, out _);
            if (problem is not null)
            {
                gates.Call("FailCall", callId, problem);
            }
        });
        return new() { ["pending"] = true };
    }

    // Asynchronously, so that the handler does not wind down on the framework thread.
    private void OnCancel(string callId) => _ = running.GetValueOrDefault(callId)?.CancelAsync();

    private void CancelAll()
    {
        foreach (var callId in running.Keys)
        {
            OnCancel(callId);
        }
    }

    private static JsonNode? ResultOf(object? result) => result is Task
        ? throw new McpToolException("This tool is asynchronous. Its author must add it with AddLongRunningTool.")
        : JsonSerializer.SerializeToNode(result, Wire.Options);

    private static string Explain(Exception error) => error switch
    {
        McpToolException => error.Message,
        OperationCanceledException => "The call was cancelled.",
        _ => $"The tool failed with {error.GetType().Name}: {error.Message}",
    };

    private sealed record Tool(McpToolDefinition Definition, Func<string, JsonObject, JsonObject> Run);

    internal static class Wire
    {
        public static readonly JsonSerializerOptions Options = new(JsonSerializerDefaults.Web)
        {
            IncludeFields = true,
            Converters = { new JsonStringEnumConverter(JsonNamingPolicy.CamelCase) },
        };

        public static string Text(object? value) => JsonSerializer.Serialize(value, Options);

        /// <summary>An object of the fields that are not null.</summary>
        public static Dictionary<string, object?> Given(params (string Key, object? Value)[] fields) =>
            fields.Where(field => field.Value is not null).ToDictionary();
    }

    /// <summary>A gate's answer: its fields, or why there are none.</summary>
    internal readonly record struct Answer(JsonNode? Fields, string? Error)
    {
        public T? OrNull<T>() where T : class => Fields.Deserialize<T>(Wire.Options);

        public T Get<T>(string field) => (Fields ?? throw new McpToolException(Error!))[field].Deserialize<T>(Wire.Options)!;
    }

    internal sealed class Gates(IDalamudPluginInterface dalamud)
    {
        public string Owner { get; } = dalamud.InternalName;

        public T? Read<T>(string name)
        {
            try
            {
                var gate = dalamud.GetIpcSubscriber<T>($"XivMcp.{name}");
                return gate.HasFunction ? gate.InvokeFunc() : default;
            }
            catch (IpcError)
            {
                return default;
            }
        }

        public Answer Call(string name, string first) =>
            Call(() => dalamud.GetIpcSubscriber<string, string>($"XivMcp.{name}").InvokeFunc(first));

        public Answer Call(string name, string first, string second) =>
            Call(() => dalamud.GetIpcSubscriber<string, string, string>($"XivMcp.{name}").InvokeFunc(first, second));

        private static Answer Call(Func<string> gate)
        {
            try
            {
                var fields = JsonNode.Parse(gate());
                return (bool?)fields?["ok"] == true ? new(fields, null) : new(null, (string?)fields?["error"] ?? "xivmcp refused.");
            }
            catch (IpcError)
            {
                return new(null, "xivmcp is not loaded. The player can install or enable it in Dalamud's installer.");
            }
        }
    }
}

/// <summary>A tool as the assistant and the player see it.</summary>
/// <param name="Name">3 to 64 of a-z, 0-9 and _. Begin it with your plugin's name: all tools share one namespace.</param>
/// <param name="Description">What it does and needs. The player sees a sentence that opens with "Requires" highlighted.</param>
public sealed record McpToolDefinition(string Name, string Description)
{
    /// <summary>The JSON Schema of its arguments, as text or as anything that serialises to one. Null for no arguments.</summary>
    public object? InputSchema { get; init; }

    /// <summary>It changes nothing, and so declares no capability.</summary>
    public bool ReadOnly { get; init; }

    /// <summary>A hint to the assistant that what it does cannot be undone.</summary>
    public bool Destructive { get; init; }

    /// <summary>All that it may do, from <see cref="McpCapabilities"/>. Doing anything else suspends your plugin.</summary>
    public IReadOnlyList<string> Capabilities { get; init; } = [];
}

/// <summary>One call of a long-running tool.</summary>
public sealed class McpCall
{
    private const int MaxMisses = 10;
    private static readonly TimeSpan PollPeriod = TimeSpan.FromMilliseconds(200);

    private readonly XivMcpClient.Gates gates;

    internal McpCall(XivMcpClient.Gates gates, string id, JsonObject args, CancellationToken cancellation) =>
        (this.gates, Id, Args, Cancellation) = (gates, id, args, cancellation);

    /// <summary>The call's id in the audit log.</summary>
    public string Id { get; }

    /// <summary>The arguments, already checked against your schema.</summary>
    public JsonObject Args { get; }

    /// <summary>Set when the call is cancelled, its job is paused, or xivmcp or your client stops.</summary>
    public CancellationToken Cancellation { get; }

    /// <summary>Tells the assistant, and the job's log, how far you are.</summary>
    public void Progress(string text) => gates.Call("ReportProgress", Id, text);

    /// <summary>Asks the player, with the real numbers, before you use a capability that the tool declared.</summary>
    /// <returns>Whether to go ahead.</returns>
    /// <exception cref="McpToolException">The question could not be asked.</exception>
    public Task<bool> RequestApprovalAsync(string capability, string summary) => AskAsync(new { capability, summary });

    /// <summary>
    /// Asks like <see cref="RequestApprovalAsync"/>, and states the cost, which is checked against the player's
    /// limits and spending approvals. Spending more in this call than was approved counts as undeclared.
    /// </summary>
    /// <returns>Whether to go ahead.</returns>
    /// <exception cref="McpToolException">The question could not be asked.</exception>
    public Task<bool> RequestCostApprovalAsync(string capability, string summary, McpCost cost) =>
        AskAsync(new { capability, summary, cost.Amount, cost.Currency, cost.Items });

    private async Task<bool> AskAsync(object question)
    {
        Cancellation.ThrowIfCancellationRequested();
        var asked = gates.Call("RequestApproval", Id, XivMcpClient.Wire.Text(question));
        var state = asked.Get<string>("state");
        for (var misses = 0; state == "pending";)
        {
            await Task.Delay(PollPeriod, Cancellation).ConfigureAwait(false);

            // A gate gives up after a second, which a busy PC can take now and then.
            var answer = gates.Call("GetApproval", asked.Get<string>("approvalId"));
            misses = answer.Error is null ? 0 : misses + 1;
            state = misses is > 0 and < MaxMisses ? state : answer.Get<string>("state");
        }

        Cancellation.ThrowIfCancellationRequested();
        return state == "approved";
    }
}

/// <summary>What a call is about to spend or give up.</summary>
public sealed record McpCost
{
    public ulong? Amount { get; init; }

    /// <summary>The id or the name of what <see cref="Amount"/> counts. Null for gil.</summary>
    public string? Currency { get; init; }

    /// <summary>The ids of the items that are sold, traded or destroyed.</summary>
    public IReadOnlyList<uint>? Items { get; init; }

    public static McpCost OfGil(ulong amount) => new() { Amount = amount };

    public static McpCost OfCurrency(string currency, ulong amount) => new() { Amount = amount, Currency = currency };

    public static McpCost OfItems(params IEnumerable<uint> ids) => new() { Items = [.. ids] };
}

/// <summary>A whole job, for <see cref="XivMcpClient.StartPlan"/> and <see cref="XivMcpClient.DryRun"/>.</summary>
public sealed record McpJobPlan(string Name, IReadOnlyList<McpJobStep> Steps)
{
    /// <summary>Run when the job completes or cancels itself, and never after the player stopped it.</summary>
    public IReadOnlyList<McpJobStep>? Finally { get; init; }
}

/// <summary>
/// A step of a job, or a group. A string in <paramref name="Args"/> can read an earlier result: "{{stepId.path}}".
/// Conditions and placeholders also read game, count('Iron Ore'), failed('stepId'), and in a loop index and item.
/// </summary>
public sealed record McpJobStep(string Tool, object? Args = null, string? Id = null, string? Note = null)
{
    /// <summary>A condition. When it is false the step is skipped, and a group's <see cref="Else"/> runs.</summary>
    public string? If { get; init; }

    public McpRepeat? Repeat { get; init; }

    public McpRetry? Retry { get; init; }

    /// <summary>The step is cancelled after this long, and fails.</summary>
    public TimeSpan? Timeout { get; init; }

    public McpOnError? OnError { get; init; }

    /// <summary>The steps of a <see cref="Group"/>.</summary>
    public IReadOnlyList<McpJobStep>? Steps { get; private init; }

    public IReadOnlyList<McpJobStep>? Else { get; init; }

    internal bool IsPlain => this == new McpJobStep(Tool, Args, Id, Note);

    /// <summary>Steps that share a condition, a loop, a time limit or what follows a failure.</summary>
    public static McpJobStep Group(params IEnumerable<McpJobStep> steps) => new("") { Steps = [.. steps] };

    internal static List<Dictionary<string, object?>>? ToWire(IEnumerable<McpJobStep>? steps) =>
        steps?.Select(step => XivMcpClient.Wire.Given(
            ("id", step.Id),
            ("tool", step.Steps is null ? step.Tool : null),
            ("args", step.Args),
            ("note", step.Note),
            ("if", step.If),
            ("repeat", step.Repeat?.ToWire()),
            ("retry", step.Retry is { } retry ? new { times = retry.Times, delay_seconds = retry.Delay.TotalSeconds } : null),
            ("timeout_seconds", step.Timeout?.TotalSeconds),
            ("on_error", step.OnError),
            ("steps", ToWire(step.Steps)),
            ("else", ToWire(step.Else)))).ToList();
}

/// <summary>How often a step runs.</summary>
public sealed record McpRepeat
{
    private readonly (string Key, object? Value) kind;

    private McpRepeat(string key, object value) => kind = (key, value);

    /// <summary>The step fails if it needs more rounds. Without <see cref="Times"/> the default is 100.</summary>
    public int? Max { get; init; }

    public static McpRepeat Times(int times) => new("times", times);

    /// <summary>Tests the condition before each round.</summary>
    public static McpRepeat While(string condition) => new("while", condition);

    /// <summary>Tests the condition after each round.</summary>
    public static McpRepeat Until(string condition) => new("until", condition);

    /// <summary>A round for each item of a list, or of the list that an expression gives.</summary>
    public static McpRepeat ForEach(System.Collections.IEnumerable listOrExpression) => new("for_each", listOrExpression);

    internal object ToWire() => XivMcpClient.Wire.Given(kind, ("max", Max));
}

/// <summary>Further attempts for a tool that fails. A refusal gets none.</summary>
public sealed record McpRetry(int Times, TimeSpan Delay = default);

/// <summary>What the job does when a tool fails or runs out of time. After a refusal it always waits.</summary>
public enum McpOnError
{
    Wait,
    Continue,
    Cancel,
}

/// <summary>What a job would do if it were started now. Refusal says why it would not start.</summary>
public sealed record McpDryRun(string? Refusal, IReadOnlyList<McpDryRunStep> Steps);

/// <summary>Would is run, ask or be_refused. MaxRuns counts every round and every retry.</summary>
public sealed record McpDryRunStep(string Id, string Tool, string Would, string? Reason, ulong MaxRuns);

/// <summary>A tool that your jobs use.</summary>
public sealed record McpDependency(string Tool, string? Plugin, string? Name, string? Repo, string? MinVersion)
{
    /// <summary>One of xivmcp's own tools.</summary>
    public static McpDependency BuiltIn(string tool) => new(tool, null, null, null, null);

    /// <summary>Another plugin's tool.</summary>
    /// <param name="tool">The tool's name.</param>
    /// <param name="plugin">That plugin's InternalName.</param>
    /// <param name="name">Its name in Dalamud's installer.</param>
    /// <param name="repo">Its repository's https:// URL, or "official".</param>
    /// <param name="minVersion">The first version that has the tool.</param>
    public static McpDependency FromPlugin(string tool, string plugin, string name, string repo, string minVersion) =>
        new(tool, plugin, name, repo, minVersion);
}

/// <summary>What a tool can declare.</summary>
public static class McpCapabilities
{
    public const string ReadGame = "read_game";
    public const string GameUi = "game_ui";
    public const string MoveCharacter = "move_character";
    public const string MoveItems = "move_items";
    public const string Network = "network";
    public const string Combat = "combat";
    public const string SpendGil = "spend_gil";
    public const string SpendCurrency = "spend_currency";
    public const string TradeItems = "trade_items";
    public const string ChatSend = "chat_send";
    public const string Login = "login";
    public const string EditSettings = "edit_settings";
    public const string DiscardItems = "discard_items";
}

/// <summary>A failure in words for a person. Throw it from a tool with the cause and the next step.</summary>
public sealed class McpToolException(string message) : Exception(message);

/// <summary>State is suspended, kept_disabled, undecided, awaiting_consent or enabled.</summary>
public sealed record McpStatus(
    string State,
    bool CanRun,
    string? SuspendReason,
    IReadOnlyList<McpToolStatus> Tools,
    IReadOnlyList<McpCapabilityStatus> Capabilities,
    IReadOnlyList<McpDependencyStatus> Dependencies)
{
    /// <summary>It waits for the player to answer "Was that you?". State stays enabled, and CanRun is false.</summary>
    public bool Held { get; init; }
}

/// <summary>Mode is allow, ask or deny. Own is set if the player has set this tool by itself.</summary>
public sealed record McpToolStatus(string Name, string Mode, string? Own);

public sealed record McpCapabilityStatus(string Id, string Mode);

/// <summary>State is "ok", or else Message says what the player must do.</summary>
public sealed record McpDependencyStatus(string Tool, string? Plugin, string State, string? Message);

public sealed record McpPermission(string Mode, bool Enabled, bool Suspended, string? State);

/// <summary>State is queued, running, paused, pending, completed, cancelled or failed. Lists leave out Steps and Log.</summary>
public sealed record McpJob(
    string Id,
    string Name,
    string State,
    string? Reason,
    string Progress,
    McpStepStatus? CurrentStep,
    IReadOnlyList<McpStepStatus>? Steps,
    IReadOnlyList<string>? Log)
{
    public IReadOnlyList<McpStepStatus>? Finally { get; init; }

    /// <summary>The step with this id, at any depth.</summary>
    public McpStepStatus? FindStep(string id) => Find([.. Steps ?? [], .. Finally ?? []], id);

    private static McpStepStatus? Find(McpStepStatus[] steps, string id) =>
        steps.Select(step => step.Id == id ? step : Find([.. step.Steps ?? [], .. step.Else ?? []], id)).FirstOrDefault(found => found is not null);
}

/// <summary>State is queued, running, done, failed, interrupted or skipped. In a loop it tells of the latest round. A group's Tool is empty.</summary>
public sealed record McpStepStatus(string Id, string Tool, string State, JsonNode? Result, string? Error)
{
    /// <summary>What its condition gave, once that is known. For a group it tells which branch was taken.</summary>
    public bool? IfWas { get; init; }

    public McpRound? Round { get; init; }

    public IReadOnlyList<McpStepStatus>? Steps { get; init; }

    public IReadOnlyList<McpStepStatus>? Else { get; init; }
}

/// <summary>Where a loop stands. The first round is 1, and Of is null while it is not known how many there are.</summary>
public sealed record McpRound(int Number, int? Of);
