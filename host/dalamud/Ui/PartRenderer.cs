using System;
using System.Numerics;
using Dalamud.Bindings.ImGui;
using static XivMcp.Ui.Theme;
using static XivMcp.Ui.Widgets;

namespace XivMcp.Ui;

/// <summary>Lays out the tree's parts. Each is drawn at the cursor, within the width that it is given.</summary>
internal sealed class PartRenderer(Controls controls)
{
    public Controls Controls => controls;

    /// <summary>One below the other.</summary>
    public void Stack(Node[] nodes, float width)
    {
        foreach (var node in nodes)
        {
            Draw(node, MathF.Min(node.Part is "text" or "input" ? width : WidthOf(node), width), inRow: false);
        }
    }

    public void Notice(string? tone, string title, Node[] children, float width)
    {
        var corner = BeginBox(Px(12), Px(10));
        if (title != "")
        {
            Paragraph(title, IsPlain(tone) ? Bright : Of(tone), width - Px(24));
        }

        Stack(children, width - Px(24));
        Frame(corner, EndBox(corner, width, Px(10)), Of(tone).Fade(0.08f), Of(tone).Fade(0.45f));
    }

    /// <summary>The width that a part wants. Those that fill a line want it all.</summary>
    private static float WidthOf(Node node) => node.Part switch
    {
        "text" => Widgets.WidthOf(node.Text),
        "badge" => BadgeWidth(node.Text),
        "row" => WidthOf(node.Children),
        _ => Controls.WidthOf(node) ?? float.PositiveInfinity,
    };

    private static float WidthOf(Node[] row)
    {
        var width = 0f;
        foreach (var node in row)
        {
            width += WidthOf(node) + Gap;
        }

        return MathF.Max(width - Gap, 0);
    }

    private void Draw(Node node, float width, bool inRow)
    {
        ImGui.PushID(node.Key);
        switch (node.Part)
        {
            case "heading": Heading(node.Text, width); break;
            case "text" when inRow: Inline(node.Text, Of(node.Tone), width); break;
            case "text": Paragraph(node.Text, Of(node.Tone), width); break;
            case "badge": Badge(new(node.Text, node.Tone), width); break;
            case "code": Code(node.Text, width); break;
            case "description": Description(node, width); break;
            case "row": Row(node.Children, width); break;
            case "columns": Columns(node.Children, width); break;
            case "card": Card(node, width); break;
            case "section": Section(node, width); break;
            case "timeline": Timeline(node.Children, width); break;
            case "notice": Notice(node.Tone, node.Title, node.Children, width); break;
            case "empty": Empty(node, width); break;
            case "progress": Progress(node, width); break;
            case "table": Table(node, width); break;
            case "chart": ChartRenderer.Draw(node, width); break;
            case "button": controls.Button(new(node.Label, node.Style, node.Event), width); break;
            case "choice": controls.Choice(node, width); break;
            case "menu": controls.Menu(node, width); break;
            case "switch": controls.Switch(node, width); break;
            case "input": controls.Input(node, width); break;
            default: Paragraph("Update the xivmcp plugin to see this part.", Of("caution"), width); break;
        }

        ImGui.PopID();
    }

    private void Row(Node[] nodes, float width)
    {
        var flow = new Flow(width);
        ImGui.BeginGroup();
        foreach (var node in nodes)
        {
            Draw(node, flow.Next(WidthOf(node)), inRow: true);
        }

        ImGui.EndGroup();
    }

    private void Columns(Node[] nodes, float width)
    {
        var each = MathF.Floor(((width + Gap) / Math.Max(nodes.Length, 1)) - Gap);
        var flow = new Flow(width);
        foreach (var node in nodes)
        {
            var taken = flow.Next(each < Px(240) ? width : each);
            var corner = BeginBox(0, 0);
            Draw(node, MathF.Min(WidthOf(node), taken), inRow: false);
            EndBox(corner, taken, 0);
        }
    }

    private void Card(Node card, float width)
    {
        var corner = BeginBox(Px(12), Px(10));
        Head(card, Bright, width - Px(24));
        Stack(card.Children, width - Px(24));
        var edge = IsPlain(card.Tone) ? Line : Of(card.Tone).Fade(0.55f);
        Frame(corner, EndBox(corner, width, Px(10)), Bright.Fade(0.03f), edge);
    }

