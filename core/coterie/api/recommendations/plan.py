"""From a recommend step to its tasks: the interactions, a slow fit, and a slow score on held-out items."""

from dataclasses import dataclass
from typing import Any

from scipy.sparse import csr_array

from coterie.api.plans.baskets import plan_basket_form
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.arrays import State
from coterie.engine.declarations import Settings, get_method, resolve_settings
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.messages import InputError
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.extraction import extract_baskets
from coterie.methods.association.forms import find_rating_column
from coterie.methods.recommendation.base import RATING_PARAMS, TOP, Recommender, get_recommenders
from coterie.methods.recommendation.evaluation import Score, compute_held_out_score
from coterie.tables.table import Table


@dataclass(frozen=True)
class RecommendationPlan:
    method: Recommender
    settings: Settings
    top: int
    form: Task[dict[str, Any]]
    baskets: Task[Baskets]

    @property
    def fit(self) -> Task[State]:
        return Task(_fit_model, self.method, self.baskets, self.settings).mark_slow(
            f"Fitting {self.method.title}"
        )

    def plan_score(self, method: Recommender) -> Task[Score]:
        """Return the task that scores `method`.

        Other methods keep their defaults, and all share one split.
        """
        settings = (
            self.settings
            if method.id == self.method.id
            else method.resolve_settings({"seed": self.settings["seed"]})
        )
        return Task(_score_method, method, self.baskets, settings).mark_slow(f"Scoring {method.title}")


def plan_recommendations(runner: Runner, step: Step) -> RecommendationPlan:
    chosen = dict(step.settings)
    method, top = (
        get_method(get_recommenders(), chosen.pop("method")),
        TOP.check_value(chosen.pop("top", TOP.default)),
    )
    ratings = resolve_settings(
        RATING_PARAMS, {param.name: chosen.pop(param.name, None) for param in RATING_PARAMS}, "Ratings"
    )
    form = plan_basket_form(step.primary_input, by_user=True)
    baskets = Task(_collect_interactions, plan_table(get_table_step(step)), form, **ratings)
    return RecommendationPlan(method, method.resolve_settings(chosen), top, form, baskets)


def build_positive_matrix(baskets: Baskets) -> csr_array:
    """Return the users-by-items matrix of the interactions that pass `min_rating`."""
    matrix = baskets.to_matrix()
    if baskets.liked is not None:
        matrix = csr_array(
            (baskets.liked.astype(matrix.dtype), matrix.indices, matrix.indptr), matrix.shape, copy=True
        )
        matrix.eliminate_zeros()
    return matrix


def _collect_interactions(
    table: Table, form: Settings, rating: str | None, min_rating: float | None
) -> Baskets:
    table.require_columns([rating] if rating else [])
    rating = rating or find_rating_column(table)
    if min_rating is not None and not (rating and form["form"] == "orders"):
        raise InputError(
            "min_rating needs lines of user, item and rating. Name the rating column.", "no-ratings"
        )
    baskets = extract_baskets(table, {**form, "rating": rating, "min_rating": min_rating})
    if baskets.liked is not None and not baskets.liked.any():
        raise InputError(f"No {rating} is as high as {min_rating:g}.", "no-items")
    return baskets


def _fit_model(method: Recommender, baskets: Baskets, settings: Settings) -> State:
    return method.fit(build_positive_matrix(baskets), settings)


def _score_method(method: Recommender, baskets: Baskets, settings: Settings) -> Score:
    return compute_held_out_score(method, build_positive_matrix(baskets), settings)
