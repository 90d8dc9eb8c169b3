"""The agent as it is deployed: a FastAPI service that streams its words, and shows none of its steps."""

import json
from collections.abc import AsyncIterator

from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic import BaseModel
from support import graph, turn

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=50))
trace.set_tracer_provider(provider)

app = FastAPI()  # it continues the trace that a request's traceparent names


class Chat(BaseModel):  # type: ignore[misc]
    message: str
    thread: str
    approve: bool | None = None


async def events(chat: Chat) -> AsyncIterator[str]:
    stream = graph.astream(
        *turn(chat.message, chat.thread, chat.approve), stream_mode=["messages", "updates"]
    )
    async for mode, item in stream:
        if mode == "messages" and item[0].type != "tool" and item[0].text:
            yield f"data: {json.dumps({'text': item[0].text})}\n\n"
        if mode == "updates" and "__interrupt__" in item:
            waiting = item["__interrupt__"][0].value["action_requests"]
            yield f"data: {json.dumps({'paused_on': waiting})}\n\n"
    yield "data: [DONE]\n\n"


async def chat(request: Chat) -> StreamingResponse:
    return StreamingResponse(events(request), media_type="text/event-stream")


app.add_api_route("/chat", chat, methods=["POST"])
