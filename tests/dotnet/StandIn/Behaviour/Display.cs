using System.Numerics;
using System.Runtime.InteropServices;
using Dalamud.Bindings.ImGui;
using Dalamud.Utility;

namespace StandIn;

/// <summary>A text that was drawn, where, and in which window.</summary>
public sealed record Sighting(string Text, string Window, Vector2 Centre, bool InView, bool Enabled, bool Overflows);

/// <summary>The screen, mouse and keyboard of real Dear ImGui. For the framework thread only.</summary>
public sealed class Display
{
    public static readonly Vector2 Size = new(1360, 800);

    private static List<Sighting> drawn = [];
    private static Sighting? wanted;

    public int Frame { get; private set; }
    public Vector2 Pointer { get; set; } = new(-1);
    public bool Pressed { get; set; }
    public bool EnterDown { get; set; }
    public string Typed { get; set; } = "";

    /// <summary>Frames go on and take no time, so that two clicks are quick on any machine.</summary>
    public bool TimeStands { get; set; }

    /// <summary>The texts of the last whole frame. Any thread may read it.</summary>
    public IReadOnlyList<Sighting> Seen { get; private set; } = [];

    public int TaskbarFlashes => Util.Flashes;
    public string FocusedWindow => Marshal.PtrToStringUTF8(Cimgui.harness_focused_window())!;
    public string? Clipboard => Marshal.PtrToStringUTF8(Cimgui.igGetClipboardText());

    internal static string Drawing { get; set; } = "";

    public void ScrollTo(Sighting text) => wanted = text;

    public void Resize(string window, Vector2 size) => Cimgui.igSetWindowSize_Str(window, size, ImGuiCond.Always);

    /// <summary>The last frame over a grey-blue game, as rows of RGB.</summary>
    public byte[] Render()
    {
        var rgb = new byte[3 * (int)(Size.X * Size.Y)];
        for (var at = 0; at < rgb.Length; at++)
        {
            rgb[at] = (byte)(58 + (at % 3 * 14));
        }

        Cimgui.harness_render(rgb);
        return rgb;
    }

    internal static void Saw(string text, Vector2 min, Vector2 max)
    {
        var centre = (min + max) / 2;
        var overflows = max.X > ImGui.GetWindowPos().X + Cimgui.igGetWindowWidth() + 1;
        drawn.Add(new(text, Drawing, centre, Cimgui.igIsRectVisible_Vec2(centre, centre), !ImGui.IsDisabled, overflows));
        if (drawn[^1] == wanted)
        {
            wanted = null;
            Cimgui.igSetScrollHereY(0.5f);
        }
    }

    internal IDisposable Open()
    {
        Util.Flashes = 0;
        var fonts = Setting.Need("XIVMCP_FONTS");
        Cimgui.harness_open($"{fonts}/NotoSans-Regular.ttf", $"{fonts}/NotoSansMath-Regular.ttf", 19, Size);
        return new Context();
    }

    internal void BeginFrame()
    {
        Cimgui.ImGuiIO_AddKeyEvent(Cimgui.igGetIO(), ImGuiKey.Enter, EnterDown);
        Cimgui.harness_begin_frame(TimeStands ? 1e-6f : 1 / 60f, Pointer, Pressed, Typed);
        (Typed, drawn) = ("", []);
    }

    internal void EndFrame()
    {
        Cimgui.igRender();
        (Seen, Frame) = (drawn, Frame + 1);
    }

    private sealed class Context : IDisposable
    {
        public void Dispose() => Cimgui.harness_close();
    }
}
