"""The outcome of automatic choice."""

from dataclasses import dataclass

from coterie.arrays import Ints
from coterie.engine.declarations import Settings
from coterie.evaluation.model_selection.shortlist import RankedCandidate, Shortlist


@dataclass(frozen=True)
class Choice:
    shortlist: Shortlist
    sample: Ints
    """The points that the candidates' labels are for."""
    settings: Settings
    """The settings that give the same clusters when the winning method is named."""
    seed: int

    def get_settings(self, finalist: RankedCandidate) -> Settings:
        """Return the settings under which the method of `finalist` gives its clusters."""
        if finalist is self.shortlist.candidates[0]:
            return self.settings
        return {**finalist.candidate.settings, "seed": self.seed}
