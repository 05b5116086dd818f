using System.Linq;
using System.Text.Json.Nodes;
using Dalamud.Interface;
using Dalamud.Plugin;

namespace XivMcp.Game;

/// <summary>Dalamud's list of plugins, and the windows in which the player changes it.</summary>
internal sealed class Installer(IDalamudPluginInterface dalamud)
{
    public JsonObject List() => new()
    {
        // A plugin can be installed twice, from a repository and for development.
        ["installed"] = dalamud.InstalledPlugins
            .OrderByDescending(plugin => plugin.IsLoaded)
            .DistinctBy(plugin => plugin.InternalName)
            .Select(plugin => new JsonObject
            {
                ["plugin"] = plugin.InternalName,
                ["name"] = plugin.Name,
                ["version"] = plugin.Version.ToString(),
                ["loaded"] = plugin.IsLoaded,
            })
            .ToJson(),
    };

    public void Open(string name, string task)
    {
        var page = task switch
        {
            "enable" => PluginInstallerOpenKind.InstalledPlugins,
            "update" => PluginInstallerOpenKind.UpdateablePlugins,
            _ => PluginInstallerOpenKind.AllPlugins,
        };
        Expect(dalamud.OpenPluginInstallerTo(page, name));
    }

    public void OpenSettings() => Expect(dalamud.OpenDalamudSettingsTo(SettingsOpenKind.Experimental));

    private static void Expect(bool opened)
    {
        if (!opened)
        {
            throw new Refusal("Dalamud is still starting. Try again in a moment.");
        }
    }
}
