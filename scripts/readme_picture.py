"""Draw the README's picture from the real output of an agent's failing run.

With `gavel` on PATH and the requirements of examples/deployed-agent installed, run:

    python scripts/readme_picture.py > docs/images/failure.svg
"""

import contextlib
import html
import os
import pty
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples" / "deployed-agent"
# Each command, with patterns of the first and the last line of its output to show.
SCENES = [
    ("gavel run", "FAIL", "FAIL"),
    ("gavel explain latest order-status", "^✗", "^  gate"),
]
COLUMNS, COLUMN_WIDTH, LINE_HEIGHT, MARGIN = 108, 7.8, 19, 18
ESCAPE = re.compile(r"\x1b\[([\d;]*)m")
# The class cN stands for the terminal's graphic code N.
STYLE = """
text { font: 13px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }
text { white-space: pre; fill: #e6edf3 }
.c1 { font-weight: bold } .c2 { fill: #9198a1 }
.c31 { fill: #ff7b72 } .c32 { fill: #56d364 } .c36 { fill: #79c0ff }
"""


def printed(command: str, folder: Path) -> list[str]:
    """Return the lines that the command prints to a terminal, with their colours."""
    reader, terminal = pty.openpty()
    env = os.environ | {"FAULT": "hidden_401", "TERM": "xterm", "NO_COLOR": ""}
    output = b""
    with subprocess.Popen(command.split(), cwd=folder, env=env, stdout=terminal):
        os.close(terminal)
        with contextlib.suppress(OSError):  # Linux ends a closed terminal with an error
            while chunk := os.read(reader, 4096):
                output += chunk
    os.close(reader)
    return output.decode().splitlines()


def excerpt(lines: list[str], first: str, last: str) -> list[str]:
    plain = [ESCAPE.sub("", line) for line in lines]
    start = next(i for i, line in enumerate(plain) if re.search(first, line))
    end = next(i for i, line in enumerate(plain) if i >= start and re.search(last, line))
    return lines[start : end + 1]


def spans(line: str) -> str:
    """Turn a coloured line into SVG, cut to the picture's width."""
    pieces = ["", *ESCAPE.split(line)]
    drawn, room = "", COLUMNS
    for codes, text in zip(pieces[::2], pieces[1::2], strict=True):
        classes = " ".join(f"c{code}" for code in codes.split(";") if code)
        shown = text if len(text) <= room else text[:room].rsplit(" ", 1)[0] + " …"
        if shown:
            drawn += f'<tspan class="{classes}">{html.escape(shown)}</tspan>'
        room -= len(text)
        if room < 0:
            break
    return drawn


def picture(lines: list[str]) -> str:
    width, height = round(COLUMNS * COLUMN_WIDTH) + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    rows = "".join(
        f'<text x="{MARGIN}" y="{MARGIN + 14 + row * LINE_HEIGHT}">{spans(line)}</text>\n'
        for row, line in enumerate(lines)
        if line
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg"'
        f' width="{width}" height="{height}" viewBox="0 0 {width} {height}">\n'
        f'<style>{STYLE}</style>\n<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n{rows}</svg>\n'
    )


def main() -> None:
    lines: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(EXAMPLE, Path(scratch, "agent"), ignore=shutil.ignore_patterns(".gavel"))
        for command, first, last in SCENES:
            lines += [f"\x1b[36m$ {command}", *excerpt(printed(command, folder), first, last), ""]
    sys.stdout.buffer.write(picture(lines[:-1]).encode())


if __name__ == "__main__":
    main()
