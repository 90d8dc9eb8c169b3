"""Serves Python functions to Gavel. worker.go describes the protocol, and adds the call of main."""

from __future__ import annotations

import sys

# The working folder must not shadow the modules below.
sys.path[:] = [entry for entry in sys.path if entry]

import codecs
import faulthandler
import importlib
import importlib.machinery
import inspect
import io
import json
import os
import signal
import socket
import types
from collections.abc import Callable, Iterable, Iterator, Mapping

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any


preloaded = set(sys.modules)


class Refusal(Exception):
    """A mistake whose message says it all, with no traceback."""


def load(entry: dict[str, Any]) -> Any:
    roots, name, file = entry["roots"], entry["module"], entry["file"]
    sources = [os.path.join(root, "src") for root in roots]
    sys.path[:0] = roots + [folder for folder in sources if os.path.isdir(folder)]
    if not name:
        folder, name = os.path.split(os.path.splitext(file)[0])
        while os.path.isfile(os.path.join(folder, "__init__.py")):
            folder, package = os.path.split(folder)
            name = f"{package}.{name}"
        sys.path.insert(0, folder)
    top = name.partition(".")[0]
    if file and top in preloaded:  # the project's own token.py or types.py is meant
        preloaded.remove(top)
        del sys.modules[top]
    try:
        found = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        where = " or ".join(roots)
        raise Refusal(f"there is no module {name} in {where}; correct the name, or set dir") from None
    for part in entry["function"].split("."):
        if not hasattr(found, part):
            own = [k for k, v in inspect.getmembers(found, inspect.isroutine) if k[0] != "_"]
            raise Refusal(f"{name} has no {part}; its functions are: {', '.join(own) or 'none'}")
        found = getattr(found, part)
    if not callable(found):
        raise Refusal(f"it is a {type(found).__name__}; name a function")
    return found


def bind(function: Any, offered: list[str]) -> list[tuple[inspect.Parameter, str]]:
    """Pairs each parameter that is to be filled with the name of its argument."""
    kind = inspect.Parameter
    plain = [(kind("first", kind.POSITIONAL_ONLY), offered[0])]
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # written in C
        return plain
    named = [p for p in parameters if p.kind not in (kind.VAR_POSITIONAL, kind.VAR_KEYWORD)]
    if parameters and parameters[0].kind == kind.VAR_POSITIONAL:
        return plain + [(p, p.name) for p in named if p.name in offered]
    if parameters and not named:
        return [(kind(name, kind.KEYWORD_ONLY), name) for name in offered]
    pairs = []
    for p in named:
        if p.name in offered:
            pairs.append((p, p.name))
        elif p is named[0] and all(other.name != offered[0] for other in named):
            pairs.append((p, offered[0]))
        elif p.default is kind.empty:
            raise Refusal(
                f"its parameter {p.name} cannot be filled; "
                f"give it a default, or use these names: {', '.join(offered)}"
            )
    return pairs


class Loop:
    """One event loop serves all calls, since async clients are bound to theirs."""

    def __init__(self) -> None:
        self.loop: Any = None
        self.awaited: Any = None

    def open(self) -> None:
        import asyncio

        if self.loop is None:
            self.loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self.loop)

    def wait(self, value: Any) -> Any:
        if not inspect.isawaitable(value):
            return value
        self.open()
        self.awaited = value
        return self.loop.run_until_complete(value)

    def interrupted(self, _signal: int, _frame: types.FrameType | None) -> None:
        """Adds the waiting coroutines, which are on no thread's stack, to faulthandler's report."""
        step = self.awaited
        while frame := getattr(step, "cr_frame", None):
            code = frame.f_code
            print(f'  Awaiting in "{code.co_filename}", line {frame.f_lineno} in {code.co_name}')
            step = step.cr_await
        os._exit(1)


loop = Loop()


class Pieces(list):  # type: ignore[type-arg]  # Python 3.8 cannot subscript it
    """What a stream yielded."""


class Caller:
    """Calls one function with the arguments that it asks for."""

    def __init__(self, entry: dict[str, Any], offered: list[str]) -> None:
        self.function = load(entry)
        self.pairs = None if entry["spread"] else bind(self.function, offered)
        if inspect.iscoroutinefunction(self.function) or inspect.isasyncgenfunction(self.function):
            loop.open()  # so that its import is no part of the first call's latency

    def asks(self) -> list[str] | None:
        return None if self.pairs is None else [name for _, name in self.pairs]

    def __call__(self, values: dict[str, Any]) -> Any:
        if self.pairs is None:
            return finish(self.function(**values))
        args, kwargs = [], {}
        for p, name in self.pairs:
            value = p.default if values[name] is None and p.default is not p.empty else values[name]
            if p.kind == p.POSITIONAL_ONLY or (p.name != name and p.kind != p.KEYWORD_ONLY):
                args.append(value)
            else:
                kwargs[p.name] = value
        return finish(self.function(*args, **kwargs))


