using System.Collections.Concurrent;
using Dalamud.Game.Chat;
using Dalamud.Game.Text;
using Dalamud.Plugin.Services;
using Lumina.Text.ReadOnly;

namespace StandIn;

public sealed class ChatLog(Framework framework) : IChatGui
{
    public event IChatGui.OnHandleableChatMessageDelegate? ChatMessage;

    public ConcurrentQueue<string> Printed { get; } = new();

    /// <summary>A plugin's line raises the event like any other.</summary>
    public void Print(string message, string? messageTag = null, ushort? tagColor = null)
    {
        Printed.Enqueue(framework.Checked($"[{messageTag}] {message}"));
        Show(XivChatType.Debug, XivChatRelationKind.None, "");
    }

    public void Show(XivChatType channel, XivChatRelationKind source, string sender) =>
        ChatMessage?.Invoke(new Line(channel, source, sender));

    private sealed record Line(XivChatType LogKind, XivChatRelationKind SourceKind, ReadOnlySeString OriginalSender) : IHandleableChatMessage;
}
