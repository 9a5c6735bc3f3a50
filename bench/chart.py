"""Draws the seven workloads of bench-cpu's JSON as an SVG bar chart: chart.py RESULTS.json CHART.svg."""

import json
import sys
from fnmatch import fnmatch
from html import escape
from pathlib import Path
from typing import Any

# A label, a colour, and the pattern of the peers as people write them.
SYSTEMS = [
    ("Pantile", "#c2410c", "pantile"),
    ("C with OpenMP", "#475569", "c"),
    ("Kokkos", "#0f766e", "kokkos"),
    ("OCCA", "#1d4ed8", "occa"),
    ("OpenCL, fastest runtime", "#7e22ce", "opencl:?"),
]
WIDTH, LEFT, RIGHT, TOP = 760, 90, 110, 84
BAR, GAP = 13, 12

# The milliseconds of one system on one workload: with guards, and at its best with or without them.
Times = tuple[float, float]


def fastest(race: dict[str, Any], *patterns: str) -> float | None:
    entries = [entry for entry in race["entries"] if any(fnmatch(entry["peer"], pattern) for pattern in patterns)]
    times: list[float] = [entry["median_ms"] for entry in entries if "median_ms" in entry]
    return min(times, default=None)


def times_of(race: dict[str, Any]) -> dict[str, Times]:
    found = {}
    for label, _, pattern in SYSTEMS:
        guarded, best = fastest(race, pattern), fastest(race, pattern, pattern + "-unguarded")
        if guarded and best:
            found[label] = (guarded, best)
    return found


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, colour: str, opacity: float = 1) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 2}" fill="{colour}" opacity="{opacity}"/>'


def draw(workloads: dict[str, dict[str, Times]], machine: str) -> str:
    systems = [system for system in SYSTEMS if any(system[0] in times for times in workloads.values())]
    longest = max(times["Pantile"][1] / best for times in workloads.values() for _, best in times.values())
    scale = (WIDTH - LEFT - RIGHT) / longest
    parts = [
        text(12, 22, f"Speed beside Pantile's, longer is faster. {machine}", ' font-size="14" font-weight="bold"'),
        text(12, 40, "Solid: the kernel with its bounds guards. Pale, and after the slash: guards removed by hand."),
    ]
    x = 12.0
    for label, colour, _ in systems:
        parts += [bar(x, 54, 14, colour), text(x + 19, 64, label)]
        x += 40 + 6.5 * len(label)
    y = TOP
    for name, times in workloads.items():
        parts.append(text(LEFT - 8, y + len(times) * BAR / 2 + 3, name, ' text-anchor="end" font-size="13"'))
        for label, colour, _ in systems:
            if label not in times:
                continue
            guarded, best = times[label]
            solid, pale = (scale * times["Pantile"][1] / time for time in (guarded, best))
            figures = f"{guarded:.3g} / {best:.3g} ms" if best < guarded else f"{guarded:.3g} ms"
            parts += [bar(LEFT, y, pale, colour, 0.35), bar(LEFT, y, solid, colour)]
            parts.append(text(LEFT + pale + 5, y + 10, figures))
            y += BAR
        y += GAP
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" viewBox="0 0 {WIDTH} {y}"'
        ' font-family="sans-serif" font-size="11" fill="#1e293b">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    results = json.loads(Path(sys.argv[1]).read_text())
    races = {race["name"]: times_of(race) for race in results.get("races", []) if race["series"] == "workloads"}
    workloads = {name: times for name, times in races.items() if "Pantile" in times}
    if not workloads:
        sys.exit(f"{sys.argv[1]} has no time of Pantile's on any workload")
    device = results["devices"][0]
    Path(sys.argv[2]).write_text(draw(workloads, f"{device['description']}, {device['units']} workers"))


if __name__ == "__main__":
    main()
