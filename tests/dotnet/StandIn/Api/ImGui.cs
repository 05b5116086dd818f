using System.Numerics;
using System.Text;
using StandIn;
using static StandIn.Cimgui;

namespace Dalamud.Bindings.ImGui;

// The names are those of Dalamud's bindings, and the numbers those of the Dear ImGui that the tests build.

public enum ImGuiCol { Text = 0, WindowBg = 2, PopupBg = 4, Button = 21, ButtonHovered, ButtonActive }

public enum ImGuiCond { None = 0, Always = 1, FirstUseEver = 4 }

public enum ImGuiKey { Enter = 525, KeypadEnter = 615 }

public enum ImGuiStyleVar { WindowPadding = 2, FramePadding = 11, FrameRounding, ItemSpacing = 14, CellPadding = 17 }

public enum ImGuiTableBgTarget { RowBg0 = 1 }

[Flags]
public enum ImGuiTableFlags { None = 0, BordersInnerH = 1 << 7, PadOuterX = 1 << 21 }

[Flags]
public enum ImGuiTableColumnFlags { None = 0, WidthStretch = 1 << 3, WidthFixed = 1 << 4 }

[Flags]
public enum ImGuiWindowFlags
{
    None = 0,
    NoScrollbar = 1 << 3,
    NoScrollWithMouse = 1 << 4,
    NoCollapse = 1 << 5,
    NoDecoration = 1 | 2 | NoScrollbar | NoCollapse,
    AlwaysAutoResize = 1 << 6,
    NoFocusOnAppearing = 1 << 12,
    NoNav = 3 << 18,
    NoDocking = 1 << 21,
}

public readonly ref struct ImU8String(string? text)
{
    internal string Text => text ?? "";

    public static implicit operator ImU8String(string? text) => new(text);
}

public readonly record struct ImFontPtr(nint Handle);

public readonly record struct ImGuiWindowPtr(nint Handle);

public readonly record struct ImGuiViewportPtr(Vector2 Pos, Vector2 Size);

public readonly record struct ImDrawListPtr(nint Handle)
{
    public void AddRect(Vector2 pMin, Vector2 pMax, uint col, float rounding) => ImDrawList_AddRect(Handle, pMin, pMax, col, rounding, 0, 1);
    public void AddRectFilled(Vector2 pMin, Vector2 pMax, uint col, float rounding) => ImDrawList_AddRectFilled(Handle, pMin, pMax, col, rounding, 0);
    public void AddRectFilled(Vector2 pMin, Vector2 pMax, uint col) => AddRectFilled(pMin, pMax, col, 0f);
    public void AddLine(Vector2 p1, Vector2 p2, uint col, float thickness) => ImDrawList_AddLine(Handle, p1, p2, col, thickness);
    public void AddCircleFilled(Vector2 center, float radius, uint col) => ImDrawList_AddCircleFilled(Handle, center, radius, col, 0);
    public void AddTriangleFilled(Vector2 p1, Vector2 p2, Vector2 p3, uint col) => ImDrawList_AddTriangleFilled(Handle, p1, p2, p3, col);
    public void PushClipRect(Vector2 min, Vector2 max, bool intersect) => ImDrawList_PushClipRect(Handle, min, max, intersect);
    public void PopClipRect() => ImDrawList_PopClipRect(Handle);

    public void AddText(ImFontPtr font, float fontSize, Vector2 pos, uint col, ImU8String text, float wrapWidth = 0f)
    {
        ImDrawList_AddText_FontPtr(Handle, font.Handle, fontSize, pos, col, text.Text, 0, wrapWidth, 0);
        Display.Saw(text.Text, pos, pos + ImGui.CalcTextSize(text, false, wrapWidth));
    }
}

public static class ImGuiP
{
    public static ImGuiWindowPtr GetCurrentWindow() => new(igGetCurrentWindow());
    public static void BringWindowToDisplayFront(ImGuiWindowPtr window) => igBringWindowToDisplayFront(window.Handle);
}

public static unsafe class ImGui
{
    private static readonly Stack<bool> Disabled = [];

    internal static bool IsDisabled => Disabled.Contains(true);

    public static bool BeginChild(ImU8String strId, Vector2 size = default, bool border = false, ImGuiWindowFlags flags = ImGuiWindowFlags.None) =>
        igBeginChild_Str(strId.Text, size, border, flags);
    public static void EndChild() => igEndChild();
    public static void BeginGroup() => igBeginGroup();
    public static void EndGroup() => igEndGroup();
    public static void BeginTooltip() => igBeginTooltip();
    public static void EndTooltip() => igEndTooltip();
    public static bool BeginCombo(ImU8String label, ImU8String previewValue) => igBeginCombo(label.Text, previewValue.Text, 0);
    public static void EndCombo() => igEndCombo();
    public static void CloseCurrentPopup() => igCloseCurrentPopup();

    public static bool BeginTable(ImU8String strId, int column, ImGuiTableFlags flags = ImGuiTableFlags.None, Vector2 outerSize = default) =>
        igBeginTable(strId.Text, column, flags, outerSize, 0);
    public static void EndTable() => igEndTable();
    public static void TableSetupColumn(ImU8String label, ImGuiTableColumnFlags flags, float initWidthOrWeight = 0) =>
        igTableSetupColumn(label.Text, flags, initWidthOrWeight, 0);
    public static void TableNextRow() => igTableNextRow(0, 0);
    public static bool TableNextColumn() => igTableNextColumn();
    public static void TableSetBgColor(ImGuiTableBgTarget target, uint color) => igTableSetBgColor(target, color, -1);

