"""Which configuration serves a user."""

from dataclasses import dataclass, replace

from ragward.common.digest import digest
from ragward.policies.principals import Principal, composed
from ragward.query.prompts import INSTRUCTIONS
from ragward.query.settings import AnswerSettings, ExperimentSettings
from ragward.stores.retrieval.settings import RetrieverSettings

CONTROL, TRIAL = "control", "trial"


@dataclass(frozen=True)
class Arm:
    retrieval: RetrieverSettings
    instructions: str
    index_version: int | None = None  # None: the live one
    name: str | None = None  # None: outside any experiment


def usual_arm(retrieval: RetrieverSettings, answers: AnswerSettings) -> Arm:
    return Arm(retrieval, answers.instructions or INSTRUCTIONS)


def arm_of(usual: Arm, experiment: ExperimentSettings | None, principal: Principal) -> Arm:
    """The same on every gateway. Raising the share moves nobody out of the trial."""
    if experiment is None:
        return usual
    control = replace(usual, name=f"{experiment.name}:{CONTROL}")
    if int(digest(experiment.name, composed(principal.user))[:8], 16) / 16**8 >= experiment.share:
        return control
    changes = experiment.retrieval.model_dump(exclude_unset=True) if experiment.retrieval else {}
    return Arm(
        control.retrieval.model_copy(update=changes),
        experiment.instructions or control.instructions,
        experiment.index_version,
        f"{experiment.name}:{TRIAL}",
    )
