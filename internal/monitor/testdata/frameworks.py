"""Support bots that search, call a tool, answer and then ask a guard, each traced by its own instrumentation.

Usage: frameworks.py APP MODEL_URL TRACES_URL
"""

import os
import sys

from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from openai import OpenAI
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

app, model_url, traces_url = sys.argv[1:]
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint=traces_url)))
trace.set_tracer_provider(provider)
tracer = trace.get_tracer("shop")

QUESTION = "Where is order 17?"
POLICY = "Orders ship daily."


def find_order(order: int) -> str:
    """Look up an order."""
    return f"Order {order} has shipped."


class Policies(BaseRetriever):
    def _get_relevant_documents(self, query):
        return [Document(POLICY)]


def chat_model(name):
    return ChatOpenAI(model=name, base_url=model_url, api_key="none")


def ask_agent(question):
    prompt = "Help. " + Policies().invoke(question)[0].page_content
    agent = create_agent(chat_model("app"), [find_order], system_prompt=prompt)
    return agent.invoke({"messages": [("user", question)]})["messages"][-1]


def run_chain():
    answer = RunnableLambda(lambda values: ask_agent(values["question"])) | StrOutputParser()
    guard = (lambda values: "Is this safe? " + values["answer"]) | chat_model("guard") | StrOutputParser()
    RunnablePassthrough.assign(answer=answer).assign(safety=guard).invoke({"question": QUESTION})


def run_graph():
    def route(state):
        chat_model("guard").invoke("Which team? " + state["messages"][-1].content)

    def answer(state):
        return {"messages": [ask_agent(state["messages"][-1].content)]}

    def guard(state):
        chat_model("guard").invoke("Is this safe? " + state["messages"][-1].content)

    graph = StateGraph(MessagesState).add_sequence([route, answer, guard]).add_edge(START, "route")
    graph.compile().invoke({"messages": [{"role": "user", "content": QUESTION}]})


def search():
    documents = f'[{{"id": "orders.md", "content": "{POLICY}"}}]'
    found = {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": documents}
    tracer.start_span("search", attributes=found).end()


def run_client():
    client = OpenAI(base_url=model_url, api_key="none")
    tools = [{"type": "function", "name": "find_order", "parameters": {"type": "object"}}]
    items = [{"role": "user", "content": QUESTION}]
    with tracer.start_as_current_span("POST /chat"):
        search()
        call = client.responses.create(model="app", input=items, tools=tools).output[-1]
        result = {"type": "function_call_output", "call_id": call.call_id, "output": find_order(17)}
        items += [call.model_dump(exclude_none=True), result]
        answer = client.responses.create(model="app", input=items, tools=tools).output_text
        client.responses.create(model="guard", input="Is this safe? " + answer)


def run_pydantic_ai():
    from pydantic_ai import Agent

    os.environ.update(OPENAI_BASE_URL=model_url, OPENAI_API_KEY="none")
    Agent.instrument_all()
    with tracer.start_as_current_span("POST /chat"):
        search()
        answer = Agent("openai-chat:app", tools=[find_order]).run_sync(QUESTION).output
        Agent("openai-chat:guard").run_sync("Is this safe? " + answer)


emitter, _, kind = app.partition("/")
if emitter == "genai":
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_only"
    from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument()
elif app == "openinference/client":
    from openinference.instrumentation.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument()
elif emitter == "openinference":
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument()
elif emitter == "openllmetry":
    from opentelemetry.instrumentation.langchain import LangchainInstrumentor

    LangchainInstrumentor().instrument()

{"chain": run_chain, "graph": run_graph, "client": run_client, "agent": run_pydantic_ai}[kind]()
provider.shutdown()
