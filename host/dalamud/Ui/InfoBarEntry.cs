using System;
using Dalamud.Game.Gui.Dtr;
using Dalamud.Plugin.Services;

namespace XivMcp.Ui;

/// <summary>The entry in the server info bar. The game draws it, so it costs nothing until it changes.</summary>
internal sealed class InfoBarEntry : IDisposable
{
    private const string NotConnected = "xivmcp: not connected";

    private readonly IDtrBarEntry entry;
    private InfoBar? shown;

    /// <param name="bar">Dalamud's bar.</param>
    /// <param name="clicked">Given the host's event, or null while there is no host.</param>
    public InfoBarEntry(IDtrBar bar, Action<string?> clicked)
    {
        entry = bar.Get("xivmcp", NotConnected);
        entry.OnClick = _ => clicked(shown?.Click);
    }

    public void Show(InfoBar? next)
    {
        // Setting the text makes Dalamud lay the bar out again.
        if (next?.Text != shown?.Text)
        {
            entry.Text = next?.Text ?? NotConnected;
        }

        if (next?.Tooltip != shown?.Tooltip)
        {
            entry.Tooltip = next?.Tooltip ?? "Click to see why.";
        }

        shown = next;
    }

    public void Dispose() => entry.Remove();
}
