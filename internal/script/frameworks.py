"""Knows the objects of installed packages by their types, and turns them into data.

The worker loads this at the first result that is more than plain data. Wherever a framework has a JSON form
of its own, that is what is made here, so that Gavel reads a function and a service with the same code.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    Data = dict[str, Any]

# Their values are plain data, or classes that the user has had them make.
DATA_PACKAGES = {"numpy", "pandas", "pydantic", "attr", "msgspec"}
# Gavel reads the replies, messages and chunks of these as they write themselves.
CLIENTS = (
    "openai.",
    "anthropic.",
    "google.genai.",
    "ollama.",
    "litellm.",
    "groq.",
    "mistralai.",
    "langchain_core.",
    "pydantic_ai.messages.",
)

# Set by the worker, with is_data and own_packages: those of the user's code, which may be installed too.
worker: Any = None


def name_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}"


@functools.lru_cache(None)
def is_installed(cls: type) -> bool:
    package = cls.__module__.partition(".")[0]
    if package in worker.own_packages | DATA_PACKAGES or issubclass(cls, (str, int, float, dict, list)):
        return False
    file = getattr(sys.modules.get(cls.__module__), "__file__", None) or ""
    return ("site-packages" in file or "dist-packages" in file) and not hasattr(cls, "_member_map_")


@functools.lru_cache(None)
def kinds_of(cls: type) -> list[str]:
    """Names a class and its bases as PACKAGE.CLASS, since frameworks move classes between their modules."""
    return [f"{base.__module__.partition('.')[0]}.{base.__name__}" for base in cls.__mro__]


def is_a(value: object, *kinds: str) -> bool:
    cls: type = type(value)
    return any(kind in kinds for kind in kinds_of(cls))


def fields_of(value: Any, depth: int = 0, seen: set[int] | None = None) -> Any:
    """Returns all of an object that is data. Unlike model_dump, it keeps the fields of subclasses."""
    seen = set() if seen is None else seen
    cls: type = type(value)
    if depth > 30 or callable(value):
        return None
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, Mapping):
        return {str(key): fields_of(item, depth + 1, seen) for key, item in value.items()}
    if isinstance(value, (list, tuple, set)) and not hasattr(value, "_asdict"):
        return [fields_of(item, depth + 1, seen) for item in value]
    if not is_installed(cls):
        return value if worker.is_data(value) else None
    if id(value) in seen:
        return None
    # An object may well stand twice in a result, but a client's web of objects is walked only once.
    is_model = hasattr(cls, "model_fields") or hasattr(cls, "__dataclass_fields__")
    seen.add(id(value))
    fields = fields_of(public_fields(value), depth + 1, seen)
    if is_model and depth < 8:
        seen.remove(id(value))
    return fields


def public_fields(value: Any) -> Data:
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    fields = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    fields.update(getattr(value, "__dict__", {}))
    fields.update(getattr(value, "__pydantic_extra__", None) or {})
    return {name: item for name, item in fields.items() if not name.startswith("_")}


# LangGraph


def langgraph_output(output: Any) -> Data:
    return {"value": output.value, "interrupts": output.interrupts}


# Pydantic AI


def pydantic_ai_run(run: Any, output: Any) -> Data:
    messages = run.new_messages()
    usage = run.usage() if callable(run.usage) else run.usage
    # An agent that a tool runs adds to the usage, if it is given it, but not to the messages.
    delegated = usage.requests > sum(message.kind == "response" for message in messages)
    data = {"messages": messages, "output": output, "lacks_calls": delegated}
    return {**data, "usage": usage} if delegated else data


# The OpenAI Agents SDK


def agents_run(run: Any) -> Data:
    """Takes a result, or the run_data of an exception."""
    context = run.context_wrapper
    items: list[Data] = []
    names = {}
    for item in run.new_items:
        if item.type not in AGENTS_STEPS:
            continue
        raw = {**item.to_input_item(), "agent": item.agent.name}
        call_id = raw.get("call_id")
        if "name" in raw:
            names[call_id] = raw["name"]
        elif call_id in names and context.is_tool_approved(names[call_id], call_id) is False:
            raw["outcome"] = "denied"
        items.append(raw)
    origins = [getattr(item, "tool_origin", None) for item in run.new_items]
    return {
        "messages": items,
        "output": getattr(run, "final_output", None),
        "usage": context.usage,
        "paused_on": [
            {"id": waiting.call_id, "name": waiting.name, "arguments": waiting.arguments}
            for waiting in getattr(run, "interruptions", [])
        ],
        "lacks_calls": any(origin and origin.type == "agent_as_tool" for origin in origins),
    }


AGENTS_STEPS = {
    "message_output_item",
    "tool_call_item",
    "tool_call_output_item",
    "handoff_call_item",
    "handoff_output_item",
}


# LlamaIndex


def llama_index_response(response: Any, text: Any) -> Data:
    nodes = [
        {
            "node": {
                "id_": found.node_id,
                "ref_doc_id": found.node.ref_doc_id,
                "text": found.get_content(),
                "metadata": found.metadata,
            },
            "score": found.score,
        }
        for found in response.source_nodes
    ]
    data = {"response": text, "source_nodes": nodes, "metadata": getattr(response, "metadata", None)}
    return {**data, "sources": fields_of(response.sources)} if hasattr(response, "sources") else data


def llama_index_stream(response: Any) -> Data:
    return llama_index_response(response, "".join(response.response_gen))


async def llama_index_async_stream(response: Any) -> Data:
    return llama_index_response(response, "".join([text async for text in response.async_response_gen()]))


def llama_index_chat_stream(response: Any) -> Any:
    return llama_index_stream(response) if response.chat_stream else llama_index_async_stream(response)


def llama_index_events(events: list[Any]) -> Data:
    steps = [
        event for event in events if is_a(event, "llama_index.AgentOutput", "llama_index.ToolCallResult")
    ]
    chunks = [event.raw for event in events if is_a(event, "llama_index.AgentStream")]
    choices = [choice for chunk in chunks if isinstance(chunk, dict) for choice in chunk.get("choices", [])]
    endings = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
    return {"events": [fields_of(step) for step in steps], "finish_reason": endings[-1] if endings else None}


async def llama_index_workflow(handler: Any, so_far: list[Any]) -> Any:
    """An agent's events say more than its result: who made each call, and which were issued together."""
    if not handler.is_done():
        async for event in handler.stream_events():
            so_far.append(event)
    result = await handler
    if so_far and is_a(result, "llama_index.AgentOutput"):
        return {**fields_of(result), **llama_index_events(so_far)}
    return result


