"""A support agent that calls three tools at once.

One works, one fails, and one is an agent with a tool of its own. With the OpenAI Agents SDK, a triage
agent first hands over to it.

Usage: team.py EMITTER/FRAMEWORK MODEL_URL TRACES_URL
"""

import os
import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

QUESTION = "Refund order 17, or send a new mug."
REFUSAL = "The bank refused."


def find_order(order: int) -> str:
    """Look up an order."""
    return f"Order {order} has shipped."


def count(item: str) -> str:
    """Count an item in the warehouse."""
    return f"3 of {item}"


def run_langchain():
    from langchain.agents import create_agent
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.tools import ToolException, tool
    from langchain_openai import ChatOpenAI

    class Policies(BaseRetriever):
        def _get_relevant_documents(self, query):
            return [Document("Broken mugs are replaced.")]

    @tool
    def refund(order: int) -> str:
        """Refund an order."""
        raise ToolException(REFUSAL)

    def ask_stock(input: str) -> str:
        """Ask the warehouse."""
        Policies().invoke("mug policy")
        stock = create_agent(ChatOpenAI(model="stock"), [count], name="stock")
        return stock.invoke({"messages": [("user", input)]})["messages"][-1].content

    refund.handle_tool_error = True
    support = create_agent(ChatOpenAI(model="support"), [find_order, refund, ask_stock], name="support")
    return support.invoke({"messages": [("user", QUESTION)]})["messages"][-1].content


def run_pydantic_ai():
    from pydantic_ai import Agent, ModelRetry

    def refund(order: int) -> str:
        """Refund an order."""
        raise ModelRetry(REFUSAL)

    async def ask_stock(input: str) -> str:
        """Ask the warehouse."""
        return (await Agent("openai-chat:stock", name="stock", tools=[count]).run(input)).output

    Agent.instrument_all()
    support = Agent("openai-chat:support", name="support", tools=[find_order, refund, ask_stock])
    return support.run_sync(QUESTION).output


def run_agents_sdk():
    from agents import Agent, Runner, function_tool

    def refund(order: int) -> str:
        """Refund an order."""
        raise RuntimeError(REFUSAL)

    stock = Agent("stock", model="stock", tools=[function_tool(count)])
    ask_stock = stock.as_tool("ask_stock", "Ask the warehouse.")
    tools = [function_tool(find_order), function_tool(refund), ask_stock]
    support = Agent("support", model="support", tools=tools)
    return Runner.run_sync(Agent("triage", model="triage", handoffs=[support]), QUESTION).final_output


def instrument(app):
    """Returns the function that runs the team."""
    if app == "openinference/langchain":
        from openinference.instrumentation.langchain import LangChainInstrumentor

        LangChainInstrumentor().instrument()
    elif app == "openllmetry/langchain":
        from opentelemetry.instrumentation.langchain import LangchainInstrumentor

        LangchainInstrumentor().instrument()
    elif app == "openinference/agents":
        from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

        OpenAIAgentsInstrumentor().instrument(
            exclusive_processor=True
        )  # or the SDK would export to OpenAI too
    elif app == "openllmetry/agents":
        from opentelemetry.instrumentation.openai_agents import OpenAIAgentsInstrumentor

        OpenAIAgentsInstrumentor(replace_existing_processors=True).instrument()

    return {"langchain": run_langchain, "pydantic": run_pydantic_ai, "agents": run_agents_sdk}[
        app.partition("/")[2]
    ]


def export_to(url):
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint=url)))
    trace.set_tracer_provider(provider)


if __name__ == "__main__":
    app, model_url, traces_url = sys.argv[1:]
    os.environ.update(OPENAI_BASE_URL=model_url, OPENAI_API_KEY="none")
    export_to(traces_url)
    instrument(app)()
