using System;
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
    RpcConnection host,
    Character character,
    Inventory inventory,
    PlayerInput input,
    ChatCounter chat,
    Disconnects disconnects,
    Sheets sheets) : ICallSync
{
    private const long PollMilliseconds = 250;
    private const int MaxCallsRun = 1000;

    private readonly HoldingsReporter holdings = new(sheets);
    private bool? loggedIn;
    private ulong who;
    private ReportedState reported = new();
    private bool stale = true;
    private long nextPoll;
    private JsonObject? update;
    private TaskCompletionSource? catchingUp;
    private long syncFrame;
    private long statesSent;
    private JsonArray callsRun = [];

    private JsonObject Update => update ??= [];

    public void Tick()
    {
        var now = Environment.TickCount64;
        var poll = now >= nextPoll;
        nextPoll = poll ? now + PollMilliseconds : nextPoll;
        holdings.Settling.Tick();
        Report(poll, withPosition: poll);
    }

    /// <summary>Reads everything afresh and sends what has changed.</summary>
    public void Flush(bool withPosition = true)
    {
        stale = true;
        Report(poll: true, withPosition);
    }

    /// <summary>
    /// Completes once all that has changed is sent. In a loading screen that is only after it: a fare
    /// that turned up later would be laid to whichever call had begun meanwhile.
    /// </summary>
    public Task SyncAsync(bool withPosition = true)
    {
        var synced = catchingUp ??= new(TaskCreationOptions.RunContinuationsAsynchronously);
        syncFrame = holdings.Settling.Frame;
        Flush(withPosition);
        return synced.Task;
    }

    public long? StatesSentIfUnchanged()
    {
        var before = statesSent;
        try
        {
            // No verdict rests on the position, and it would be news whenever the character walks.
            return SyncAsync(withPosition: false).IsCompleted && statesSent == before ? statesSent : null;
        }
        catch (Exception)
        {
            // A tool's answer must not be lost. The host sends a Sync, and hears of the failure then.
            return null;
        }
    }

    public void RunsOnCondition(string callId) => callsRun.Add(callId);

    private void Report(bool poll, bool withPosition)
    {
        var present = NoteLogin(poll);
        if (present)
        {
            NotePlace(withPosition);
            NoteInventory(poll);
            NoteChat();
        }

        // These go with every change, so that the host never hears of one before the input that caused it.
        if (poll || update is not null)
        {
            NoteInput();
            if (present)
            {
                NoteConditions();
            }
        }

        // Each conditional call looks first, so a full list is sent before it could grow.
        if (update is not null || callsRun.Count >= MaxCallsRun)
        {
            if (callsRun.Count > 0)
            {
                (Update["callsRun"], callsRun) = (callsRun, []);
            }

            host.Notify("State", Update);
            (update, statesSent) = (null, statesSent + 1);
        }

        if (catchingUp is not null && (present ? !stale && !holdings.Settling.AnyUpTo(syncFrame) : !character.IsLoggedIn))
        {
            catchingUp.SetResult();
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
                if (disconnects.Take())
                {
                    Update["disconnected"] = true;
                }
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

        if (id != who)
        {
            holdings.Forget();
        }

        reported = new();
        (who, stale) = (id, true);
        Update["loggedIn"] = loggedIn = true;
        Update["character"] = Pseudonym(id);
        Update["characterName"] = character.Name;
        return true;
    }

    private void NotePlace(bool withPosition)
    {
        if (character.Zone is var zone and not 0 && zone != reported.Zone)
        {
            (Update["zone"], reported.Zone, reported.Position) = (sheets.Zone(zone), zone, null);
        }

        if (character.World is var world and not 0 && world != reported.World)
        {
            (Update["world"], reported.World) = (sheets.World(world), world);
        }

        if ((withPosition || reported.Position is null) && character.OnMap is { } position && position != reported.Position)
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

        var worthReading = stale ? poll : holdings.Settling.AnyDue || (poll && inventory.ReadWallet());
        if (!worthReading)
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

        if (reported.FreeSlots != inventory.FreeSlots)
        {
            Update["freeSlots"] = reported.FreeSlots = inventory.FreeSlots;
        }

        NoteHoldings("items", holdings.Items(inventory.Items, complete), complete);
        NoteHoldings("currencies", holdings.Currencies(inventory.Currencies, complete), complete);
    }

    private void NoteHoldings(string field, JsonObject changes, bool complete)
    {
        if (complete || changes.Count > 0)
        {
            Update[field] = changes;
        }
    }

    private void NoteChat()
    {
        if (reported.ChatSent != chat.Sent)
        {
            Update["chatSent"] = reported.ChatSent = chat.Sent;
            Update["chatTyped"] = chat.Typed;
        }
    }

    private void NoteConditions()
    {
        var now = character.Conditions;
        if (reported.Conditions != now)
        {
            reported.Conditions = now;
            Update["conditions"] = ConditionNames(now);
        }
    }

    private void NoteInput()
    {
        input.Read();
        if (reported.PlayerInput != input.Count)
        {
            Update["playerInput"] = reported.PlayerInput = input.Count;
        }
    }

    private static JsonArray ConditionNames(Conditions conditions) => Enum.GetValues<Conditions>()
        .Where(one => (conditions & one) != 0)
        .Select(one => JsonValue.Create(one.ToString().ToLowerInvariant()))
        .ToJson();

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
        public long? PlayerInput;
        public int? FreeSlots;
        public Conditions? Conditions;
    }
}
