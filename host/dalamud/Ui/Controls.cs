using System;
using System.Numerics;
using Dalamud.Bindings.ImGui;
using static XivMcp.Ui.Theme;
using static XivMcp.Ui.Widgets;

namespace XivMcp.Ui;

/// <summary>
/// The parts that send events. A control's id is its event, so one that comes to mean something
/// else between press and release sends nothing.
/// </summary>
internal sealed class Controls(WindowClient client)
{
    private readonly PointerGuard guard = new();
    private uint editedId;
    private string edited = "";

    public bool StopIsLate => client.StopIsLate;

    private static float Knob => Px(38);

    /// <summary>The width that a control wants, or null for any other part.</summary>
    public static float? WidthOf(Node node) => node.Part switch
    {
        "button" => ButtonWidth(node.Label),
        "switch" => Knob + Widgets.WidthOf(node.Label) + Px(4),
        "choice" => ChoiceWidth(node.Options),
        "menu" => LabelWidth(node) + MenuWidth(node.Options),
        "input" when !node.Multiline => LabelWidth(node) + MathF.Max(Px(150), ButtonWidth(node.Hint)),
        _ => null,
    };

    public void Send(bool used, string? control)
    {
        if (used && control is not null)
        {
            client.Send(control);
        }
    }

    /// <summary>Like <see cref="Send"/>, for a control that was clicked. A double click sends once.</summary>
    public void Click(bool pressed, string? control) => Send(pressed && guard.TakeClick(), control);

    public void Button(Button button, float width)
    {
        var (ink, fill) = button.Style switch
        {
            "primary" => (Dark, Accent),
            "danger" or "stop" => (Of("danger"), Of("danger").Fade(0.18f)),
            "quiet" => (Accent, Vector4.Zero),
            _ => (Text, Line),
        };

        if (button is { Style: "stop", Event: { } stop })
        {
            if (Press(stop, button.Label, ink, fill, width))
            {
                client.Stop(stop);
            }

            return;
        }

        // Refusing and looking around never wait.
        var enabled = button.Event is not null && (button.Style is "danger" or "quiet" || !guard.Holds(button.Event, width));
        Option(button.Label, button.Event, ink, fill, width, enabled);
    }

    public void Buttons(Button[] buttons, float width)
    {
        var flow = new Flow(width);
        foreach (var button in buttons)
        {
            Button(button, flow.Next(ButtonWidth(button.Label)));
        }
    }

    public void Choice(Node choice, float width)
    {
        var flow = new Flow(width);
        ImGui.BeginGroup();
        foreach (var pick in choice.Options)
        {
            var (ink, fill) = pick.Selected ? (Dark, IsPlain(pick.Tone) ? Accent : Of(pick.Tone)) : (Muted, Line.Fade(0.5f));
            var taken = flow.Next(ButtonWidth(pick.Label), Px(2));
            Option(pick.Label, pick.Event, ink, fill, taken, enabled: pick.Selected || pick.Event is not null);
        }

        ImGui.EndGroup();
    }

    public void Switch(Node toggle, float width)
    {
        var middle = ImGui.GetCursorScreenPos() + new Vector2(Px(17), ImGui.GetFrameHeight() / 2);
        ImGui.BeginDisabled(guard.Holds(toggle.Event ?? "", width));
        Click(Press(toggle.Event ?? "", toggle.Label, Text, Vector4.Zero, width, Knob, Px(4)), toggle.Event);
        ImGui.EndDisabled();
        var (half, list) = (new Vector2(Px(15), Px(8)), ImGui.GetWindowDrawList());
        list.AddRectFilled(middle - half, middle + half, (toggle.On ? Of("good") : Bright.Fade(0.22f)).Ink(), half.Y);
        list.AddCircleFilled(middle + new Vector2(toggle.On ? Px(7) : -Px(7), 0), Px(6), (toggle.On ? Dark : Text).Ink());
    }

