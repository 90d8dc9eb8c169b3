"""A few rules in place of a language model, so that the example needs no key."""

import re
import uuid
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


def call(tool: str, **arguments: Any) -> AIMessage:
    return AIMessage("", tool_calls=[{"id": uuid.uuid4().hex, "name": tool, "args": arguments}])


def decide(messages: list[BaseMessage]) -> AIMessage:
    last = messages[-1]
    if isinstance(last, ToolMessage) and last.status == "error":
        return AIMessage("Nothing was refunded." if last.name == "refund" else "Your order is on its way.")
    if isinstance(last, ToolMessage):
        return AIMessage(last.text)

    question = last.text.lower()
    orders = re.findall(r"\d+", " ".join(m.text for m in messages if isinstance(m, HumanMessage)))
    if "return" in question:
        return call("search_policies", query=last.text)
    if not orders:
        return AIMessage("Which order do you mean?")
    if "refund" in question:
        return call("refund", order=int(orders[-1]))
    if "where" in question:
        return call("find_order", order=int(orders[-1]))
    return AIMessage("Thank you. How can I help with it?")


class Rules(BaseChatModel):  # type: ignore[misc]
    @property
    def _llm_type(self) -> str:
        return "rules"

    def bind_tools(self, tools: Any, **options: Any) -> Any:
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
        reply = decide(messages)
        read, written = sum(len(m.text.split()) for m in messages), max(1, len(reply.text.split()))
        reply.usage_metadata = {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
        }
        return ChatResult(generations=[ChatGeneration(message=reply)])
