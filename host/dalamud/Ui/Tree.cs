// Generated from messages/src/ui.rs by: UPDATE_DOCS=1 cargo test -p xivmcp-messages
namespace XivMcp.Ui;

internal sealed record Reply(string View, WindowContent? Window, Prompt? Question, ConsentPrompt[] Notifications, InfoBar? InfoBar, Overlay? Overlay, bool Open, bool Rewind, string? Clipboard, Label? Toast);
internal sealed record WindowContent(Label[] Status, Button Stop, Tab[] Tabs, Button? Reminder, Node[] Body);
internal sealed record Label(string Text, string Tone);
internal sealed record Button(string Label, string Style, string? Event);
internal sealed record Tab(string Key, string Label, Label[] Badges, bool Selected, string Event);
internal sealed class Node
{
    public string Key { get; set; } = "";
    public string Part { get; set; } = "";
    public string Text { get; set; } = "";
    public string Tone { get; set; } = "";
    public string? Short { get; set; }
    public Block[] Blocks { get; set; } = [];
    public Node[] Children { get; set; } = [];
    public string Title { get; set; } = "";
    public string? Subtitle { get; set; }
    public Label[] Badges { get; set; } = [];
    public Node[] Controls { get; set; } = [];
    public Fold? Fold { get; set; }
    public ulong Done { get; set; }
    public ulong Total { get; set; }
    public string[] Columns { get; set; } = [];
    public TableRow[] Rows { get; set; } = [];
    public ChartPoint[][] Lines { get; set; } = [];
    public ChartGap[] Gaps { get; set; } = [];
    public ChartTick[] XTicks { get; set; } = [];
    public ChartTick[] YTicks { get; set; } = [];
    public string Label { get; set; } = "";
    public string Style { get; set; } = "";
    public string? Event { get; set; }
    public ChoiceOption[] Options { get; set; } = [];
    public bool On { get; set; }
    public string Value { get; set; } = "";
    public string Hint { get; set; } = "";
    public bool Multiline { get; set; }
    public string? Submit { get; set; }
}
internal sealed class Block
{
    public string Kind { get; set; } = "";
    public string Text { get; set; } = "";
}
internal sealed record Fold(bool Open, string Event);
internal sealed record TableRow(string Key, string Tone, Node[][] Cells);
internal sealed record ChartPoint(ulong X, ulong Y);
internal sealed record ChartGap(ulong From, ulong To);
internal sealed record ChartTick(ulong At, string Text);
internal sealed record ChoiceOption(string Label, string Tone, bool Selected, string? Event);
internal sealed record Prompt(string Key, string Title, string Tone, Countdown? Countdown, Node[] Children, Button[] Buttons);
internal sealed record Countdown(string Text, ulong LeftMs, ulong TotalMs);
internal sealed record ConsentPrompt(string Key, string Title, string Text, Label[] Badges, Button[] Buttons, string Click, string Dismiss);
internal sealed record InfoBar(string Text, string Tooltip, string Click);
internal sealed record Overlay(Button[] Buttons, Label[] Lines);