# smolagents


def smolagents_steps(steps: list[Data]) -> list[Data]:
    """Leaves out what repeats the whole conversation at every step."""
    bulky = ("model_input_messages", "observations_images", "task_images")
    return [fields_of({name: value for name, value in step.items() if name not in bulky}) for step in steps]


def smolagents_run(run: Any) -> Data:
    return {"output": run.output, "state": run.state, "steps": smolagents_steps(run.steps)}


def smolagents_events(events: list[Any]) -> Data:
    steps = [event.dict() for event in events if is_a(event, "smolagents.ActionStep")]
    final = [event.output for event in events if is_a(event, "smolagents.FinalAnswerStep")]
    state = "success" if final else "unfinished"
    return {"output": final[-1] if final else None, "state": state, "steps": smolagents_steps(steps)}


# Google ADK


def adk_event(event: Any) -> Any:
    return event.model_dump(exclude_none=True)


# Strands


def strands_result(result: Any) -> Data:
    """The metrics cover the agent's whole life, and their traces hold its messages."""
    latest = result.metrics.latest_agent_invocation
    cycles = result.metrics.traces[-len(latest.cycles) :] if latest and latest.cycles else []
    messages = [child.message for cycle in cycles for child in cycle.children if child.message]
    if result.message not in messages:
        messages.append(result.message)
    uses = [part["toolUse"] for message in messages for part in message["content"] if "toolUse" in part]
    if result.structured_output is not None:  # it came as a call of a tool that Strands made up for it
        made_up = {use["toolUseId"] for use in uses if use["name"] == type(result.structured_output).__name__}
        messages = [
            {**message, "content": without_calls(message["content"], made_up)} for message in messages
        ]
        messages = [message for message in messages if message["content"]]
    return {
        "message": result.message,
        "messages": messages,
        "stop_reason": result.stop_reason,
        "structured_response": result.structured_output,
        "usage": latest and {**latest.usage, "requests": len(cycles)},
        "lacks_calls": not cycles,
    }


def without_calls(parts: list[Data], call_ids: set[str]) -> list[Data]:
    def call_id(part: Data) -> Any:
        return (part.get("toolUse") or part.get("toolResult") or {}).get("toolUseId")

    return [part for part in parts if call_id(part) not in call_ids]


def strands_events(events: list[Any]) -> Data:
    events = [event for event in events if isinstance(event, dict)]
    if "result" in events[-1]:
        return strands_result(events[-1]["result"])
    return {"messages": [e["message"] for e in events if "message" in e], "stop_reason": "unfinished"}


# The Claude Agent SDK

CLAUDE_BLOCKS = {
    "TextBlock": "text",
    "ThinkingBlock": "thinking",
    "ToolUseBlock": "tool_use",
    "ToolResultBlock": "tool_result",
    "ServerToolUseBlock": "server_tool_use",
    "ServerToolResultBlock": "tool_result",
}


def claude_message(message: Any) -> Data:
    """Returns a message as Claude Code prints it, and as the SDK for TypeScript gives it."""
    if is_a(message, "claude_agent_sdk.ResultMessage"):
        return {"type": "result", **fields_of(message)}
    if not is_a(message, "claude_agent_sdk.AssistantMessage", "claude_agent_sdk.UserMessage"):
        return {"type": "system", "subtype": type(message).__name__, "session_id": ""}
    role = "user" if is_a(message, "claude_agent_sdk.UserMessage") else "assistant"
    inner = {**vars(message), "role": role, "id": getattr(message, "message_id", None)}
    if not isinstance(message.content, str):
        inner["content"] = [
            {"type": CLAUDE_BLOCKS.get(type(block).__name__, type(block).__name__), **vars(block)}
            for block in message.content
        ]
    return {
        "type": role,
        "message": inner,
        "parent_tool_use_id": message.parent_tool_use_id,
        "session_id": "",
    }


