using Dalamud.Plugin;
using Dalamud.Plugin.Services;

namespace XivMcp;

/// <summary>What Dalamud hands the plugin.</summary>
internal sealed record Services(
    IDalamudPluginInterface Dalamud,
    IClientState Client,
    IPlayerState Player,
    IObjectTable Objects,
    ICondition Condition,
    IGamepadState Gamepad,
    IGameInventory Inventory,
    IPartyList Party,
    IDutyState Duty,
    IDataManager Data,
    IGameGui Gui,
    IChatGui Chat,
    ICommandManager Commands,
    INotificationManager Notifications,
    IDtrBar InfoBar);
