"""Support bots that call a tool and answer, traced by Strands or by OpenLLMetry 0.52.

Usage: emitters.py APP MODEL_URL TRACES_URL

openllmetry-0.52.pb was captured from this script with opentelemetry-instrumentation-openai 0.52, whose pins
conflict with those of the current release.
"""

import json
import os
import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

app, model_url, traces_url = sys.argv[1:]
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint=traces_url)))
trace.set_tracer_provider(provider)

QUESTION = "Where is order 17?"
PROMPT = "Help. Orders ship daily."


def find_order(order: int) -> str:
    """Look up an order."""
    return f"Order {order} has shipped."


def run_strands():
    from strands import Agent, tool
    from strands.models.openai import OpenAIModel

    model = OpenAIModel(client_args={"base_url": model_url, "api_key": "none"}, model_id="app")
    Agent(model=model, tools=[tool(find_order)], system_prompt=PROMPT, callback_handler=None)(QUESTION)


def run_openllmetry():
    from openai import OpenAI
    from opentelemetry.instrumentation.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument()
    create = OpenAI(base_url=model_url, api_key="none").chat.completions.create
    tools = [{"type": "function", "function": {"name": "find_order", "parameters": {"type": "object"}}}]
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": QUESTION}]
    with trace.get_tracer("shop").start_as_current_span("POST /chat"):
        reply = create(model="app", messages=messages, tools=tools).choices[0].message
        call = reply.tool_calls[0]
        result = find_order(**json.loads(call.function.arguments))
        messages += [
            reply.model_dump(exclude_none=True),
            {"role": "tool", "tool_call_id": call.id, "content": result},
        ]
        create(model="app", messages=messages, tools=tools)


if app == "strands/latest":
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
run_openllmetry() if app == "openllmetry" else run_strands()
provider.shutdown()
