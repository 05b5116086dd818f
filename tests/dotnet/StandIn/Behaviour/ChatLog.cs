using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using Dalamud.Game.Chat;
using Dalamud.Game.Text;
using Dalamud.Plugin.Services;
using Lumina.Text.ReadOnly;

namespace StandIn;

public sealed class ChatLog(Framework framework) : IChatGui
{
    private readonly Queue<XivChatEntry> queue = [];

    public event IChatGui.OnHandleableChatMessageDelegate? ChatMessage;

    public ConcurrentQueue<string> Printed { get; } = new();

    /// <summary>A plugin's line raises the event like any other, at the start of the next frame.</summary>
    public void Print(XivChatEntry chat) => queue.Enqueue(framework.Checked(chat));

    public void Print(string message, string? messageTag = null, ushort? tagColor = null)
    {
        Printed.Enqueue(framework.Checked($"[{messageTag}] {message}"));
        Print(new XivChatEntry());
    }

    /// <summary>A line from the game itself.</summary>
    public void Show(XivChatType channel, XivChatRelationKind source, string sender) =>
        HandlePrintMessageDetour(new(channel, source, sender));

    /// <summary>This method and the next have the names and the places on the call stack that they have in Dalamud.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    internal void UpdateQueue()
    {
        while (queue.TryDequeue(out var chat))
        {
            HandlePrintMessageDetour(new(chat.Type ?? XivChatType.Debug, XivChatRelationKind.None, chat.Name.TextValue));
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void HandlePrintMessageDetour(Line line)
    {
        foreach (var handler in Delegate.EnumerateInvocationList(ChatMessage))
        {
            handler(line);
        }
    }

    private sealed record Line(XivChatType LogKind, XivChatRelationKind SourceKind, ReadOnlySeString OriginalSender) : IHandleableChatMessage;
}
