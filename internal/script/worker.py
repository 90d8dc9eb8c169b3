"""Serves Python functions to Gavel. worker.go describes the protocol, and adds the call of main."""

from __future__ import annotations

import sys

# The working folder must not shadow the modules below.
sys.path[:] = [entry for entry in sys.path if entry]

import codecs
import contextlib
import copy
import faulthandler
import functools
import importlib
import importlib.machinery
import inspect
import io
import json
import os
import signal
import socket
import types
import warnings
from collections.abc import Callable, Iterable, Iterator

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any


preloaded = set(sys.modules)
own_packages: set[str] = set()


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
    own_packages.add(top)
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

        if self.loop is not None:
            return
        # The app's import may have opened connections on a loop of its own.
        with warnings.catch_warnings(), contextlib.suppress(RuntimeError):
            warnings.simplefilter("ignore")
            self.loop = asyncio.get_event_loop()
        if self.loop is None or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self.loop)

    def wait(self, value: Any) -> Any:
        if not inspect.isawaitable(value):
            return value
        self.open()
        self.awaited = value
        return self.loop.run_until_complete(value)

    def print_awaited(self) -> None:
        """Adds the waiting coroutines, which are on no thread's stack, to faulthandler's report."""
        step = self.awaited
        while frame := getattr(step, "cr_frame", None):
            code = frame.f_code
            print(f'  Awaiting in "{code.co_filename}", line {frame.f_lineno} in {code.co_name}')
            step = step.cr_await


loop = Loop()


def load_with_loop(entry: dict[str, Any]) -> Any:
    """Loads a function. An app written for an async server may need the event loop while it is imported."""

    async def while_running() -> Any:
        return load(entry)

    try:
        return load(entry)
    except RuntimeError as error:
        if "no running event loop" in str(error):
            return loop.wait(while_running())
        if "no current event loop" not in str(error):
            raise
    loop.open()
    return load(entry)


class Caller:
    """Calls one function with the arguments that it asks for."""

    def __init__(self, entry: dict[str, Any], offered: list[str]) -> None:
        self.function = load_with_loop(entry)
        self.pairs = None if entry["spread"] else bind(self.function, offered)
        if inspect.iscoroutinefunction(self.function) or inspect.isasyncgenfunction(self.function):
            loop.open()  # so that its import is no part of the first call's latency

    def asks(self) -> list[str] | None:
        return None if self.pairs is None else [name for _, name in self.pairs]

    def __call__(self, values: dict[str, Any]) -> Any:
        if self.pairs is None:
            return self.function(**values)
        args, kwargs = [], {}
        for p, name in self.pairs:
            value = values[name]
            if value is None and p.default is not p.empty:
                value = p.default
            elif value is None:
                value = copy.copy(settings["empty"].get(name))
            if p.kind == p.POSITIONAL_ONLY or (p.name != name and p.kind != p.KEYWORD_ONLY):
                args.append(value)
            else:
                kwargs[p.name] = value
        return self.function(*args, **kwargs)


class Pieces(list):  # type: ignore[type-arg]  # Python 3.8 cannot subscript it
    """What a stream has yielded."""


PLAIN = (str, int, float, bool, type(None), dict, list)
settings: dict[str, Any] = {}


@functools.lru_cache(None)
def frameworks() -> Any:
    """Loads frameworks.py, which most functions never need."""
    module: Any = types.ModuleType("gavel_frameworks")
    exec(compile(settings["frameworks"], "<stdin>", "exec"), vars(module))
    module.worker = types.SimpleNamespace(own_packages=own_packages, is_data=is_data)
    return module


def start_tracing() -> Any:
    """Loads tracing.py, if the target has traces."""
    given = settings["tracing"]
    if not given:
        return None
    module: Any = types.ModuleType("gavel_tracing")
    try:
        exec(compile(given["source"], "<stdin>", "exec"), vars(module))
    except ImportError:
        raise Refusal(
            "traces needs OpenTelemetry; add it with: "
            "pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http"
        ) from None
    return module.Tracing(given["endpoint"], given["token"])


def finish(result: Any, pieces: Pieces) -> Any:
    """Waits for what a function returned, and reads it to its end. A stream goes into pieces as it comes."""
    if type(result) in PLAIN or isinstance(result, (str, dict)):
        return result
    if isinstance(result, Exception):
        raise result
    if inspect.iscoroutine(result):
        return finish(loop.wait(result), pieces)
    if not isinstance(result, (types.GeneratorType, types.AsyncGeneratorType)):
        if finisher := frameworks().finisher_of(result):
            return finish(finisher(result, pieces), pieces)
        if reader := frameworks().reader_of(result):
            return finish(reader(result), pieces)
    if inspect.isawaitable(result):
        return finish(loop.wait(result), pieces)
    if hasattr(result, "__aenter__") or hasattr(result, "__aiter__"):
        return finish(loop.wait(finish_async(result, pieces)), pieces)
    if hasattr(result, "__enter__") and not isinstance(result, Iterator):
        with result as entered:
            if isinstance(entered, Iterable):
                return finish(iter(entered), pieces)
            return entered if entered is result else finish(entered, pieces)
    if isinstance(result, Iterator):
        pieces.extend(result)
        return pieces
    return result


async def finish_async(result: Any, pieces: Pieces) -> Any:
    if hasattr(result, "__aiter__"):
        async for piece in result:
            pieces.append(piece)
        return pieces
    async with result as entered:
        if finisher := frameworks().finisher_of(entered):
            return await finisher(entered, pieces)
        if not hasattr(entered, "__aiter__"):
            raise Refusal(f"returned a {type(entered).__name__}, which is no answer; return what it gives")
        return await finish_async(entered, pieces)


