"""Draws a terminal's text as an SVG picture: picture.py <TEXT >SVG. The tests of the docs make the README's with it."""

import html
import itertools
import sys

from terminal import COLOUR

# The picture brings its own ground, so it reads the same on a light page and on a dark one.
DARK = {
    "ground": "#161b22",
    "": "#e6edf3",
    "2": "#9aa4b0",
    "31": "#ff7b72",
    "32": "#56d364",
    "33": "#e3b341",
    "36": "#56d4dd",
}
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.45, 19, 16


def rows_of(text, columns):
    """Lists of (character, colour codes), broken at the terminal's edge."""
    for line in text.rstrip("\n").split("\n"):
        pieces = ["", *COLOUR.split(line)]
        cells = [(letter, codes) for codes, run in zip(pieces[::2], pieces[1::2], strict=True) for letter in run]
        for start in range(0, len(cells) or 1, columns):
            yield cells[start : start + columns]


def span(text, codes, palette):
    codes = set(codes.split(";")) - {"", "0"}
    looks = [f' fill="{palette[code]}"' for code in sorted(codes & palette.keys())]
    looks += [' font-weight="bold"'] * ("1" in codes) + [' text-decoration="underline"'] * ("4" in codes)
    text = html.escape(text, quote=False)
    return f"<tspan{''.join(looks)}>{text}</tspan>" if looks else text


def picture(text, columns=80, palette=DARK):
    rows = list(rows_of(text, columns))
    width, height = round(columns * CELL_WIDTH) + 2 * MARGIN, len(rows) * CELL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f'<rect width="{width}" height="{height}" rx="6" fill="{palette["ground"]}" stroke="#6e7681"/>',
        f'<g font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="14" fill="{palette[""]}">',
    ]
    for number, row in enumerate(rows):
        runs = itertools.groupby(row, key=lambda cell: cell[1])
        spans = "".join(span("".join(letter for letter, _ in run), codes, palette) for codes, run in runs)
        if spans:
            lines.append(
                f'<text x="{MARGIN}" y="{MARGIN + 14 + number * CELL_HEIGHT}" xml:space="preserve">{spans}</text>'
            )
    return "\n".join([*lines, "</g>", "</svg>", ""])


if __name__ == "__main__":
    sys.stdout.write(picture(sys.stdin.read()))
