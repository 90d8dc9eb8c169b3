"""A made-up shop agent that gives the same answer to the same conversation."""

refunded = {}


def answer(question, messages, session_id):
    usage = {"input_tokens": 12, "output_tokens": 3}
    if "crash" in question:
        raise ValueError("the till is jammed")
    if "order is" in question:
        calls = [
            {"id": "a", "name": "find_order", "arguments": {"order": 12}, "result": {"status": "paid"}},
            {"id": "b", "name": "find_parcel", "arguments": {"order": 12}, "error": "carrier is down"},
        ]
        return {"text": "I found order 12.", "tool_calls": calls, "usage": usage, "model": "shop-1"}
    if "refund" in question.lower():
        refunded[session_id] = [12]
        call = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": '{"order": 12, "eur": 20.50}'}}
        return {
            "messages": [
                {"role": "user", "content": question},
                {"role": "assistant", "content": "One moment.", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c", "content": "refunded"},
                {"role": "assistant", "content": "The money is on its way."},
            ]
        }
    if "ship" in question:
        documents = [{"id": "delivery", "text": "We ship within the EU."}]
        return {"text": "<think>Not in the EU.</think>Only within the EU.", "documents": documents, "tool_calls": []}
    return "Hello."


def state(session_id):
    return {"refunded": refunded.get(session_id, [])}
