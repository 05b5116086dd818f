using System.Numerics;
using System.Runtime.InteropServices;
using Dalamud.Game.ClientState.GamePad;
using Dalamud.Plugin.Services;
using Dalamud.Utility;
using FFXIVClientStructs.FFXIV.Client.UI;

namespace StandIn;

/// <summary>The player's keyboard and gamepad. For the framework thread only.</summary>
public sealed unsafe class Controls : IGamepadState
{
    /// <summary>What a plugin gets when it asks for user32.dll, except on Windows.</summary>
    internal static nint User32 => NativeLibrary.Load(Setting.Need("XIVMCP_USER32"));

    internal Controls()
    {
        GameInFront = true;
        TextBoxOpen = false;
    }

    public bool GameInFront { set => Util.InFront = value; }
    public bool TextBoxOpen { set => RaptureAtkModule.Instance()->TextInputActive = value; }
    public GamepadButtons Held { get; set; }
    public Vector2 LeftStick { get; set; }
    public Vector2 RightStick { get; set; }

    public float Raw(GamepadButtons button) => (Held & button) > 0 ? 1 : 0;

    public void PressKey() => ((delegate* unmanaged<void>)NativeLibrary.GetExport(User32, "NoteInput"))();
}
