"""Prepares terminal output for the docs: gives it steady ids, and draws it as SVG."""

import re
from html import escape

STYLES = {
    "1": "font-weight:bold",
    "2": "fill:#8b949e",
    "31": "fill:#ff7b72",
    "32": "fill:#56d364",
    "33": "fill:#e3b341",
    "36": "fill:#79c0ff",
}
CODE = re.compile(r"\x1b\[(\d+)m")
CELL_WIDTH, LINE_HEIGHT, MARGIN = 7.9, 17, 14


class SteadyIds:
    """Numbers the emulator's random ids in the order in which they appear, so that a page can be compared."""

    def __init__(self) -> None:
        self.known: dict[str, str] = {}
        self.runs = 0

    def steady(self, output: str) -> str:
        def number(found: re.Match[str]) -> str:
            earlier = sum(it.startswith(f"{found[1]}-") for it in self.known)
            return self.known.setdefault(found[0], f"{found[1]}-{earlier + 1:017}")

        output = re.sub(r"([a-z]+)-[0-9a-f]{17}\b", number, re.sub(CODE, r"\g<0>\0", output)).replace("\0", "")
        self.runs += "Run id" in output
        output = re.sub(r"Run id: \w+", f"Run id: {self.runs:012}", output)
        return re.sub(r"\bin \d+s\b", "in 5s", output)

    def real(self, command: str) -> str:
        for real, steady in self.known.items():
            command = command.replace(steady, real)
        return command


def plain(text: str) -> str:
    return CODE.sub("", text)


def spans(line: str) -> str:
    active: list[str] = []
    drawn = ""
    for place, piece in enumerate(CODE.split(line)):
        if place % 2:
            active = [*active, STYLES[piece]] if piece in STYLES else []
        elif piece:
            drawn += f'<tspan style="{";".join(active)}">{escape(piece)}</tspan>'
    return drawn


def draw(output: str) -> str:
    lines = output.rstrip().split("\n")
    width = round(CELL_WIDTH * max(len(plain(line)) for line in lines)) + 2 * MARGIN
    height = LINE_HEIGHT * len(lines) + 2 * MARGIN
    rows = "\n".join(
        f'<text x="{MARGIN}" y="{MARGIN + 12 + LINE_HEIGHT * number}" xml:space="preserve">{spans(line)}</text>'
        for number, line in enumerate(lines)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="13" fill="#e6edf3">\n'
        f'<rect width="100%" height="100%" rx="6" fill="#0d1117"/>\n{rows}\n</svg>\n'
    )
