namespace XivMcp.Game;

/// <summary>Syncs around a call of an in-game tool without being asked, which saves the host's round trips. For the framework thread.</summary>
internal interface ICallSync
{
    /// <summary>Looks at the game. Gives the number of States so far, unless that look found a change or must wait for one.</summary>
    long? StatesSentIfUnchanged();

    /// <summary>The next State is to name this call, since the host did not wait to hear that it would run.</summary>
    void RunsOnCondition(string callId);
}
