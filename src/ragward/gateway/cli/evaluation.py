"""`ragward eval`: golden sets, tuning and experiments."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ragward.common.errors import ConfigurationError
from ragward.gateway.cli.common import emit, json_option, note, open_workspace, operator
from ragward.gateway.cli.reporting import (
    VERSION,
    golden_option,
    golden_questions,
    progress_bar,
    render_assessment,
    table,
)

if TYPE_CHECKING:
    from ragward.evaluators.golden import GoldenQuestion
    from ragward.evaluators.runner import EvaluationRunner
    from ragward.evaluators.tuning import Tuning
    from ragward.gateway.workspace import Workspace

_NOTHING_REVIEWED = "No answer is approved, edited or up-voted, with sources that are unchanged since."


@click.group()
def eval() -> None:
    """Measure and tune quality, and compare an experiment's arms."""


def _floors(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    from ragward.evaluators.results import MEASURES

    floors = {}
    for text in texts:
        name, _, number = (part.strip().lower() for part in text.partition("="))
        if name not in MEASURES or not number.replace(".", "", 1).isdecimal() or float(number) > 1:
            raise click.BadParameter(f"write it like recall=0.8, for one of: {', '.join(MEASURES)}.")
        floors[name] = float(number)
    return floors


@eval.command()
@golden_option
@click.option("--index-version", type=VERSION, help="By default the live one.")
@click.option("--against", metavar="VERSION|FILE", help="Another index version, or an earlier run's JSON.")
@click.option("--top-k", type=click.IntRange(1, 100), help="How many passages are scored. By default 10.")
@click.option("--answers/--no-answers", default=True, help="Also write and grade answers. On by default.")
@click.option("--at-least", metavar="MEASURE=MEAN", multiple=True, callback=_floors, help="Fail below this.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write a report here.")
@json_option
def run(
    golden: Path | None,
    index_version: int | None,
    against: str | None,
    top_k: int | None,
    answers: bool,
    at_least: dict[str, float],
    html: Path | None,
    as_json: bool,
) -> None:
    """Run the golden set. A leak, a regression or a mean below its floor gives exit status 1."""
    from ragward.evaluators.report_page import report_page
    from ragward.evaluators.results import Assessment, Comparison, read_run
    from ragward.evaluators.runner import TOP_K
    from ragward.gateway.evaluating import open_runner

    earlier = read_run(Path(against)) if against and not against.isdecimal() else None
    top_k = top_k or (earlier.top_k if earlier else TOP_K)
    with open_workspace() as workspace, open_runner(workspace, operator()) as runner:
        questions, indexer = _required_questions(workspace, runner, golden), workspace.indexer
        versions = [indexer.version(index_version) if index_version else indexer.live()]
        if against and not earlier:
            versions.append(indexer.version(VERSION(against)))
            against = f"version {against}"
        with progress_bar("Asking", len(questions) * len(versions)) as progress:
            now, *other = [
                runner.run(questions, version, answers=answers, top_k=top_k, progress=progress)
                for version in versions
            ]
    comparison = Comparison.of(earlier or other[0], now, against) if against else None
    assessment = Assessment.of(now, comparison, workspace.settings.evaluation.tolerance, at_least)
    emit(assessment.to_json() if as_json else render_assessment(assessment))
    if workspace.settings.evaluation.judge and (
        local := sum(it.graded_by == "local" for it in now.questions)
    ):
        note(f"Graded locally, for want of an answer that the judge may receive: {local}.")
    if html:
        html.write_text(report_page(assessment), encoding="utf-8", errors="replace")
    if assessment.failures:
        raise click.ClickException(f"The evaluation failed: {'; '.join(assessment.failures)}.")


@eval.command()
def draft() -> None:
    """Print a golden set drawn from approved, edited and up-voted answers."""
    from ragward.evaluators.golden import golden_yaml
    from ragward.gateway.evaluating import reviewed_of
    from ragward.guards.pii.placeholders import PLACEHOLDER

    with open_workspace() as workspace:
        questions = reviewed_of(workspace, operator()).golden()
    if not questions:
        raise click.ClickException(_NOTHING_REVIEWED)
    emit(golden_yaml(questions).rstrip())
    if masked := sum(bool(PLACEHOLDER.search(f"{it.question} {it.answer}")) for it in questions):
        note(f"Entries with placeholders: {masked}. Put the values in, or delete those entries.")


@eval.command()
@click.option("--provider", required=True, help="The [llms.<name>] that will train on the rows.")
def export(provider: str) -> None:
    """Print those answers, masked, in OpenAI's fine-tuning format."""
    from ragward.gateway.evaluating import reviewed_of

    name = provider.removeprefix("llm:")
    with open_workspace() as workspace:
        if name not in workspace.settings.llms:
            raise ConfigurationError(f"There is no section [llms.{name}]. Name the provider that will train.")
        reviewed = reviewed_of(workspace, operator())
        conversations, withheld = reviewed.training_rows(name, workspace.usual_arm.instructions)
    if not conversations and not withheld:
        raise click.ClickException(_NOTHING_REVIEWED)
    for messages in conversations:
        emit({"messages": messages})
    note(f"Rows: {len(conversations)}. Left out, as llm:{name} may not receive their passages: {withheld}.")


@eval.command()
@json_option
def calibrate(as_json: bool) -> None:
    """Propose the gate's threshold from reviewers' decisions."""
    from ragward.gateway.evaluating import reviewed_of

    with open_workspace() as workspace:
        found = reviewed_of(workspace, operator()).calibration(workspace.settings.faithfulness.threshold)
    rows = [["", "threshold", f"of {found.approved} approved, pass", f"of {found.rejected} rejected, stop"]]
    for name, it in (("today", found.current), ("proposed (cross-validated)", found.proposed)):
        rows.append([name, f"{it.threshold:g}", f"{it.approved_passed:.0%}", f"{it.rejected_stopped:.0%}"])
    setting = _toml({"faithfulness": {"threshold": found.proposed.threshold}})
    emit(found if as_json else f"{table(rows)}\n\n{setting}")


@eval.command()
@golden_option
@click.option(
    "--seconds", type=click.IntRange(min=1), default=600, show_default=True, help="The time budget."
)
@json_option
def tune(golden: Path | None, seconds: int, as_json: bool) -> None:
    """Search for better retrieval settings on half the golden set, and report on the other half."""
    from ragward.evaluators.tuning import Tuner
    from ragward.gateway.evaluating import open_runner, releases_of

    with open_workspace() as workspace, open_runner(workspace, operator()) as runner:
        questions = _required_questions(workspace, runner, golden)
        found = Tuner(releases_of(workspace, operator(), note), runner, seconds).tune(questions)
    emit(found.to_json() if as_json else _render_tuning(found))


@eval.command()
@click.argument("experiment", required=False)
@click.option("--since", help="A date or time, in UTC unless it says otherwise.")
@click.option("--until", help="A date, which is included, or a time.")
@json_option
def compare(experiment: str | None, since: str | None, until: str | None, as_json: bool) -> None:
    """Compare the arms of EXPERIMENT, or of the one in the settings."""
    from ragward.common.strict import validate
    from ragward.compliance.filters import AuditFilters
    from ragward.evaluators.outcomes import compare_arms

    period = validate(AuditFilters, {"since": since, "until": until}, "compare")
    with open_workspace() as workspace:
        running = workspace.settings.experiment
        if not (name := experiment or (running.name if running else None)):
            raise click.UsageError("The settings have no [experiment]. Name an earlier one.")
        found = compare_arms(workspace.audit, operator(), name, period)
    rows: list[list[object]] = [
        [name, "control", "trial", "difference (95% interval)"],
        ["users", *found.users.values(), ""],
        ["questions", *found.questions.values(), ""],
    ]
    for measure, it in found.measures.items():
        mark = " *" if it.difference.excludes_zero else ""
        rows.append([measure, it.control.text(), it.trial.text(), it.difference.text("+.3f") + mark])
    legend = "* The interval excludes zero. Intervals need five users in an arm."
    emit(found if as_json else f"{table(rows)}\n{legend}")


def _required_questions(
    workspace: Workspace, runner: EvaluationRunner, golden: Path | None
) -> list[GoldenQuestion]:
    if questions := golden_questions(workspace, runner, golden):
        return questions
    raise click.ClickException("There is no golden set. Write golden.yaml in the workspace, or use --golden.")


def _render_tuning(found: Tuning) -> str:
    (today, _), best, (before, after) = found.trials[0], found.best, found.recall_at_top_k
    lines = [
        f"Settings tried: {len(found.trials)}{'' if found.finished else ', until the time ran out'}.",
        "The best, on the questions that were not tuned on:",
        render_assessment(found.held_out),
    ]
    top_k = best.retrieval.top_k
    recall = f"Recall@{today.retrieval.top_k} is {before:.3f} today; Recall@{top_k} would be {after:.3f}."
    if found.is_better:
        lines += [recall, "That ranks better than today's settings.", "", _toml(best.settings())]
        if best.chunk_tokens != today.chunk_tokens:
            lines.append("# Then run `ragward index build` and `ragward index promote`.")
    elif found.only_finds_more:
        lines += [recall, "No other ranking was better, but more passages find more.", ""]
        lines.append(_toml({"retrieval": {"top_k": top_k}}))
    else:
        lines.append("That is no evidence of a better ranking, so today's settings can stay.")
    return "\n".join(lines)


def _toml(sections: dict[str, dict[str, Any]]) -> str:
    return "\n".join(
        line
        for section, values in sections.items()
        for line in (f"[{section}]", *(f"{key} = {json.dumps(value)}" for key, value in values.items()))
    )
