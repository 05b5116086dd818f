using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.Json.Nodes;

namespace XivMcp.Game;

/// <summary>Remembers the items and currencies that the host knows of, and gives the entries that it lacks.</summary>
internal sealed class HoldingsReporter(Sheets sheets)
{
    private readonly Dictionary<uint, Holding> items = [];
    private readonly Dictionary<uint, Holding> currencies = [];

    public SettlingItems Settling { get; } = new();

    /// <summary>For another character.</summary>
    public void Forget()
    {
        items.Clear();
        currencies.Clear();
    }

    public JsonObject Items(Dictionary<uint, Holding> now, bool complete)
    {
        if (complete)
        {
            Settling.Clear();
        }

        // An item that came and went before it was reported is in neither of the other two.
        var ids = now.Keys.Union(items.Keys).Union(Settling.Waiting);
        var changes = new JsonObject();
        foreach (var (id, held, differs) in Compare(ids, now, items))
        {
            if (complete ? differs || held.Count > 0 : Settling.Note(id, held.Count, differs))
            {
                changes[Key(id)] = WithMarks(Entry(id, held), id, held);
                items[id] = held;
            }
        }

        return changes;
    }

    public JsonObject Currencies(Dictionary<uint, Holding> now, bool complete)
    {
        var changes = new JsonObject();
        foreach (var (id, held, differs) in Compare(now.Keys.Union(currencies.Keys), now, currencies))
        {
            if (differs || (complete && held.Count > 0))
            {
                changes[Key(id)] = Entry(id, held);
                currencies[id] = held;
            }
        }

        return changes;
    }

    private static List<(uint Id, Holding Held, bool Differs)> Compare(
        IEnumerable<uint> ids, Dictionary<uint, Holding> now, Dictionary<uint, Holding> reported) =>
    [
        .. from id in ids
           let held = now.GetValueOrDefault(id)
           select (id, held, held != reported.GetValueOrDefault(id)),
    ];

    private static string Key(uint id) => id.ToString(CultureInfo.InvariantCulture);

    private JsonObject Entry(uint id, Holding held) => new() { ["name"] = sheets.ItemName(id), ["count"] = held.Count };

    private JsonObject WithMarks(JsonObject entry, uint id, Holding held)
    {
        if (sheets.IsConsumable(id))
        {
            entry["consumable"] = true;
        }

        if (held.IsMelded || sheets.IsRelic(id))
        {
            entry["precious"] = true;
        }

        return entry;
    }
}
