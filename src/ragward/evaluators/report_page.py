"""An assessment as one HTML file that loads nothing and runs nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape

from ragward.evaluators.intervals import Estimate
from ragward.evaluators.results import Assessment, EvaluationRun

_STYLE = """
:root { color-scheme: light dark; --line: #8885; --now: #2a78c2; --before: #8a8f98; --bad: #d0453a }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .3rem .5rem; border-bottom: 1px solid var(--line) }
td { overflow-wrap: break-word; max-width: 20rem }
.wide { overflow-x: auto } .failed { color: var(--bad) }
.plots { display: flex; flex-wrap: wrap; gap: 0 2rem } .plots section { flex: 1 1 22rem }
svg { width: 100%; font-size: 13px; fill: currentColor }
.grid { stroke: var(--line) } .now { fill: var(--now); stroke: var(--now) }
.before { fill: var(--before); stroke: var(--before) } .missed { fill: var(--bad) }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LEFT, _WIDTH, _ROW = 100, 360, 34
_RANKS = (("1", 1), ("2", 2), ("3", 3), ("4 to 5", 5), ("6 or later", 100))


def report_page(assessment: Assessment) -> str:
    run, comparison = assessment.run, assessment.comparison
    verdict = f"Failed: {'; '.join(assessment.failures)}." if assessment.failures else "Passed."
    about = f"Index version {run.index_version}, top {run.top_k} passages, questions: {len(run.questions)}."
    leaks = [[it.user, name, it.question] for it in run.questions for name in it.leaked]
    worse = [[it.question, it.user, it.falls] for it in comparison.worse] if comparison else []
    headings, *measures = assessment.table()
    grey = f" (grey: {comparison.against})" if comparison else ""
    body = [
        f"<h1>Evaluation</h1><p>{escape(about)}</p>",
        f'<p class="{"failed" if assessment.failures else "passed"}"><strong>{escape(verdict)}</strong></p>',
        _section("Leaks", _table(["user", "can read", "question"], leaks)),
        '<div class="plots">',
        _section(f"Means with 95% intervals{grey}", _means_plot(assessment)),
        _section("Rank of the first expected document", _ranks_plot(run)),
        "</div>",
        _section("Measures", _table(headings, measures)),
        _section("Questions that got worse", _table(["question", "user", "what fell"], worse)),
        _section("Every question", _questions(run)),
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>Ragward evaluation</title><style>{_STYLE}</style></head>"
        f"<body>{''.join(body)}</body></html>\n"
    )


def _section(title: str, content: str) -> str:
    return content and f"<section><h2>{escape(title)}</h2>{content}</section>\n"


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>\n"

    lines = "".join([line("th", headings), *(line("td", row) for row in rows)])
    return f'<div class="wide"><table>{lines}</table></div>' if rows else ""


def _questions(run: EvaluationRun) -> str:
    names = list(run.means())
    rows = [
        [
            it.question,
            it.user,
            it.outcome,
            *(f"{it.scores[name]:.2f}" if name in it.scores else "" for name in names),
            ", ".join(it.missed),
        ]
        for it in sorted(run.questions, key=lambda it: min(it.scores.values(), default=1))
    ]
    return _table(["question", "user", "outcome", *names, "missed"], rows)


def _means_plot(assessment: Assessment) -> str:
    means = assessment.run.means()
    before = assessment.comparison.before if assessment.comparison else {}
    bottom, shapes = len(means) * _ROW, []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        shapes.append(f'<line class="grid" x1="{_x(tick)}" x2="{_x(tick)}" y2="{bottom}"/>')
        shapes.append(f'<text x="{_x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick:g}</text>')
    for row, (name, mean) in enumerate(means.items()):
        middle = row * _ROW + _ROW // 2
        shapes += [_label(name, middle), _whiskers(mean, middle - 5 * (name in before), "now")]
        if name in before:
            shapes.append(_whiskers(before[name], middle + 6, "before"))
    return _svg("Each measure's mean and interval", bottom + 24, shapes) if means else ""


def _ranks_plot(run: EvaluationRun) -> str:
    counts = Counter(
        next(label for label, last in _RANKS if round(1 / score) <= last) if score >= 0.01 else "not found"
        for score in run.scores("mrr").values()
    )
    if not counts:
        return ""
    labels, shapes = [*(label for label, _ in _RANKS), "not found"], []
    for row, label in enumerate(labels):
        middle, width = row * _ROW + _ROW // 2, round(counts[label] / max(counts.values()) * (_WIDTH - 20))
        kind = "missed" if label == "not found" else "now"
        shapes += [
            _label(label, middle),
            f'<rect class="{kind}" x="{_LEFT}" y="{middle - 10}" width="{width}" height="20"/>',
            f'<text x="{_LEFT + width + 6}" y="{middle + 4}">{counts[label]}</text>',
        ]
    return _svg("Questions by the rank of their first expected document", len(labels) * _ROW + 24, shapes)


def _whiskers(mean: Estimate, y: int, kind: str) -> str:
    line = f'<line x1="{_x(mean.low or 0)}" x2="{_x(mean.high or 1)}" y1="{y}" y2="{y}" stroke-width="2"/>'
    dot = f'<circle cx="{_x(mean.value)}" cy="{y}" r="4"/>'
    return f'<g class="{kind}"><title>{mean.text()}</title>{line}{dot}</g>'


def _label(text: str, y: int) -> str:
    return f'<text x="{_LEFT - 10}" y="{y + 4}" text-anchor="end">{escape(text)}</text>'


def _x(value: float) -> int:
    return _LEFT + round(value * _WIDTH)


def _svg(title: str, height: int, shapes: Iterable[str]) -> str:
    box = f"0 0 {_LEFT + _WIDTH + 20} {height}"
    return f'<svg viewBox="{box}" role="img" aria-label="{escape(title)}">{"".join(shapes)}</svg>'