    private void Section(Node section, float width, bool marked = true)
    {
        var top = ImGui.GetCursorScreenPos();
        Head(section, Text, width);
        if (section.Children.Length > 0)
        {
            // Text has no padding of its own, so it would float between its title and the next.
            var corner = BeginBox(Px(18), section.Children[0].Part is "text" or "description" && section.Subtitle is null ? -Px(5) : 0);
            Stack(section.Children, width - Px(18));
            EndBox(corner, width, Px(2));
        }

        if (marked && !IsPlain(section.Tone))
        {
            var bottom = new Vector2(top.X - Px(4), ImGui.GetItemRectMax().Y);
            ImGui.GetWindowDrawList().AddRectFilled(top - new Vector2(Px(6), 0), bottom, Of(section.Tone).Fade(0.7f).Ink(), 1);
        }
    }

    private void Head(Node group, Vector4 ink, float width)
    {
        var flow = new Flow(width);
        if (group.Fold is { } fold)
        {
            var middle = ImGui.GetCursorScreenPos() + new Vector2(Px(7), ImGui.GetFrameHeight() / 2);
            var taken = flow.Next(Px(22) + Widgets.WidthOf(group.Title));
            controls.Click(Press(fold.Event, group.Title, ink, Vector4.Zero, taken, Px(18), Px(4)), fold.Event);
            var (tip, side) = fold.Open ? (Vector2.UnitY, Vector2.UnitX) : (Vector2.UnitX, -Vector2.UnitY);
            var back = middle - (tip * Px(3));
            ImGui.GetWindowDrawList().AddTriangleFilled(middle + (tip * Px(4)), back - (side * Px(4)), back + (side * Px(4)), Muted.Ink());
        }
        else
        {
            Inline(group.Title, ink, flow.Next(Widgets.WidthOf(group.Title)));
        }

        Badges(ref flow, group.Badges);
        if (group.Controls.Length > 0)
        {
            ImGui.PushID("controls");
            Row(group.Controls, flow.Last(WidthOf(group.Controls)));
            ImGui.PopID();
        }

        if (group.Subtitle is { } subtitle)
        {
            var indent = group.Fold is null ? 0 : Px(18);
            ImGui.SetCursorScreenPos(ImGui.GetCursorScreenPos() + new Vector2(indent, -Px(6)));
            Paragraph(subtitle, Muted, width - indent);
        }
    }

    private void Timeline(Node[] steps, float width)
    {
        Vector2? last = null;
        foreach (var step in steps)
        {
            var corner = BeginBox(Px(22), 0);
            ImGui.PushID(step.Key);
            Section(step, width - Px(22), marked: false);
            ImGui.PopID();
            EndBox(corner, width, 0);

            var (dot, clear) = (corner + new Vector2(Px(7), ImGui.GetFrameHeight() / 2), new Vector2(0, Px(8)));
            if (last is { } above)
            {
                ImGui.GetWindowDrawList().AddRectFilled(above + clear - Vector2.UnitX, dot - clear + Vector2.UnitX, Line.Ink());
            }

            ImGui.GetWindowDrawList().AddCircleFilled(dot, Px(5), Of(step.Tone).Ink());
            last = dot;
        }
    }

    private void Empty(Node empty, float width)
    {
        var corner = BeginBox(0, Px(28));
        Paragraph(empty.Title, Bright, Centre(Widgets.WidthOf(empty.Title), width));
        Paragraph(empty.Text, Muted, Centre(MathF.Min(Widgets.WidthOf(empty.Text) + 1, Px(440)), width));
        foreach (var child in empty.Children)
        {
            Draw(child, Centre(WidthOf(child), width), inRow: false);
        }

        EndBox(corner, width, Px(28));
    }

    private static float Centre(float wanted, float width)
    {
        var taken = MathF.Min(wanted, width);
        ImGui.SetCursorScreenPos(ImGui.GetCursorScreenPos() + new Vector2(MathF.Floor((width - taken) / 2), 0));
        return taken + 1;
    }

