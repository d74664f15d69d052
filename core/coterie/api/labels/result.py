"""The result of `coterie.label`."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.analysis_result import RowAnalysisResult
from coterie.api.columns import DECIMALS, INFERRED_LABEL, LABEL_CONFIDENCE
from coterie.api.inputs import key_by_position
from coterie.api.labels.plan import LabelPlan
from coterie.api.learned_features.result import KIND, LearnedFeatures
from coterie.arrays import Bools, Floats, Ints
from coterie.engine.recipe import Step
from coterie.io.writers.export_table import ExportTable
from coterie.messages import Notice, format_count
from coterie.methods.labelling.answers import Answers, normalise_label, parse_round
from coterie.methods.labelling.base import ASK, MAX_GRAPH_ROWS
from coterie.methods.labelling.estimate import Estimate
from coterie.methods.labelling.learned import Comparison
from coterie.methods.labelling.question_file import build_question_columns
from coterie.methods.labelling.questions import Questions
from coterie.methods.labelling.spreading import Propagation
from coterie.tables.export import append_columns


class Labelling(RowAnalysisResult[LabelPlan]):
    """A label for each row: the user's own, or one that was inferred from similar rows."""

    _note_column = "label_note"
    _eager_attributes = ("_propagation",)

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        given_count, inferred_count = int(self.given.sum()), int(self.inferred.sum())
        if not given_count:
            return f"None of the {len(self.given):,} rows has a label yet."
        labels = (
            f"{format_count(given_count, 'given label')} in "
            f"{format_count(len(self.classes), 'class', 'classes')}"
        )
        return (
            f"{labels}, spread to {format_count(inferred_count, 'more row')}."
            if inferred_count
            else f"{labels}; none to infer."
        )

    @property
    def classes(self) -> tuple[str, ...]:
        """The distinct labels that were given."""
        return self._answers.classes

    @property
    def given(self) -> Bools:
        """Whether each row's label came from the user."""
        return self._answers.given

    @property
    def inferred(self) -> Bools:
        """Whether each row's label was inferred."""
        return ~self.given & (self._propagation.codes >= 0)

    @property
    def codes(self) -> Ints:
        """Each row's index in `classes`, or -1."""
        return np.where(self.given, self._answers.codes, self._propagation.codes)

    @property
    def labels(self) -> np.ndarray:
        """Each row's label: the given one, else the inferred one, else None."""
        return np.array([*self.classes, None], dtype=object)[self.codes]

    @property
    def confidence(self) -> Floats:
        """For each row, from 0 to 1, and 1 for a given label. It ranks rows, and is not calibrated."""
        return np.where(self.given, 1.0, self._propagation.confidence)

    def ask(self, count: int = ASK.default) -> Questions:
        """Choose the rows to label next.

        Parameters
        ----------
        count : int, default 20
            How many rows to choose.

        Returns
        -------
        Questions
            Its ``rows`` are positions: typical rows until there are two classes, then doubtful rows and
            spot checks.
        """
        return self._runner.get(self._plan.plan_questions(ASK.check_value(count)))

    def answer(self, labels: Any) -> Labelling:
        """Add a round of labels.

        Parameters
        ----------
        labels : dict or Series
            Labels by row position, or a Series on the input's index. None skips a row for good.

        Returns
        -------
        Labelling
            A new result.
        """
        rounds = [*self._plan.rounds, parse_round(key_by_position(self.table, labels))]
        result = Labelling(self._runner, self._step.with_settings(rounds=rounds))
        result._answers  # noqa: B018 (a bad label must raise here)
        return result

    def build_question_export(self, count: int = ASK.default) -> ExportTable:
        """Return the rows of `ask` with an empty answer column, to be filled in elsewhere."""
        questions = self.ask(count)
        return append_columns(
            self.table, build_question_columns(questions, len(self.table.frame)), questions.rows
        )

    @property
    def estimates(self) -> list[Estimate]:
        """The estimated accuracy after each round, once there are enough spot checks."""
        return self._runner.get(self._plan.estimates) if self._plan.rounds else []

    @property
    def estimate(self) -> Estimate | None:
        """The estimated accuracy of the inferred labels now, if there are enough spot checks."""
        estimates = self.estimates
        is_current = estimates and estimates[-1].round == len(self._plan.rounds) and self.inferred.any()
        return estimates[-1] if is_current else None

    @property
    def agreement(self) -> float | None:
        """The fraction of inferred labels that match the table's known label, if it has one."""
        if self.table.label is None:
            return None
        known_labels = self.table.frame[self.table.label].map(normalise_label).to_numpy(object)
        is_comparable = self.inferred & pd.notna(known_labels)
        return (
            float(np.mean(known_labels[is_comparable] == self.labels[is_comparable]))
            if is_comparable.any()
            else None
        )

    def compare_features(self) -> Comparison:
        """Test whether learned features help a classifier, by cross-validation on the given labels."""
        return self._runner.get(self._plan.feature_comparison)

    def learned_features(self, kind: str = KIND.default) -> LearnedFeatures:
        """Return features of one `kind`, learned from all rows: "centres", "pca" or "autoencoder"."""
        settings = {"kind": KIND.check_value(kind), "seed": self._plan.settings["seed"]}
        return LearnedFeatures(self._runner, Step("learn", settings, {"features": self._plan.prepare_step}))

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        graph, notices = self._runner.get(self._plan.rows).graph, list(super().notices)
        if len(graph.points) < len(graph.neighbour_indices):
            text = (
                f"Labels spread among a sample of {MAX_GRAPH_ROWS:,} rows; the others follow their nearest."
            )
            notices.append(Notice(text, "sampled"))
        if len(self.classes) == 1:
            text = f"Every given label is {self.classes[0]}, so every inferred one is too. Label other rows."
            notices.append(Notice(text, "one-class"))
        return tuple(notices)

    @property
    def left_out(self) -> Bools:
        """Whether each row took no part and has no given label."""
        return super().left_out & ~self.given

    @cached_property
    def _answers(self) -> Answers:
        return self._runner.get(self._plan.plan_answers())

    @cached_property
    def _propagation(self) -> Propagation:
        return self._runner.get(self._plan.propagation)

    def _build_columns(self) -> dict[str, Any]:
        labels = pd.Series(self.labels, dtype="str")
        return {
            "given_label": labels.where(self.given),
            INFERRED_LABEL: labels.mask(self.given),
            LABEL_CONFIDENCE: pd.Series(self.confidence.round(DECIMALS)).mask(self.given),
            "final_label": labels,
        }