def decoded(pieces: Pieces, whole: bool) -> list[Any]:
    """Turns bytes into text, even where a character spans two pieces, and leaves out None."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    kept = [decoder.decode(p) if isinstance(p, (bytes, bytearray)) else p for p in pieces if p is not None]
    decoder.decode(b"", final=whole)  # raises if the stream stops within a character
    return kept


def outcome_of(result: Any, whole: bool = True) -> dict[str, Any]:
    """Returns a finished result as the protocol has it."""
    streamed = isinstance(result, Pieces) and bool(settings["join"])
    if streamed:
        result = decoded(result, whole)
        if all(isinstance(piece, str) for piece in result):
            return {"value": "".join(result)}
    if isinstance(result, (bytes, bytearray)):
        return {"value": result.decode()}
    if isinstance(result, list) and result and (run := frameworks().read_events(result)):
        return {"value": run}
    outcome: dict[str, Any] = {"value": result._asdict() if hasattr(result, "_asdict") else result}
    if streamed:
        outcome["streamed"] = True
    if not is_plain(result) and (objects := frameworks().installed_objects(result)):
        outcome["objects"] = objects
    return outcome


def is_plain(result: Any) -> bool:
    """Looks as deeply as frameworks.installed_objects would, and spares most functions its loading."""
    if type(result) is not dict:
        return type(result) in PLAIN and not isinstance(result, list)
    return all(type(v[0] if type(v) is list and v else v) in PLAIN for v in result.values())


def answer(call: Caller, values: dict[str, Any], pieces: Pieces) -> tuple[str, Any]:
    """Calls a function, and returns what came of it with the protocol's mark."""
    try:
        outcome = outcome_of(finish(call(values), pieces))
    except BaseException as error:  # sys.exit too
        return broken_off(pieces, error)
    return ("=", outcome["value"]) if len(outcome) == 1 else ("*", outcome)


def broken_off(pieces: Pieces, error: BaseException) -> tuple[str, Any]:
    """Returns a failure, with what a stream or an agent had given by then."""
    with contextlib.suppress(Exception):  # the app's error matters more than one in reading its steps
        so_far = pieces or hasattr(error, "run_data") and frameworks().read_exception(error)
        if so_far and is_data(outcome := outcome_of(so_far, whole=False)):
            return "*", {**outcome, "error": describe(error)}
    return "!", describe(error)


def plain_data(value: Any) -> Any:
    """Turns what json cannot write into what it can: models, dataclasses, arrays, dates."""
    if isinstance(value, (bytes, bytearray)):
        return text_of(value)
    if isinstance(value, type):  # such as the schema of the answer that an interrupt waits for
        return value.__name__
    for method in ("model_dump", "to_dict", "dict", "tolist", "isoformat"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    if hasattr(value, "keys") and hasattr(value, "__getitem__"):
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


def text_of(data: bytes | bytearray) -> str:
    """Bytes within a reply that are no text, such as a signature or an image, become base64."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        import base64

        return base64.b64encode(data).decode()


encode = json.JSONEncoder(default=plain_data, allow_nan=False, ensure_ascii=False).encode
NOT_DATA = (TypeError, ValueError, RecursionError)


def is_data(value: Any) -> bool:
    try:
        encode(value)
    except NOT_DATA:
        return False
    return True


def line_of(mark: str, value: Any) -> str:
    try:
        return mark + encode(value)
    except NOT_DATA as error:
        if mark == "*" and "objects" in value:  # Gavel can still show their fields, or follow a path
            with contextlib.suppress(*NOT_DATA):
                return mark + encode(frameworks().fields_of(value))
        return "!" + encode(f"returned what JSON cannot hold: {error}")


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


def main(given: dict[str, Any]) -> None:
    settings.update(given)
    connection = socket.socket()
    connection.connect(("127.0.0.1", settings["port"]))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(settings["token"].encode())

    def send(mark: str, value: Any) -> None:
        connection.sendall(f"{line_of(mark, value)}\n".encode(errors="backslashreplace"))

    pieces = Pieces()

    def interrupted(_signal: int, _frame: types.FrameType | None) -> None:
        """Gavel interrupts a call that has timed out."""
        loop.print_awaited()
        with contextlib.suppress(OSError):
            send(*broken_off(pieces, Refusal("was interrupted")))
        os._exit(1)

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
            tracing = start_tracing()
            callers = [Caller(entry, settings["offered"]) for entry in settings["entries"]]
            if tracing:
                tracing.provide()
        finally:
            send("=", {"env": [f"{k}={v}" for k, v in set(os.environ.items()) - inherited]})
    except BaseException as error:
        send("!", describe(error))
        return
    signal.signal(signal.SIGINT, interrupted)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGINT, all_threads=False, chain=True)
    send("=", {"asks": [call.asks() for call in callers]})

    for line in connection.makefile("rb"):
        index, _, written = line.partition(b" ")
        values = json.loads(written)
        traceparent = values.pop("$traceparent", None)
        with tracing.within(traceparent) if traceparent else contextlib.nullcontext():
            try:
                send(*answer(callers[int(index)], values, pieces))
            except Exception as error:  # from an object's own way of writing itself
                send("!", describe(error))
        if traceparent:
            send("=", None)
        pieces.clear()
