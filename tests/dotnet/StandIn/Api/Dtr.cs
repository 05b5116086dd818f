using Dalamud.Game.Gui.Dtr;
using Dalamud.Game.Text.SeStringHandling;

namespace Dalamud.Game.Gui.Dtr
{
    public interface IDtrBarEntry
    {
        SeString? Text { get; set; }
        SeString? Tooltip { get; set; }
        Action<DtrInteractionEvent>? OnClick { get; set; }

        void Remove();
    }

    public sealed class DtrInteractionEvent;
}

namespace Dalamud.Plugin.Services
{
    public interface IDtrBar
    {
        IDtrBarEntry Get(string title, SeString? text = null);
    }
}