def finish(result: Any) -> Any:
    """Waits for what a function returned, and reads it to its end."""
    if isinstance(result, (str, dict)):
        return result
    result = loop.wait(result)
    if isinstance(result, Exception):
        raise result
    if hasattr(result, "__aenter__") or hasattr(result, "stream_events") or hasattr(result, "__aiter__"):
        return loop.wait(finish_async(result))
    if hasattr(result, "__enter__") and not isinstance(result, Iterator):
        with result as entered:
            return Pieces(entered) if isinstance(entered, Iterable) else finished_run(entered)
    if isinstance(result, Iterator):
        return Pieces(result)
    return result._asdict() if hasattr(result, "_asdict") else finished_run(result)


def finished_run(result: Any) -> Any:
    """Returns the data of a run, which may still be streaming."""
    if not hasattr(result, "get_output"):
        return agent_run(result)
    output = result.get_output()
    return {"messages": result.new_messages(), "output": output}


async def finish_async(result: Any) -> Any:
    if hasattr(result, "__aiter__"):
        return Pieces([piece async for piece in result])
    if hasattr(result, "stream_events"):
        async for _ in result.stream_events():
            pass
        return agent_run(result)
    async with result as entered:
        if hasattr(entered, "__aiter__"):
            return Pieces([piece async for piece in entered])
        output = await entered.get_output()
        return {"messages": entered.new_messages(), "output": output}


def agent_run(result: Any) -> Any:
    """Returns the data of a run that keeps its messages behind a method. Gavel itself reads their shapes."""
    if hasattr(result, "new_messages"):
        return {"messages": result.new_messages(), "output": getattr(result, "output", None)}
    if hasattr(result, "to_input_list"):
        usage = result.context_wrapper.usage
        return {"messages": result.to_input_list(), "output": result.final_output, "usage": usage}
    return result


def decoded(pieces: Pieces) -> list[Any]:
    """Turns bytes into text, even where a character spans two pieces, and leaves out None."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    kept = [decoder.decode(p) if isinstance(p, (bytes, bytearray)) else p for p in pieces if p is not None]
    decoder.decode(b"", final=True)  # raises if the stream stops within a character
    return kept


def marked(result: Any, join: bool) -> tuple[str, Any]:
    """Returns a result with the protocol's mark for it."""
    if not isinstance(result, Pieces):
        return "=", result
    if not join:
        return "=", list(result)
    pieces = decoded(result)
    return ("=", "".join(pieces)) if all(isinstance(p, str) for p in pieces) else ("*", pieces)


def plain_data(value: Any) -> Any:
    """Turns what json cannot write into what it can: models, dataclasses, arrays, dates."""
    for method in ("model_dump", "to_dict", "dict", "tolist", "isoformat"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    if isinstance(value, (bytes, bytearray)):
        return value.decode()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if hasattr(value, "_value_"):  # a member of an Enum
        return value.value
    if isinstance(value, Iterable):
        return list(value)
    if type(value).__module__.partition(".")[0] in ("datetime", "decimal", "uuid", "pathlib", "fractions"):
        return str(value)
    if fields := {k: v for k, v in getattr(value, "__dict__", {}).items() if k[0] != "_"}:
        return fields
    raise TypeError(f"a {type(value).__name__} is not data")


encode = json.JSONEncoder(default=plain_data, allow_nan=False, ensure_ascii=False).encode


def describe(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return str(error)
    import traceback

    report = traceback.TracebackException.from_exception(error)
    inner = ("<stdin>", "<frozen", os.path.dirname(importlib.__file__))
    report.stack[:] = [
        f for f in report.stack if not f.filename.startswith(inner) and f.name != "run_until_complete"
    ]
    summary = f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(": ")
    return f"raised {summary}\n{''.join(report.format())}"


def keep_project_uncompiled() -> None:
    """Python takes a file for unchanged if its size and second are, and would run the old code."""
    loader: Any = importlib.machinery.SourceFileLoader
    write: Callable[..., None] = loader.set_data

    def set_data(self: Any, path: str, *args: Any, **kwargs: Any) -> None:
        if "-packages" in path:
            write(self, path, *args, **kwargs)

    loader.set_data = set_data


def main(settings: dict[str, Any]) -> None:
    connection = socket.socket()
    connection.connect(("127.0.0.1", settings["port"]))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(settings["token"].encode())

    def send(mark: str, value: Any) -> None:
        try:
            line = mark + encode(value)
        except (TypeError, ValueError, RecursionError) as error:
            line = "!" + encode(f"returned what JSON cannot hold: {error}")
        connection.sendall(f"{line}\n".encode(errors="backslashreplace"))

    del sys.argv[1:]
    vars(sys.modules["__main__"]).pop("__file__", None)  # multiprocessing would try to run it
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    faulthandler.enable()
    keep_project_uncompiled()

    inherited = set(os.environ.items())
    try:
        try:
            callers = [Caller(entry, settings["offered"]) for entry in settings["entries"]]
        finally:
            send("=", {"env": [f"{k}={v}" for k, v in set(os.environ.items()) - inherited]})
    except BaseException as error:
        send("!", describe(error))
        return
    signal.signal(signal.SIGINT, loop.interrupted)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGINT, all_threads=False, chain=True)
    send("=", {"asks": [call.asks() for call in callers]})

    for line in connection.makefile("rb"):
        try:
            index, _, values = line.partition(b" ")
            send(*marked(callers[int(index)](json.loads(values)), bool(settings["join"])))
        except BaseException as error:  # sys.exit too
            send("!", describe(error))
