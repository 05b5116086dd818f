using System.Net.Http.Json;

namespace Tests.Harness;

internal static class Http
{
    private static readonly HttpClient Client = new(new SocketsHttpHandler { UseProxy = false });

    public static Task<HttpResponseMessage> SendAsync(string url, string token, JsonNode? body, string? mcpSession = null)
    {
        var request = new HttpRequestMessage(body is null ? HttpMethod.Get : HttpMethod.Post, url)
        {
            Content = body is null ? null : JsonContent.Create(body),
            Headers = { { "Authorization", $"Bearer {token}" }, { "Accept", "application/json, text/event-stream" } },
        };
        if (mcpSession is not null)
        {
            request.Headers.Add("Mcp-Session-Id", mcpSession);
        }

        return Client.SendAsync(request);
    }
}
