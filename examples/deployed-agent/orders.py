"""The shop's order system, as an MCP server with one tool."""

import os

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

ORDERS = {12: "Order 12 has shipped.", 31: "Order 31 is being packed."}

server = MCPServer("orders", log_level="CRITICAL")


def find_order(order: int) -> str:
    """Say where an order is."""
    if os.environ.get("FAULT") == "hidden_401":
        raise ToolError("401 Unauthorized: the token has expired")
    return ORDERS.get(order, f"There is no order {order}.")


server.add_tool(find_order)
