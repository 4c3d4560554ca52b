"""An assessment as one HTML file that loads nothing and runs nothing."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from ragward.evaluators.results import Assessment

_RANKS = {"1": 1, "2": 2, "3": 3, "4 to 5": 5, "6 or later": 100}


def report_page(assessment: Assessment) -> str:
    run, ranks = assessment.run, dict.fromkeys([*_RANKS, "not found"], 0)
    for score in run.scores("mrr").values():
        within = (label for label, last in _RANKS.items() if score and round(1 / score) <= last)
        ranks[next(within, "not found")] += 1
    worst_first = sorted(run.questions, key=lambda it: min(it.scores.values(), default=1))
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = environment.from_string(files(__package__).joinpath("report_page.html").read_text("utf-8"))
    return page.render(dict(assessment), measures=assessment.table(), ranks=ranks, questions=worst_first)
