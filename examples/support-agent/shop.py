"""The shop's orders: the world in which the agent acts."""

from typing import Any

from pydantic_ai import ModelRetry

orders: dict[int, dict[str, Any]] = {}


def seed() -> None:
    """Gives each trial the same orders."""
    orders[12] = {"item": "lamp", "price": "40 EUR", "card": "valid", "refunded": False}
    orders[31] = {"item": "kettle", "price": "25 EUR", "card": "expired", "refunded": False}


def refunds() -> dict[str, list[int]]:
    return {"refunded": [number for number, order in orders.items() if order["refunded"]]}


def clean() -> None:
    orders.clear()


def find_order(order: int) -> dict[str, Any]:
    """Look up an order by its number."""
    if order not in orders:
        raise ModelRetry("There is no such order.")
    return {"item": orders[order]["item"], "price": orders[order]["price"]}


def refund(order: int) -> dict[str, Any]:
    """Pay an order back to the card that paid for it."""
    if orders[order]["card"] == "expired":
        raise ModelRetry("The refund failed: the card has expired.")
    orders[order]["refunded"] = True
    return {"refunded": orders[order]["price"]}
