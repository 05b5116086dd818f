using System;
using Dalamud.Plugin.Services;

namespace XivMcp.Game;

/// <summary>Tells a lost connection from a logout that somebody asked for.</summary>
internal sealed class Disconnects : IDisposable
{
    private readonly IClientState client;
    private bool connectionLost;

    public Disconnects(IClientState client)
    {
        this.client = client;
        client.Logout += OnLogout;
    }

    /// <summary>Whether the last logout was a lost connection. It says so once.</summary>
    public bool Take()
    {
        var lost = connectionLost;
        connectionLost = false;
        return lost;
    }

    public void Dispose() => client.Logout -= OnLogout;

    // The code is the number in the game's error box, such as 90002. An ordinary logout has 10000.
    private void OnLogout(int type, int code) => connectionLost = code is >= 90000 and < 91000;
}
