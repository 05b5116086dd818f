using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Security.Cryptography;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using XivMcp.Host;

namespace XivMcp.Game;

/// <summary>
/// Sends one host the game's state: complete for each login, then what changed. For the framework
/// thread only. A frame in which nothing changes allocates nothing.
/// </summary>
internal sealed class StateReporter(
    RpcConnection host, Character character, Inventory inventory, ChatCounter chat, Sheets sheets)
{
    private const long PollMilliseconds = 250;

    private bool? loggedIn;
    private ulong who;
    private ReportedState reported = new();
    private bool stale = true;
    private long nextPoll;
    private JsonObject? update;
    private TaskCompletionSource? catchingUp;

    private JsonObject Update => update ??= [];

    public void Tick()
    {
        var now = Environment.TickCount64;
        var poll = now >= nextPoll;
        nextPoll = poll ? now + PollMilliseconds : nextPoll;
        Report(poll);
    }

    /// <summary>Reads everything afresh and sends what has changed.</summary>
    public void Flush()
    {
        stale = true;
        Report(poll: true);
    }

    /// <summary>
    /// Completes once all that has changed is sent. In a loading screen that is only after it: a fare
    /// that turned up later would be laid to whichever call had begun meanwhile.
    /// </summary>
    public Task SyncAsync()
    {
        var synced = catchingUp ??= new(TaskCreationOptions.RunContinuationsAsynchronously);
        Flush();
        return synced.Task;
    }

    private void Report(bool poll)
    {
        var present = NoteLogin(poll);
        if (present)
        {
            NotePlace(poll);
            NoteInventory(poll);
            if (reported.ChatSent != chat.Sent)
            {
                Update["chatSent"] = reported.ChatSent = chat.Sent;
            }
        }

        if (update is not null)
        {
            host.Notify("State", update);
            update = null;
        }

        if (present ? !stale : !character.IsLoggedIn)
        {
            catchingUp?.SetResult();
            catchingUp = null;
        }
    }

    /// <summary>Tells whether there is a character to report on.</summary>
    private bool NoteLogin(bool poll)
    {
        if (!character.IsLoggedIn)
        {
            if (loggedIn != false)
            {
                Update["loggedIn"] = loggedIn = false;
            }

            return false;
        }

        var id = character.Id;
        if (id == 0 || (loggedIn == true && id == who))
        {
            return id != 0;
        }

        // Until loading ends, the zone may be the last character's. And what went while a character was
        // away must come with the login: any later, it would read as spent.
        inventory.ForgetWallet();
        if (character.IsLoading || (id == who && !(poll && inventory.Read())))
        {
            return false;
        }

        reported = id == who ? new() { Items = reported.Items, Currencies = reported.Currencies } : new();
        (who, stale) = (id, true);
        Update["loggedIn"] = loggedIn = true;
        Update["character"] = Pseudonym(id);
        Update["characterName"] = character.Name;
        return true;
    }

    private void NotePlace(bool poll)
    {
        if (character.Zone is var zone and not 0 && zone != reported.Zone)
        {
            (Update["zone"], reported.Zone, reported.Position) = (sheets.Zone(zone), zone, null);
        }

        if (character.World is var world and not 0 && world != reported.World)
        {
            (Update["world"], reported.World) = (sheets.World(world), world);
        }

        if ((poll || reported.Position is null) && character.OnMap is { } position && position != reported.Position)
        {
            (Update["position"], reported.Position) = (position.ToJson(), position);
        }
    }

    private void NoteInventory(bool poll)
    {
        if (character.IsLoading)
        {
            stale = true;
            return;
        }

        if (!poll || !(stale || inventory.ReadWallet()))
        {
            return;
        }

        stale = !inventory.Read();
        if (stale)
        {
            return;
        }

        var complete = reported.Gil is null;
        if (reported.Gil != inventory.Gil)
        {
            Update["gil"] = reported.Gil = inventory.Gil;
        }

        NoteCounts("items", inventory.Items, reported.Items, complete);
        NoteCounts("currencies", inventory.Currencies, reported.Currencies, complete);
    }

    private void NoteCounts(string field, Dictionary<uint, long> now, Dictionary<uint, long> before, bool complete)
    {
        var changes = new JsonObject();
        foreach (var id in now.Keys.Union(before.Keys).ToList())
        {
            var count = now.GetValueOrDefault(id);
            if (count != before.GetValueOrDefault(id) || (complete && count > 0))
            {
                changes[id.ToString(CultureInfo.InvariantCulture)] =
                    new JsonObject { ["name"] = sheets.ItemName(id), ["count"] = count };
                before[id] = count;
            }
        }

        if (complete || changes.Count > 0)
        {
            Update[field] = changes;
        }
    }

    // The content id lets others track a character, and this name reaches the assistant and the log.
    private static string Pseudonym(ulong contentId) =>
        Convert.ToHexStringLower(SHA256.HashData(BitConverter.GetBytes(contentId)), 0, 8);

    /// <summary>What the host has been told since the login.</summary>
    private sealed class ReportedState
    {
        public uint Zone;
        public uint World;
        public MapPoint? Position;
        public long? Gil;
        public long? ChatSent;
        public Dictionary<uint, long> Items = [];
        public Dictionary<uint, long> Currencies = [];
    }
}
