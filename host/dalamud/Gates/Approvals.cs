using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading.Tasks;

namespace XivMcp.Gates;

/// <summary>One plugin's questions in mid-call. While the host is late, they read as pending.</summary>
internal sealed class Approvals(Func<string, JsonObject, Task<JsonObject>> request, GateWait wait)
{
    // The questions that the host had not numbered in time, by the id that they were given here.
    private readonly ConcurrentDictionary<string, (string? CallId, Task<JsonObject> Answer)> lateQuestions = new();

    // A poll that was late answers the next one, so that polls do not pile up.
    private readonly ConcurrentDictionary<string, Task<JsonObject>> latePolls = new();

    public JsonObject Request(string? callId, JsonObject question)
    {
        question["callId"] = callId;
        var answer = request("RequestApproval", question);
        if (wait.Briefly(answer) is { } approval)
        {
            return approval;
        }

        var id = $"late-{Guid.NewGuid():N}";
        lateQuestions[id] = (callId, answer);
        return new() { ["approvalId"] = id, ["state"] = "pending" };
    }

    public JsonObject Get(string id)
    {
        var poll = latePolls.TryRemove(id, out var earlier) ? earlier : PollAsync(id);
        if (wait.Briefly(poll) is { } approval)
        {
            return approval;
        }

        latePolls[id] = poll;
        return new() { ["state"] = "pending" };
    }

    /// <summary>For a call that has ended.</summary>
    public void Forget(string callId)
    {
        foreach (var (id, _) in lateQuestions.Where(question => question.Value.CallId == callId))
        {
            lateQuestions.TryRemove(id, out _);
        }

        foreach (var (id, _) in latePolls.Where(poll => poll.Value.IsCompleted))
        {
            latePolls.TryRemove(id, out _);
        }
    }

    private async Task<JsonObject> PollAsync(string id)
    {
        var hostsId = lateQuestions.TryGetValue(id, out var question)
            ? (await question.Answer.ConfigureAwait(false)).Need<string>("approvalId")
            : id;
        return await request("GetApproval", new() { ["approvalId"] = hostsId }).ConfigureAwait(false);
    }
}
