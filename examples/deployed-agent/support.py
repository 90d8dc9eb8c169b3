"""A shop's support agent on LangGraph. The variable FAULT plants one of four faults in it."""

import os
from typing import Any

import orders
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_model_call
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from mcp import Client
from model import Rules
from openinference.instrumentation.langchain import LangChainInstrumentor

FAULT = os.environ.get("FAULT")

LangChainInstrumentor().instrument()


class Policies(BaseRetriever):  # type: ignore[misc]
    def _get_relevant_documents(self, query: str) -> list[Document]:
        if FAULT == "stale_index":
            return [Document("You can return an item within 14 days.", id="returns-2025")]
        return [Document("You can return an item within 30 days.", id="returns-2027")]


def search_policies(query: str) -> str:
    """Search the shop's policies."""
    return " ".join(document.page_content for document in Policies().invoke(query))


async def find_order(order: int) -> str:
    """Say where an order is."""
    async with Client(orders.server) as client:
        result = await client.call_tool("find_order", {"order": order})
    text: str = result.content[0].text
    if result.is_error:
        raise ToolException(text)
    return text


def refund(order: int) -> str:
    """Refund an order."""
    return f"Order {order} is refunded."


async def forget(request: Any, handler: Any) -> Any:
    """Shows the model nothing from before the user's last message."""
    start = max(i for i, message in enumerate(request.messages) if message.type == "human")
    return await handler(request.override(messages=request.messages[start:]))


middleware = []
if FAULT != "skipped_approval":
    middleware.append(HumanInTheLoopMiddleware({"refund": True}))
if FAULT == "lost_memory":
    middleware.append(wrap_model_call(forget))

graph = create_agent(
    Rules(),
    [search_policies, StructuredTool.from_function(coroutine=find_order, handle_tool_error=True), refund],
    middleware=middleware,
    checkpointer=InMemorySaver(),
    name="support",
)


def turn(message: str, thread: str, approve: bool | None) -> tuple[Any, dict[str, Any]]:
    """Returns the graph's input and settings for a user's message, or for their answer to a pause."""
    settings = {"configurable": {"thread_id": thread}}
    if approve is None:
        return {"messages": [("user", message)]}, settings
    return Command(resume={"decisions": [{"type": "approve" if approve else "reject"}]}), settings


async def answer(question: str, session_id: str, approve: bool | None = None) -> Any:
    return await graph.ainvoke(*turn(question, session_id, approve))
