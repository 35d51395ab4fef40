"""Draws the README's chart: draw_chart.py < the frame benchmark's output > speed.svg"""

import math
import re
import sys
from html import escape

# The label, the name of its row in the benchmark's output, and the colour.
BARS = [
    ("ParaView's Contour", "Contour", "#b4b9c0"),
    ("Volume mapper (no mesh)", "Volume mapper, isosurface", "#7d848e"),
    ("Isoslab cpu", "Isoslab, cpu", "#5aa2dc"),
    ("Isoslab cuda", "Isoslab, cuda", "#145a96"),
]
WIDTH, LEFT, RIGHT, ROW = 760, 190, 80, 20

Cases = dict[str, list[float]]


def parse(output: str) -> Cases:
    cases = {}
    _, *parts = re.split(r"^(\w+) +filter .*\n", output, flags=re.MULTILINE)
    for name, rows in zip(parts[::2], parts[1::2], strict=True):
        # The fourth column is the whole wait.
        times = [re.search(rf"^{key}(?: +([\d.]+)){{4}}", rows, re.MULTILINE) for _, key, _ in BARS]
        triangles = re.search(r"\d+(,\d{3})+", rows)
        if all(times) and triangles:
            title = f"{name}: {int(triangles[0].replace(',', '')) / 1e6:.1f} million triangles"
            cases[title] = [float(time[1]) for time in times if time]
    return cases


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def duration(ms: float) -> str:
    return f"{ms / 1000:.3g} s" if ms >= 1000 else f"{ms:.3g} ms"


def draw(cases: Cases) -> str:
    powers = [math.log10(time) for times in cases.values() for time in times]
    low, high = math.floor(min(powers) - 0.3), max(powers)
    bottom = 36 + len(cases) * (len(BARS) + 1.4) * ROW

    def x_of(ms: float) -> float:
        return LEFT + (math.log10(ms) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    heading = "From a new isovalue to the frame in ParaView (logarithmic scale)"
    parts = [text(12, 24, heading, 'font-size="15"')]
    for tick in (10.0**power for power in range(low, math.floor(high) + 1)):
        parts.append(f'<path d="M{x_of(tick):.0f} 58V{bottom:.0f}" stroke="#e3e5e8"/>')
        parts.append(text(x_of(tick), bottom + 16, duration(tick), 'text-anchor="middle"'))
    y = 36.0
    for title, times in cases.items():
        y += 1.4 * ROW
        parts.append(text(12, y - 7, title, 'font-weight="bold"'))
        for (label, _, colour), time in zip(BARS, times, strict=True):
            parts.append(text(LEFT - 8, y + 12, label, 'text-anchor="end"'))
            parts.append(f'<path d="M{LEFT} {y:.0f}H{x_of(time):.0f}v15H{LEFT}" fill="{colour}"/>')
            parts.append(text(x_of(time) + 6, y + 12, duration(time)))
            y += ROW
    size = f'width="{WIDTH}" height="{bottom + 26:.0f}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>"])


if __name__ == "__main__":
    found = parse(sys.stdin.read())
    if not found:
        sys.exit("The input has no case with both peers, cpu and cuda.")
    print(draw(found))
