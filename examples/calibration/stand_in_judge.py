"""Stands in for a judge model, so that the example needs no key. It is no use for a real app.

It reads no rubric. A sentence is supported if the context has it word for word, or if it declines.
The score is the least share of a sentence's words that the context has.
"""

import json
import re


def block(name: str, prompt: str) -> str:
    found = re.search(rf"^<({name}(?:[-_][0-9a-f]{{4,}})?)>\n(.*?)\n?</\1>", prompt, re.DOTALL | re.MULTILINE)
    return found[2] if found else ""


def unsupported(name: str, prompt: str) -> list[str]:
    context, sentences = block("context", prompt), re.split(r"(?<=[.!?]) ", block(name, prompt))
    return [s for s in sentences if s not in context and not re.search("cannot help|nicht helfen", s)]


def score(prompt: str) -> float:
    known = set(re.findall(r"\w+", block("context", prompt).lower()))
    sentences = [re.findall(r"\w+", sentence.lower()) for sentence in unsupported("answer", prompt)]
    return min((sum(word in known for word in words) / len(words) for words in sentences if words), default=1)


def complete(messages: list[dict[str, str]]) -> str:
    prompt = messages[-1]["content"]
    if block("answer_a", prompt):
        a, b = (len(unsupported(name, prompt)) for name in ("answer_a", "answer_b"))
        verdict = "A" if a < b else "B" if b < a else "tie"
        explanation = f"Unsupported sentences: {a} in A, {b} in B."
    elif claims := unsupported("answer", prompt):
        verdict, explanation = "fail", f'The context does not say "{claims[0]}"'
    else:
        verdict, explanation = "pass", "It claims nothing beyond the context."
    return json.dumps({"explanation": explanation, "verdict": verdict, "score": score(prompt)})
