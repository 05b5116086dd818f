using System;
using System.Threading.Tasks;

namespace XivMcp.Game.Readers;

/// <summary>Reads the game on the framework thread, and only while its memory can be trusted.</summary>
internal sealed class GameMemory(FrameQueue frames, Character character)
{
    private bool HasCharacter => character.IsLoggedIn && character.Id != 0;

    public static unsafe T* Require<T>(T* instance) where T : unmanaged =>
        instance is null ? throw new Refusal("The game has not loaded that yet. Try again in a moment.") : instance;

    public Task<T> ReadAsync<T>(Func<T> read) => frames.Run(() =>
        !HasCharacter ? throw new Refusal("No character is logged in. Ask the player to log in.")
        : character.IsLoading ? throw new Refusal("The game shows a loading screen. Try again in a moment.")
        : read());

    /// <summary>For what a loading screen leaves in place. Null without a character.</summary>
    public Task<T?> ReadIfLoggedInAsync<T>(Func<T> read) where T : class => frames.Run(() => HasCharacter ? read() : null);
}
