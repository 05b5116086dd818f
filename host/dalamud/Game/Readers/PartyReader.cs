using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Dalamud.Plugin.Services;
using FFXIVClientStructs.FFXIV.Client.UI.Info;

namespace XivMcp.Game.Readers;

/// <summary>The members of the character's party.</summary>
internal sealed class PartyReader(IPartyList party, Character character, GameMemory game, Sheets sheets)
{
    public Task<JsonObject> GetAsync() =>
        game.ReadAsync(() => new JsonObject { ["members"] = (party.Length > 0 ? OnThisWorld() : AcrossWorlds()).ToJson() });

    private IEnumerable<JsonObject> OnThisWorld() => party.Select((member, index) => Describe(
        member.ContentId, member.Name.TextValue, member.World.RowId, member.ClassJob.RowId, member.Level, index == party.PartyLeaderIndex));

    // Such a party is in the party list only once it has entered a duty.
    private unsafe IEnumerable<JsonObject> AcrossWorlds()
    {
        var proxy = InfoProxyCrossRealm.Instance();
        if (proxy is null || !proxy->IsInCrossRealmParty || proxy->LocalPlayerGroupIndex >= proxy->CrossRealmGroups.Length)
        {
            return [];
        }

        ref var own = ref proxy->CrossRealmGroups[proxy->LocalPlayerGroupIndex];
        return own.GroupMembers.ToArray().Take(own.GroupMemberCount).Select(member => Describe(
            member.ContentId, member.NameString, (uint)member.HomeWorld, member.ClassJobId, member.Level, member.IsPartyLeader));
    }

    private JsonObject Describe(ulong id, string name, uint world, uint job, byte level, bool leads) => new()
    {
        ["name"] = name,
        ["world"] = sheets.WorldName(world),
        ["job"] = job == 0 ? null : sheets.JobName(job),
        ["level"] = level == 0 ? null : level,
        ["leader"] = leads,
        ["you"] = id == character.Id,
    };
}