    private void Table(Node table, float width)
    {
        var count = table.Columns.Length;
        if (count == 0 || !ImGui.BeginTable("table", count, ImGuiTableFlags.BordersInnerH | ImGuiTableFlags.PadOuterX, new(width, 0)))
        {
            return;
        }

        for (var column = 0; column < count - 1; column++)
        {
            ImGui.TableSetupColumn("", ImGuiTableColumnFlags.WidthFixed, MathF.Min(ColumnWidth(table, column), width / count));
        }

        ImGui.TableSetupColumn("", ImGuiTableColumnFlags.WidthStretch);
        foreach (var title in table.Columns)
        {
            ImGui.TableNextColumn();
            Paragraph(title, Muted, ImGui.GetContentRegionAvail().X);
        }

        foreach (var row in table.Rows)
        {
            ImGui.TableNextRow();
            ImGui.TableSetBgColor(ImGuiTableBgTarget.RowBg0, IsPlain(row.Tone) ? 0 : Of(row.Tone).Fade(0.1f).Ink());
            ImGui.PushID(row.Key);
            foreach (var cell in row.Cells)
            {
                ImGui.TableNextColumn();
                Cell(cell, ImGui.GetContentRegionAvail().X);
            }

            ImGui.PopID();
        }

        ImGui.EndTable();
    }

    // The first lines of a row's cells are level, whether they are text or a badge.
    private void Cell(Node[] nodes, float width)
    {
        foreach (var node in nodes)
        {
            Draw(node, MathF.Min(WidthOf(node) + 1, width), inRow: node == nodes[0]);
        }
    }

    private static float ColumnWidth(Node table, int column)
    {
        var widest = Widgets.WidthOf(table.Columns[column]);
        foreach (var row in table.Rows)
        {
            foreach (var node in row.Cells[column])
            {
                widest = MathF.Max(widest, WidthOf(node));
            }
        }

        return widest + 2;
    }

    // ImGui has one weight of type, so a rule sets a heading off.
    private static void Heading(string text, float width)
    {
        var corner = BeginBox(0, Px(6));
        Paragraph(text, Bright, width);
        var start = ImGui.GetItemRectMax() + new Vector2(Gap, -Px(8));
        var right = EndBox(corner, width, 0).X;
        if (start.X < right)
        {
            ImGui.GetWindowDrawList().AddRectFilled(start, new(right, start.Y + 1), Line.Ink());
        }
    }

    private static void Progress(Node bar, float width) => Widgets.Progress(
        (float)bar.Done / bar.Total, bar.Text, IsPlain(bar.Tone) ? Accent : Of(bar.Tone), width, Widgets.WidthOf(bar.Text));

    // Not in Dalamud's monospaced font, which lacks most scripts: exact text must be readable above all.
    private static void Code(string text, float width)
    {
        var corner = BeginBox(Gap, Px(6));
        Paragraph(text, Text, width - (2 * Gap));
        Frame(corner, EndBox(corner, width, Px(6)), Bright.Fade(0.05f), Line.Fade(0.6f));
    }

    private static void Description(Node description, float width)
    {
        if (description.Short is null)
        {
            Blocks(description.Blocks, width);
            return;
        }

        Paragraph(description.Short, Muted, width);
        if (ImGui.IsItemHovered())
        {
            ImGui.BeginTooltip();
            Blocks(description.Blocks, Px(420));
            ImGui.EndTooltip();
        }
    }

    private static void Blocks(Block[] blocks, float width)
    {
        foreach (var block in blocks)
        {
            var (at, indent) = (ImGui.GetCursorScreenPos(), block.Kind == "paragraph" ? 0 : Px(14));
            ImGui.SetCursorScreenPos(at + new Vector2(indent, 0));
            Paragraph(block.Text, block.Kind == "precondition" ? Of("caution") : Text, width - indent);
            if (block.Kind == "bullet")
            {
                ImGui.GetWindowDrawList().AddCircleFilled(at + new Vector2(Px(5), Px(9)), Px(2), Muted.Ink());
            }
            else if (block.Kind == "precondition")
            {
                var end = new Vector2(at.X + Px(6), ImGui.GetItemRectMax().Y);
                ImGui.GetWindowDrawList().AddRectFilled(at + new Vector2(Px(3), 0), end, Of("caution").Ink(), 1);
            }
        }
    }
}
