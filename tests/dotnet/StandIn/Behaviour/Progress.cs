using System.Collections;
using Dalamud.Game.ClientState.Party;
using Dalamud.Game.Text.SeStringHandling;
using Dalamud.Plugin.Services;
using FFXIVClientStructs.FFXIV.Client.Game;
using FFXIVClientStructs.FFXIV.Client.Game.UI;
using FFXIVClientStructs.FFXIV.Client.UI.Info;
using FFXIVClientStructs.FFXIV.Client.UI.Misc;
using FFXIVClientStructs.STD;
using Lumina.Excel;
using Lumina.Excel.Sheets;

namespace StandIn;

/// <summary>The character's quests, retainers, party and duty. For the framework thread only.</summary>
public sealed unsafe class Progress : IPartyList, IDutyState
{
    private const ulong Pipin = 71, Momo = 72;

    private readonly Framework framework;

    internal Progress(Framework framework)
    {
        this.framework = framework;
        *ItemFinderModule.Instance() = default;
        *InfoProxyCrossRealm.Instance() = default;
        *RetainerManager.Instance() = default;
        PlayerState.Instance()->MaxLevel = 100;
        UIState.Instance()->CurrentItemLevel = 5;
        WeatherManager.Instance()->WeatherId = 7;
        QuestManager.Instance()->NumLeveAllowances = 42;
        QuestManager.Instance()->NormalQuests[3] = new(245, 2);
        QuestManager.Complete.Clear();
        QuestManager.Complete.UnionWith([107, 1055]);
    }

    public List<Member> Party { get; } = [];
    public uint Duty { get; set; }

    public int Length => framework.Checked(Party.Count);
    public uint PartyLeaderIndex => 1;
    public RowRef<ContentFinderCondition> ContentFinderCondition => new(framework.Checked(Duty));

    int IReadOnlyCollection<IPartyMember>.Count => Length;

    /// <summary>As at a bell: Pipin is on a venture, and Momo has no job yet.</summary>
    public void FetchRetainers(DateTimeOffset ventureEnds)
    {
        var manager = RetainerManager.Instance();
        manager->IsReady = true;
        manager->Retainers[1] = new() { RetainerId = Momo, Name = new("Momo"), Level = 1 };
        manager->Retainers[0] = new()
        {
            RetainerId = Pipin,
            Name = new("Pipin"),
            ClassJob = 16,
            Level = 18,
            Gil = 2500,
            ItemCount = 2,
            MarketItemCount = 3,
            VentureId = 30,
            VentureComplete = (uint)ventureEnds.ToUnixTimeSeconds(),
        };
    }

    /// <summary>The item search's copies: 5 ore in the saddlebag, and with Pipin 20, 4 more of high quality, and 99 shards.</summary>
    public void KeepCopies(bool summonedThisLogin)
    {
        var finder = ItemFinderModule.Instance();
        var pipin = Singleton<ItemFinderRetainerInventory>.Address;
        (finder->IsSaddleBagCached, finder->SummonedThisLogin) = (true, summonedThisLogin ? Pipin : 0);
        (finder->PremiumSaddleBagItemIds[69], finder->PremiumSaddleBagItemCount[69]) = (GameData.IronOre, 5);
        (pipin->ItemIds[0], pipin->ItemCount[0]) = (GameData.IronOre, 20);
        (pipin->ItemIds[174], pipin->ItemCount[174]) = (GameData.IronOre + 1_000_000, 4);
        pipin->CrystalQuantities[0] = 99;
        finder->RetainerInventories.HoldOnly(Pipin, new(pipin));
    }

    /// <summary>Hands in the one quest that is accepted.</summary>
    public void CompleteQuest()
    {
        QuestManager.Complete.Add(QuestManager.Instance()->NormalQuests[3].QuestId);
        QuestManager.Instance()->NormalQuests[3] = default;
    }

    public void JoinAcrossWorlds(string leader)
    {
        var proxy = InfoProxyCrossRealm.Instance();
        (proxy->IsInCrossRealmParty, proxy->LocalPlayerGroupIndex) = (true, 2);
        proxy->CrossRealmGroups[2].GroupMemberCount = 1;
        proxy->CrossRealmGroups[2].GroupMembers[0] =
            new() { ContentId = 9, Name = new(leader), HomeWorld = 33, ClassJobId = 19, Level = 60, IsPartyLeader = true };
    }

    public IEnumerator<IPartyMember> GetEnumerator() => framework.Checked(Party).GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    public sealed record Member(ulong ContentId, SeString Name, RowRef<ClassJob> ClassJob, byte Level) : IPartyMember
    {
        public RowRef<Lumina.Excel.Sheets.World> World => new(33);
    }
}
