// Generated from messages/src/limits.rs by: UPDATE_DOCS=1 cargo test -p xivmcp-messages
namespace XivMcp;

internal static class Limits
{
    public const int MessageBytes = 1048576;
    public const int JsonNesting = 64;
    public const int ClickGuardMs = 700;
    public const int InputChars = 4000;
}
