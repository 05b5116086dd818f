using System;
using System.Threading.Tasks;
using Dalamud.Game.Command;
using Dalamud.Plugin;
using Dalamud.Plugin.Services;
using XivMcp;

namespace HelloMcp;

/// <summary>A quick tool, a long-running one, and a job. None of them costs the character anything.</summary>
public sealed class Plugin : IDalamudPlugin
{
    private const string Command = "/hellomcp";

    private readonly XivMcpClient mcp;
    private readonly IFramework framework;
    private readonly IChatGui chat;
    private readonly ICommandManager commands;

    public Plugin(
        IDalamudPluginInterface dalamud,
        IFramework framework,
        IPlayerState player,
        IChatGui chat,
        ICommandManager commands,
        IPluginLog log)
    {
        (this.framework, this.chat, this.commands) = (framework, chat, commands);

        mcp = new XivMcpClient(dalamud);
        mcp.RegistrationFailed += (tool, why) => log.Error("xivmcp refused {Tool}: {Why}", tool, why);
        mcp.AddTool(
            new("hello_character", "Gives the character's name and level. Requires being logged in.") { ReadOnly = true },
            args => player.IsLoaded
                ? new { Name = player.CharacterName, player.Level }
                : throw new McpToolException("Nobody is logged in. Ask the player to log in."));

        mcp.AddLongRunningTool(
            new("hello_remind", "Waits, and then shows a reminder in the player's own chat log. Nobody else sees it.")
            {
                Capabilities = [McpCapabilities.GameUi],
                InputSchema = """
                    {
                      "type": "object",
                      "properties": {
                        "text": { "type": "string", "maxLength": 200 },
                        "seconds": { "type": "integer", "minimum": 0, "maximum": 3600 }
                      },
                      "required": ["text", "seconds"]
                    }
                    """,
            },
            RemindAsync);

        mcp.UsesTools(McpDependency.BuiltIn("get_game_status"));
        commands.AddHandler(Command, new CommandInfo((_, _) => StartJob()) { HelpMessage = "Starts the example job." });
    }

    public void Dispose()
    {
        commands.RemoveHandler(Command);
        mcp.Dispose();
    }

    private async Task<object?> RemindAsync(McpCall call)
    {
        var (text, seconds) = ((string)call.Args["text"]!, (int)call.Args["seconds"]!);
        call.Progress($"Waiting {seconds} seconds");
        await Task.Delay(TimeSpan.FromSeconds(seconds), call.Cancellation);

        if (!await call.RequestApprovalAsync(McpCapabilities.GameUi, $"Show \"{text}\" in your chat log"))
        {
            throw new McpToolException("The reminder was declined, so it was not sent.");
        }

        await framework.RunOnFrameworkThread(() => chat.Print(text, "Hello MCP"));
        return new { ShownText = text };
    }

    private void StartJob()
    {
        try
        {
            var job = mcp.StartJob(
                "Say hello",
                new McpJobStep("get_game_status"),
                new McpJobStep("hello_character", Id: "me"),
                new McpJobStep("hello_remind", new { Text = "Hello, {{me.name}}!", Seconds = 1 }));
            chat.Print($"Started \"{job.Name}\". Follow it in /xivmcp.", "Hello MCP");
        }
        catch (McpToolException refusal)
        {
            chat.Print(refusal.Message, "Hello MCP");
        }
    }
}