    public static void PushID(ImU8String strId) => igPushID_Str(strId.Text);
    public static void PopID() => igPopID();
    public static uint GetID(ImU8String strId) => igGetID_Str(strId.Text);
    public static void PushStyleColor(ImGuiCol idx, Vector4 col) => igPushStyleColor_Vec4(idx, col);
    public static void PopStyleColor(int count = 1) => igPopStyleColor(count);
    public static void PushStyleVar(ImGuiStyleVar idx, float val) => igPushStyleVar_Float(idx, val);
    public static void PushStyleVar(ImGuiStyleVar idx, Vector2 val) => igPushStyleVar_Vec2(idx, val);
    public static void PopStyleVar(int count = 1) => igPopStyleVar(count);
    public static void PushTextWrapPos(float wrapLocalPosX) => igPushTextWrapPos(wrapLocalPosX);
    public static void PopTextWrapPos() => igPopTextWrapPos();

    public static void SameLine(float offsetFromStartX, float spacing) => igSameLine(offsetFromStartX, spacing);
    public static void Dummy(Vector2 size) => igDummy(size);
    public static bool Button(ImU8String label, Vector2 size = default) => igButton(label.Text, size);
    public static bool IsItemHovered() => igIsItemHovered(0);
    public static bool IsItemActive() => igIsItemActive();
    public static bool IsKeyPressed(ImGuiKey key, bool repeat) => igIsKeyPressed_Bool(key, repeat);
    public static void SetCursorScreenPos(Vector2 pos) => igSetCursorScreenPos(pos);
    public static void SetNextItemWidth(float itemWidth) => igSetNextItemWidth(itemWidth);
    public static void SetNextWindowPos(Vector2 pos, ImGuiCond cond, Vector2 pivot) => igSetNextWindowPos(pos, cond, pivot);
    public static void SetScrollY(float scrollY) => igSetScrollY_Float(scrollY);
    public static void SetClipboardText(ImU8String text) => igSetClipboardText(text.Text);

    public static uint GetColorU32(Vector4 col) => igGetColorU32_Vec4(col);
    public static ImDrawListPtr GetWindowDrawList() => new(igGetWindowDrawList());
    public static ImFontPtr GetFont() => new(igGetFont());
    public static float GetFontSize() => igGetFontSize();
    public static float GetFrameHeight() => igGetFrameHeight();
    public static float GetCursorPosX() => igGetCursorPosX();
    public static float GetCursorPosY() => igGetCursorPosY();
    public static double GetTime() => igGetTime();
    public static int GetFrameCount() => igGetFrameCount();
    public static Vector2 GetCursorScreenPos() => Out(&igGetCursorScreenPos);
    public static Vector2 GetContentRegionAvail() => Out(&igGetContentRegionAvail);
    public static Vector2 GetItemRectMax() => Out(&igGetItemRectMax);
    public static Vector2 GetMousePos() => Out(&igGetMousePos);
    public static Vector2 GetWindowPos() => Out(&igGetWindowPos);

    public static Vector2 CalcTextSize(ImU8String text, bool hideTextAfterDoubleHash = false, float wrapWidth = -1.0f)
    {
        Vector2 size;
        igCalcTextSize(&size, text.Text, 0, hideTextAfterDoubleHash, wrapWidth);
        return size;
    }

    public static void TextUnformatted(ImU8String text)
    {
        igTextUnformatted(text.Text, 0);
        Display.Saw(text.Text, Out(&igGetItemRectMin), GetItemRectMax());
    }

    public static void BeginDisabled(bool disabled)
    {
        Disabled.Push(disabled);
        igBeginDisabled(disabled);
    }

    public static void EndDisabled()
    {
        Disabled.Pop();
        igEndDisabled();
    }

    public static bool InputTextWithHint(ImU8String label, ImU8String hint, ref string buf, int maxLength)
    {
        var bytes = Buffer(buf, maxLength);
        var changed = igInputTextWithHint(label.Text, hint.Text, bytes, bytes.Length, 0, 0, 0);
        buf = Text(bytes);
        Display.Saw(buf == "" ? hint.Text : buf, Out(&igGetItemRectMin), GetItemRectMax());
        return changed;
    }

    public static bool InputTextMultiline(ImU8String label, ref string buf, int maxLength, Vector2 size = default)
    {
        var bytes = Buffer(buf, maxLength);
        var changed = igInputTextMultiline(label.Text, bytes, bytes.Length, size, 0, 0, 0);
        buf = Text(bytes);
        return changed;
    }

    private static byte[] Buffer(string text, int maxLength)
    {
        var bytes = Encoding.UTF8.GetBytes(text);
        Array.Resize(ref bytes, Math.Max(bytes.Length, maxLength) + 1);
        return bytes;
    }

    private static string Text(byte[] bytes) => Encoding.UTF8.GetString(bytes, 0, Array.IndexOf(bytes, (byte)0));

    private static Vector2 Out(delegate*<Vector2*, void> getter)
    {
        Vector2 value;
        getter(&value);
        return value;
    }
}
