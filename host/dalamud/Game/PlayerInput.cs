using System;
using System.Runtime.InteropServices;
using Dalamud.Game.ClientState.GamePad;
using Dalamud.Plugin.Services;
using Dalamud.Utility;

namespace XivMcp.Game;

/// <summary>Counts the seconds in which the player used keyboard, mouse or gamepad with the game in front.</summary>
/// <remarks>
/// Keyboard and mouse are read from Windows. The game's idle timers are reset by crafting plugins, and its
/// key state is set by the window messages that plugins send.
/// </remarks>
internal sealed partial class PlayerInput(IGamepadState pad)
{
    private const long CountMilliseconds = 1000;
    private const GamepadButtons AnyButton = (GamepadButtons)ushort.MaxValue;

    // A stick reads up to 99 in each direction, and a worn one never rests at 0.
    private const float StickDrift = 40;

    private uint lastSystemInput = LastSystemInput();
    private bool padUsed;
    private long nextCount;

    public long Count { get; private set; }

    /// <summary>When <see cref="Read"/> last found input, as <see cref="Environment.TickCount64"/>.</summary>
    public long LastSeen { get; private set; } = long.MinValue;

    /// <summary>For each frame: the gamepad keeps no record of a press.</summary>
    public void Tick() =>
        padUsed |= pad.Raw(AnyButton) > 0 || pad.LeftStick.Length() > StickDrift || pad.RightStick.Length() > StickDrift;

    /// <summary>Takes in the input since the last call. Not for each frame: under Wine it asks another process.</summary>
    public void Read()
    {
        Tick();
        var systemInput = LastSystemInput();
        var used = padUsed || systemInput != lastSystemInput;
        padUsed = false;
        lastSystemInput = systemInput;
        if (!used || !IsGameInFront())
        {
            return;
        }

        LastSeen = Environment.TickCount64;
        if (LastSeen >= nextCount)
        {
            nextCount = LastSeen + CountMilliseconds;
            Count++;
        }
    }

    private static bool IsGameInFront()
    {
        // Dalamud answers false if this thread has an error code, which may be left over from any call.
        Marshal.SetLastPInvokeError(0);
        return Util.ApplicationIsActivated();
    }

    private static unsafe uint LastSystemInput()
    {
        var info = new LastInputInfo { Size = (uint)sizeof(LastInputInfo) };
        return GetLastInputInfo(&info) == 0 ? 0 : info.Time;
    }

    [LibraryImport("user32.dll")]
    private static unsafe partial int GetLastInputInfo(LastInputInfo* info);

    [StructLayout(LayoutKind.Sequential)]
    private struct LastInputInfo
    {
        public uint Size;
        public uint Time;
    }
}
