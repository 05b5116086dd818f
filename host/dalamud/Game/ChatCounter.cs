using System;
using System.Diagnostics;
using System.Linq;
using Dalamud.Game.Chat;
using Dalamud.Game.Text;
using Dalamud.Plugin.Services;

namespace XivMcp.Game;

/// <summary>Counts the lines that the character has sent to other players. It keeps none of their text.</summary>
internal sealed class ChatCounter : IDisposable
{
    private readonly IChatGui chat;
    private readonly Character character;
    private readonly Sheets sheets;
    private readonly Typing typing;

    public ChatCounter(IChatGui chat, Character character, Sheets sheets, Typing typing)
    {
        (this.chat, this.character, this.sheets, this.typing) = (chat, character, sheets, typing);
        chat.ChatMessage += OnMessage;
    }

    public long Sent { get; private set; }

    /// <summary>Those of <see cref="Sent"/> that the player typed.</summary>
    public long Typed { get; private set; }

    public void Dispose() => chat.ChatMessage -= OnMessage;

    private void OnMessage(IHandleableChatMessage message)
    {
        var looksSent = message.LogKind == XivChatType.TellOutgoing || (IsShared(message.LogKind) && IsOwn(message));
        if (looksSent && !IsPrintedByPlugin(message))
        {
            Sent++;
            Typed += typing.ClaimLine() ? 1 : 0;
        }
    }

    // A plugin can print on any channel under any name, so only the caller tells: the game, or Dalamud's queue
    // of printed lines. These two methods are private to Dalamud. If it renames them, such a line counts as sent.
    private static bool IsPrintedByPlugin(IChatMessage message) =>
        message.SourceKind == XivChatRelationKind.None &&
        new StackTrace().GetFrames()
            .Select(frame => frame.GetMethod()?.Name)
            .SkipWhile(method => method != "HandlePrintMessageDetour")
            .ElementAtOrDefault(1) == "UpdateQueue";

    private static bool IsShared(XivChatType channel) => channel
        is XivChatType.Say or XivChatType.Shout or XivChatType.Yell
        or XivChatType.Party or XivChatType.CrossParty or XivChatType.Alliance or XivChatType.PvPTeam
        or XivChatType.FreeCompany or XivChatType.NoviceNetwork
        or XivChatType.CustomEmote or XivChatType.StandardEmote
        or (>= XivChatType.Ls1 and <= XivChatType.Ls8)
        or XivChatType.CrossLinkShell1 or (>= XivChatType.CrossLinkShell2 and <= XivChatType.CrossLinkShell8);

    private bool IsOwn(IChatMessage message)
    {
        if (message.SourceKind != XivChatRelationKind.None)
        {
            return message.SourceKind == XivChatRelationKind.LocalPlayer;
        }

        // Linkshells may name no source. A sender can have a glyph before the name and a world after it.
        var sender = string.Concat(message.OriginalSender.ExtractText().SkipWhile(letter => !char.IsLetter(letter)));
        var name = character.Name;
        return name != "" && (sender == name || sender == name + sheets.WorldName(character.HomeWorld));
    }
}
