"""The official Python client, taking its orders from apps.js as lines of JSON."""

import asyncio
import json
import sys
from collections.abc import AsyncIterable
from contextlib import AsyncExitStack
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ToolListChangedNotification


def tell(**event: Any) -> None:
    print(json.dumps(event), flush=True)


async def next_order() -> Any:
    return json.loads(await asyncio.to_thread(sys.stdin.readline) or "null")


async def on_message(message: object) -> None:
    if isinstance(message, ToolListChangedNotification):
        tell(listChanged=True)


async def on_progress(progress: float, total: float | None, message: str | None) -> None:
    tell(progress=message)


async def follow(subscription: AsyncIterable[object]) -> None:
    async for _ in subscription:
        tell(listChanged=True)


async def connect(stack: AsyncExitStack, setup: dict[str, Any]) -> Client:
    if "stdio" in setup:
        server = StdioServerParameters(**setup["stdio"])
    else:
        http = httpx2.AsyncClient(headers=setup["headers"], timeout=120, trust_env=False)
        await stack.enter_async_context(http)
        server = streamable_http_client(setup["url"], http_client=http)
    if setup["version"] < "2026":
        client = Client(server, mode="legacy", message_handler=on_message)
        return await stack.enter_async_context(client)
    client = await stack.enter_async_context(Client(server))
    subscription = await stack.enter_async_context(client.listen(tools_list_changed=True))
    stack.callback(asyncio.create_task(follow(subscription)).cancel)
    return client


async def main() -> None:
    async with AsyncExitStack() as stack:
        client = await connect(stack, await next_order())
        tell(answer=[client.server_info.name, client.protocol_version])
        while (order := await next_order()) is not None:
            if "name" in order:
                result = await client.call_tool(order["name"], order["args"], None, on_progress)
                tell(answer=result.model_dump(mode="json", by_alias=True))
            else:
                tell(answer=[tool.name for tool in (await client.list_tools()).tools])


asyncio.run(main())
