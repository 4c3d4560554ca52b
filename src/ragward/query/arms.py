"""Which configuration serves a user."""

from dataclasses import dataclass

from ragward.common.digest import digest
from ragward.gateway.settings import Settings
from ragward.policies.principals import Principal, composed
from ragward.query.prompts import INSTRUCTIONS
from ragward.stores.retrieval.settings import RetrieverSettings

CONTROL, TRIAL = "control", "trial"


@dataclass(frozen=True)
class Arm:
    retrieval: RetrieverSettings
    instructions: str
    index_version: int | None = None  # None: the live one
    name: str | None = None  # None: outside any experiment


def usual_arm(settings: Settings, name: str | None = None) -> Arm:
    return Arm(settings.retrieval, settings.answers.instructions or INSTRUCTIONS, name=name)


def arm_of(settings: Settings, principal: Principal) -> Arm:
    """The same on every gateway. Raising the share moves nobody out of the trial."""
    experiment = settings.experiment
    if experiment is None:
        return usual_arm(settings)
    control = usual_arm(settings, f"{experiment.name}:{CONTROL}")
    if int(digest(experiment.name, composed(principal.user))[:8], 16) / 16**8 >= experiment.share:
        return control
    changes = experiment.retrieval.model_dump(exclude_unset=True) if experiment.retrieval else {}
    return Arm(
        control.retrieval.model_copy(update=changes),
        experiment.instructions or control.instructions,
        experiment.index_version,
        f"{experiment.name}:{TRIAL}",
    )