# What a function may return, by class. A reader may be a coroutine.
READERS: dict[str, Callable[[Any], Any]] = {
    "langgraph.GraphOutput": langgraph_output,
    "pydantic_ai.AgentRunResult": lambda run: pydantic_ai_run(run, run.output),
    "pydantic_ai.StreamedRunResultSync": lambda run: pydantic_ai_run(run, run.get_output()),
    "agents.RunResultBase": agents_run,
    "llama_index.Response": lambda response: llama_index_response(response, response.response),
    "llama_index.PydanticResponse": lambda response: llama_index_response(response, response.response),
    "llama_index.AgentChatResponse": lambda response: llama_index_response(response, response.response),
    "llama_index.StreamingResponse": llama_index_stream,
    "llama_index.AsyncStreamingResponse": llama_index_async_stream,
    "llama_index.StreamingAgentChatResponse": llama_index_chat_stream,
    "llama_index.AgentOutput": fields_of,
    "llama_index.ChatResponse": fields_of,
    "llama_index.CompletionResponse": fields_of,
    "crewai.CrewOutput": fields_of,
    "crewai.TaskOutput": fields_of,
    "crewai.LiteAgentOutput": fields_of,
    "smolagents.RunResult": smolagents_run,
    "google.LlmResponse": adk_event,
    "strands.AgentResult": strands_result,
    "claude_agent_sdk.ResultMessage": claude_message,
}


def reader_of(value: object) -> Callable[[Any], Any] | None:
    cls: type = type(value)
    return next((READERS[kind] for kind in kinds_of(cls) if kind in READERS), None)


def finisher_of(value: object) -> Callable[[Any, list[Any]], Any] | None:
    """For a run that is still going, returns what takes it to its end. That notes its progress in a list."""
    if is_a(value, "workflows.WorkflowHandler"):
        return llama_index_workflow
    if is_a(value, "agents.RunResultStreaming"):
        return finish_agents_stream
    if is_a(value, "pydantic_ai.StreamedRunResult"):
        return finish_pydantic_ai_stream
    if is_a(value, "crewai.StreamingOutputBase", "crewai.StreamSessionBase"):
        return finish_crewai_stream
    return None


async def finish_agents_stream(run: Any, so_far: list[Any]) -> Data:
    so_far.append(run)
    async for _ in run.stream_events():
        pass
    return agents_run(run)


async def finish_pydantic_ai_stream(run: Any, _so_far: list[Any]) -> Data:
    return pydantic_ai_run(run, await run.get_output())


def finish_crewai_stream(stream: Any, _so_far: list[Any]) -> Any:
    async def drain() -> Any:
        async for _ in stream:
            pass
        return stream.result

    if getattr(stream, "_async_iterator", None) is not None or not hasattr(stream, "__iter__"):
        return drain()
    for _ in stream:
        pass
    return stream.result


def read_events(events: list[Any]) -> Any:
    """Returns the data of a run from its events. It is None unless they are those of a known framework."""
    first, last = events[0], events[-1]
    package = type(first).__module__.partition(".")[0]
    if is_a(last, "pydantic_ai.AgentRunResultEvent"):
        return pydantic_ai_run(last.result, last.result.output)
    if is_a(first, "agents.RunResultStreaming"):
        return agents_run(first)
    if is_a(first, "google.LlmResponse"):
        return [adk_event(event) for event in events]
    if package == "claude_agent_sdk":
        return [claude_message(message) for message in events]
    if package == "smolagents":
        return smolagents_events(events)
    if any(is_a(event, "llama_index.AgentInput") for event in events):
        return llama_index_events(events)
    if is_a(last, "llama_index.ChatResponse", "llama_index.CompletionResponse"):  # each holds all so far
        return fields_of(last)
    if isinstance(first, dict) and "init_event_loop" in first:
        return strands_events(events)
    return None


def read_exception(error: BaseException) -> Data | None:
    """Returns the data of the run that an exception has ended, if it carries that."""
    run = getattr(error, "run_data", None)
    return agents_run(run) if is_a(run, "agents.RunErrorDetails") else None


def installed_objects(result: object) -> list[Data]:
    """Lists the objects of installed packages that a result is or holds. They are not all answer."""
    cls: type = type(result)
    if is_installed(cls):
        members: dict[Any, Any] = {"": result}
    elif isinstance(result, (list, tuple)) and not hasattr(result, "_asdict"):
        members = dict(enumerate(result))
    else:
        members = dict(result) if isinstance(result, Mapping) else public_fields(result)
    for key, member in list(members.items()):
        if isinstance(member, list) and member:
            members[f"{key}.0"] = member[0]
    classes: dict[Any, type] = {key: type(member) for key, member in members.items()}
    return [
        {"key": str(key), "type": name_of(found), "known": name_of(found).startswith(CLIENTS)}
        for key, found in classes.items()
        if is_installed(found)
    ]