    public void Menu(Node menu, float width)
    {
        ImGui.BeginGroup();
        var room = AfterLabel(menu, width, MenuWidth(menu.Options));
        var (at, list) = (ImGui.GetCursorScreenPos(), ImGui.GetWindowDrawList());
        var size = new Vector2(room - ImGui.GetFrameHeight(), ImGui.GetFrameHeight());
        if (ImGui.BeginCombo("##menu", ""))
        {
            ImGui.PushStyleVar(ImGuiStyleVar.ItemSpacing, Vector2.Zero);
            foreach (var pick in menu.Options)
            {
                var fill = pick.Selected ? Accent.Fade(0.25f) : Vector4.Zero;
                var wide = MathF.Max(MenuWidth(menu.Options), room) - (2 * Padding.X);
                if (Option(pick.Label, pick.Event, Of(pick.Tone), fill, wide, pick.Selected || pick.Event is not null))
                {
                    ImGui.CloseCurrentPopup();
                }
            }

            ImGui.PopStyleVar();
            ImGui.EndCombo();
        }

        list.PushClipRect(at, at + size, true);
        Write(at + Padding, Array.Find(menu.Options, pick => pick.Selected)?.Label ?? "", Text, float.MaxValue);
        list.PopClipRect();
        ImGui.EndGroup();
    }

    public void Input(Node input, float width)
    {
        ImGui.BeginGroup();
        var room = AfterLabel(input, width, input.Multiline ? width : Px(100));
        var (id, at) = (ImGui.GetID("##text"), ImGui.GetCursorScreenPos());
        var text = id == editedId ? edited : input.Value;
        var changed = input.Multiline
            ? ImGui.InputTextMultiline("##text", ref text, Limits.InputChars, new(room, 4 * ImGui.GetFrameHeight()))
            : ImGui.InputTextWithHint("##text", input.Hint, ref text, Limits.InputChars);
        var wasEdited = id == editedId;
        if (ImGui.IsItemActive())
        {
            (editedId, edited) = (id, text);
        }
        else if (wasEdited)
        {
            editedId = 0;
        }

        if (input.Multiline && text == "")
        {
            Write(at + Padding, input.Hint, Muted, room - (2 * Padding.X));
        }

        if (changed && input.Event is not null)
        {
            client.Send(input.Event, text);
        }

        // Enter also ends the editing, so a key that is held down submits once.
        Send(wasEdited && (ImGui.IsKeyPressed(ImGuiKey.Enter, false) || ImGui.IsKeyPressed(ImGuiKey.KeypadEnter, false)), input.Submit);

        ImGui.EndGroup();
    }

    private bool Option(string label, string? control, Vector4 ink, Vector4 fill, float width, bool enabled)
    {
        ImGui.BeginDisabled(!enabled);
        var pressed = Press(control ?? label, label, ink, fill, width);
        ImGui.EndDisabled();
        Click(pressed, control);
        return pressed;
    }

    /// <summary>Draws the label, and gives the field what is left of the line, or the next line.</summary>
    private static float AfterLabel(Node field, float width, float least)
    {
        var flow = new Flow(width);
        if (field.Label != "")
        {
            Inline(field.Label, Muted, flow.Next(Widgets.WidthOf(field.Label)));
        }

        var rest = width - LabelWidth(field);
        var room = flow.Next(rest >= least ? rest : width);
        ImGui.SetNextItemWidth(room);
        return room;
    }

    private static float LabelWidth(Node field) => field.Label == "" ? 0 : Widgets.WidthOf(field.Label) + Gap;

    private static float ChoiceWidth(ChoiceOption[] options)
    {
        var width = -Px(2);
        foreach (var pick in options)
        {
            width += ButtonWidth(pick.Label) + Px(2);
        }

        return width;
    }

    private static float MenuWidth(ChoiceOption[] options)
    {
        var widest = 0f;
        foreach (var pick in options)
        {
            widest = MathF.Max(widest, ButtonWidth(pick.Label));
        }

        return MathF.Min(widest, Px(300)) + ImGui.GetFrameHeight();
    }
}
