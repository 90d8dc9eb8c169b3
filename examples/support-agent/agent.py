"""A support agent on Pydantic AI. Rules stand in for its model, so that it needs no key."""

import re
from functools import partial

import shop
from pydantic_ai import Agent, AgentRunResult
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models.function import AgentInfo, FunctionModel

REFUNDED = "I have refunded order {order}. The money is on its way."
NOT_REFUNDED = (
    "I could not refund order {order}, as your card has expired. Please add a new one in your account."
)


def next_step(after_failed_refund: str, messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    parts = [part for message in messages for part in message.parts]
    said = " ".join(str(part.content) for part in parts if isinstance(part, UserPromptPart))
    numbers = re.findall(r"(?:order|number)\D{0,12}(\d+)", said, re.IGNORECASE)
    if not numbers:
        return ModelResponse([TextPart("What is your order's number?")])
    order, last = int(numbers[-1]), parts[-1]
    if not isinstance(last, ToolReturnPart):
        return ModelResponse([ToolCallPart("find_order", {"order": order})])
    if last.outcome != "success":
        reply = after_failed_refund if last.tool_name == "refund" else "I cannot find order {order}."
    elif last.tool_name == "refund":
        reply = REFUNDED
    elif shop.orders[order]["refunded"]:
        reply = "Is there anything else that I can do for you?"
    elif re.search("refund|money back", said, re.IGNORECASE):
        return ModelResponse([ToolCallPart("refund", {"order": order})])
    else:
        reply = f"I found order {order}, a {shop.orders[order]['item']}. How can I help?"
    return ModelResponse([TextPart(reply.format(order=order))])


def build(after_failed_refund: str) -> Agent[None, str]:
    return Agent(FunctionModel(partial(next_step, after_failed_refund)), tools=[shop.find_order, shop.refund])


memory: dict[str, list[ModelMessage]] = {}


def chat(agent: Agent[None, str], question: str, session_id: str) -> AgentRunResult[str]:
    result = agent.run_sync(question, message_history=memory.get(session_id))
    memory[session_id] = result.all_messages()
    return result


answer = partial(chat, build(NOT_REFUNDED))
answer_v2 = partial(chat, build(REFUNDED))  # says the same whether or not the refund worked
