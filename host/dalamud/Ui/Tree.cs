using System.Text.Json;
using System.Text.Json.Serialization;

namespace XivMcp.Ui;

// The window's tree, as messages/src/ui.rs defines and explains it.

internal sealed class Reply
{
    public string? View { get; set; }
    public Page? Window { get; set; }
    public Prompt? Question { get; set; }
    public Consent[] Notifications { get; set; } = [];
    public bool Open { get; set; }
    public bool Rewind { get; set; }
    public string? Clipboard { get; set; }
    public Label? Toast { get; set; }
}

internal sealed class Page
{
    public Label[] Status { get; set; } = [];
    public Node Stop { get; set; } = new();
    public Tab[] Tabs { get; set; } = [];
    public Node[] Body { get; set; } = [];
}

internal sealed record Tab(string Key, string Label, Label? Badge, bool Selected, string Event);

internal sealed record Label(string Text, string? Tone);

internal sealed record Countdown(string Text, long LeftMs, long TotalMs);

internal sealed record Fold(bool Open, string Event);

internal sealed record Block(string Kind, string Text);

internal sealed record Pick(string Label, string? Tone, bool Selected, string? Event);

internal sealed record TableRow(string Key, string? Tone, Node[][] Cells);

internal sealed class Prompt
{
    public string Key { get; set; } = "";
    public string Title { get; set; } = "";
    public string? Tone { get; set; }
    public Countdown? Countdown { get; set; }
    public Node[] Children { get; set; } = [];
    public Node[] Buttons { get; set; } = [];
}

internal sealed class Consent
{
    public string Key { get; set; } = "";
    public string Title { get; set; } = "";
    public string Text { get; set; } = "";
    public Label[] Badges { get; set; } = [];
    public Node[] Buttons { get; set; } = [];
    public string Click { get; set; } = "";
    public string Dismiss { get; set; } = "";
}

/// <summary>Any part. <see cref="Part"/> says which of the fields it uses.</summary>
internal sealed class Node
{
    public string Key { get; set; } = "";
    public string Part { get; set; } = "";
    public string? Tone { get; set; }
    public string? Event { get; set; }
    public Node[] Children { get; set; } = [];

    public string Text { get; set; } = "";
    public string? Short { get; set; }
    public Block[] Blocks { get; set; } = [];

    public string Title { get; set; } = "";
    public string? Subtitle { get; set; }
    public Label[] Badges { get; set; } = [];
    public Node[] Controls { get; set; } = [];
    public Fold? Fold { get; set; }

    public double Done { get; set; }
    public double Total { get; set; }
    public string[] Columns { get; set; } = [];
    public TableRow[] Rows { get; set; } = [];

    public string Label { get; set; } = "";
    public string? Style { get; set; }
    public Pick[] Options { get; set; } = [];
    public bool On { get; set; }
    public string Value { get; set; } = "";
    public string Hint { get; set; } = "";
    public bool Multiline { get; set; }
}

[JsonSourceGenerationOptions(JsonSerializerDefaults.Web, GenerationMode = JsonSourceGenerationMode.Metadata)]
[JsonSerializable(typeof(Reply))]
internal sealed partial class TreeJson : JsonSerializerContext;
