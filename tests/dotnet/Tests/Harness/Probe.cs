using Dalamud.Plugin;
using XivMcp;

namespace Tests.Harness;

/// <summary>Plugins that a test writes on the spot.</summary>
internal static class Probe
{
    /// <summary>Loads a plugin that uses the client, enables it, and allows it everything that it declares.</summary>
    public static async Task<XivMcpClient> EnableAsync(this Session session, string name, int tools, Action<XivMcpClient> setUp, params string[] allowed)
    {
        XivMcpClient? client = null;
        await session.Game.Install(name, name).LoadAsync(dalamud =>
        {
            setUp(client = new(dalamud));
            return client;
        });
        await session.Api.EnableAsync(name, tools, allowed);
        return client!;
    }

    /// <summary>Loads a plugin that does nothing but lend its interface to the test.</summary>
    public static async Task<LocalPlugin> LoadBareAsync(this Session session, string name)
    {
        var plugin = session.Game.Install(name, name);
        await plugin.LoadAsync(_ => null);
        return plugin;
    }

    /// <summary>Does each deed in a frame of its own, in a call that declared none of it, and checks the flags.</summary>
    public static Task CheckAsync(this Session session, string[] flagged, params Action<Game>[] deeds) =>
        session.CheckAsync(Reading("doer_do"), flagged, deeds);

    /// <summary>The same in a call of this tool, of the plugin Doer.</summary>
    public static async Task CheckAsync(this Session session, McpToolDefinition tool, string[] flagged, params Action<Game>[] deeds)
    {
        await session.StartAsync();
        await session.EnableAsync("Doer", 1, mcp => mcp.AddLongRunningTool(tool, async _ =>
        {
            var (left, done) = (new Queue<Action<Game>>(deeds), new TaskCompletionSource());
            void Next(object _)
            {
                if (left.TryDequeue(out var deed))
                {
                    deed(session.Game);
                    return;
                }

                session.Game.Framework.Update -= Next;
                done.SetResult();
            }

            await session.Game.Do(() => session.Game.Framework.Update += Next);
            await done.Task;
            return null;
        }), [.. tool.Capabilities]);
        var effects = (await session.Assistant.CallAsync(tool.Name))["flagged"]?.AsArray() ?? [];
        Equal(string.Join("; ", flagged), string.Join("; ", effects.Select(effect => $"{effect!["detail"]}").Order()));
    }

    public static McpToolDefinition Reading(string name) => new(name, "Reads something.") { ReadOnly = true };

    public static McpToolDefinition Acting(string name, string capability = McpCapabilities.GameUi) =>
        new(name, "Does something.") { Capabilities = [capability] };

    /// <summary>Calls a gate as a plugin does that was written without the client.</summary>
    public static JsonNode Gate(this IDalamudPluginInterface plugin, string name, params string?[] arguments) => JsonNode.Parse(arguments switch
    {
        [] => plugin.GetIpcSubscriber<string>($"XivMcp.{name}").InvokeFunc(),
        [var only] => plugin.GetIpcSubscriber<string?, string>($"XivMcp.{name}").InvokeFunc(only),
        _ => plugin.GetIpcSubscriber<string?, string?, string>($"XivMcp.{name}").InvokeFunc(arguments[0], arguments[1]),
    })!;

    public static void Provide(this IDalamudPluginInterface plugin, Func<string, string, string, string> invoke) =>
        plugin.GetIpcProvider<string, string, string, string>($"{plugin.InternalName}.XivMcp.Invoke").RegisterFunc(invoke);

    public static void Refused(string why, JsonNode answer)
    {
        Like("""{"ok":false}""", answer);
        Contains(why, answer["error"]);
    }
}
