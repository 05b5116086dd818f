using System;

namespace XivMcp;

/// <summary>Something that was not done, with the cause and the next step in words for a person.</summary>
internal class Refusal(string message, int code = Refusal.Refused) : Exception(message)
{
    public const int Refused = -32000;
    public const int Stale = -32001;
    public const int MethodNotFound = -32601;

    /// <summary>The JSON-RPC error code.</summary>
    public int Code => code;
}

/// <summary>The host did not refuse: it could not be reached, or the connection ended.</summary>
internal sealed class HostUnreachable() : Refusal(
    "xivmcp is not running. Wait for its Ready message; the player can see why in /xivmcp.");
