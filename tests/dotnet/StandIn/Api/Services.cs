using System.Numerics;
using Dalamud.Game.Chat;
using Dalamud.Game.ClientState.Conditions;
using Dalamud.Game.ClientState.GamePad;
using Dalamud.Game.ClientState.Objects.SubKinds;
using Dalamud.Game.ClientState.Objects.Types;
using Dalamud.Game.ClientState.Party;
using Dalamud.Game.Command;
using Dalamud.Game.Inventory;
using Dalamud.Game.Inventory.InventoryEventArgTypes;
using Dalamud.Game.Text;
using Dalamud.Game.Text.SeStringHandling.Payloads;
using Dalamud.Interface.ImGuiNotification;
using Lumina.Excel;
using Lumina.Excel.Sheets;

namespace Dalamud.Plugin.Services;

public interface IFramework
{
    delegate void OnUpdateDelegate(IFramework framework);

    event OnUpdateDelegate Update;

    bool IsInFrameworkUpdateThread { get; }

    Task RunOnFrameworkThread(Action action);
    Task<T> RunOnFrameworkThread<T>(Func<T> func);
}

public interface IClientState
{
    delegate void LogoutDelegate(int type, int code);

    event LogoutDelegate Logout;

    bool IsLoggedIn { get; }
    bool IsPvPExcludingDen { get; }
    uint TerritoryType { get; }
    uint MapId { get; }
}

public interface IPlayerState
{
    bool IsLoaded { get; }
    string CharacterName { get; }
    ulong ContentId { get; }
    short Level { get; }
    short EffectiveLevel { get; }
    bool IsLevelSynced { get; }
    RowRef<ClassJob> ClassJob { get; }
    RowRef<World> CurrentWorld { get; }
    RowRef<World> HomeWorld { get; }

    short GetClassJobLevel(ClassJob classJob);
    int GetClassJobExperience(ClassJob classJob);
}

public interface IPartyList : IReadOnlyCollection<IPartyMember>
{
    int Length { get; }
    uint PartyLeaderIndex { get; }
}

public interface IDutyState
{
    RowRef<ContentFinderCondition> ContentFinderCondition { get; }
}

public interface IObjectTable : IEnumerable<IGameObject>
{
    IPlayerCharacter? LocalPlayer { get; }
}

public interface ICondition
{
    bool this[ConditionFlag flag] { get; }
}

public interface IGamepadState
{
    Vector2 LeftStick { get; }
    Vector2 RightStick { get; }

    float Raw(GamepadButtons button);
}

public interface IGameInventory
{
    delegate void InventoryChangelogDelegate(IReadOnlyCollection<InventoryEventArgs> events);

    event InventoryChangelogDelegate InventoryChanged;

    ReadOnlySpan<GameInventoryItem> GetInventoryItems(GameInventoryType type);
}

public interface IDataManager
{
    ExcelSheet<T> GetExcelSheet<T>() where T : struct, IExcelRow<T>;
    SubrowExcelSheet<T> GetSubrowExcelSheet<T>() where T : struct, IExcelSubrow<T>;
}

public interface IGameGui
{
    bool OpenMapWithMapLink(MapLinkPayload mapLink);
}

public interface IChatGui
{
    delegate void OnHandleableChatMessageDelegate(IHandleableChatMessage message);

    event OnHandleableChatMessageDelegate ChatMessage;

    void Print(XivChatEntry chat);
    void Print(string message, string? messageTag = null, ushort? tagColor = null);
}

public interface ICommandManager
{
    bool AddHandler(string command, CommandInfo info);
    bool RemoveHandler(string command);
}

public interface INotificationManager
{
    IActiveNotification AddNotification(Notification notification);
}

public interface IPluginLog
{
    void Error(string messageTemplate, params object[] values);
    void Error(Exception? exception, string messageTemplate, params object[] values);
    void Warning(string messageTemplate, params object[] values);
}
