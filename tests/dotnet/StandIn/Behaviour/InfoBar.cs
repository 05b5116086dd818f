using System.Collections.Concurrent;
using Dalamud.Game.Gui.Dtr;
using Dalamud.Game.Text.SeStringHandling;
using Dalamud.Plugin.Services;

namespace StandIn;

/// <summary>The server info bar.</summary>
public sealed class InfoBar : IDtrBar
{
    public ConcurrentDictionary<string, IDtrBarEntry> Entries { get; } = new();

    public IDtrBarEntry Get(string title, SeString? text = null) => Entries.GetOrAdd(title, new Entry(this, title) { Text = text });

    private sealed class Entry(InfoBar bar, string title) : IDtrBarEntry
    {
        public SeString? Text { get; set; }
        public SeString? Tooltip { get; set; }
        public Action<DtrInteractionEvent>? OnClick { get; set; }

        public void Remove() => bar.Entries.TryRemove(title, out _);
    }
}
