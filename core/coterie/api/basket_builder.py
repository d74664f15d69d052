"""The baskets step of a project's rules or recommendations, from the analysis' `input` settings."""

from dataclasses import dataclass
from typing import Any

from coterie.api.plans.baskets import plan_basket_form, plan_baskets
from coterie.api.plans.outline import decode_item_lists, find_log_step
from coterie.api.plans.tables import plan_table
from coterie.api.workspace import Workspace
from coterie.engine.recipe import Step
from coterie.methods.association.options import BASKET_PARAMS, FORM_SETTINGS
from coterie.tables.reshaping.base import NamesParam
from coterie.tables.table import Table

COLUMN_PARAMS = {
    param.name: param for param in BASKET_PARAMS if isinstance(param, NamesParam) and param.roles
}


@dataclass(frozen=True)
class BasketInput:
    workspace: Workspace
    stored: dict[str, Any]
    """The user's basket settings and, under "use_log", whether to read from before any aggregation."""
    by_user: bool = False

    @property
    def has_log(self) -> bool:
        """Whether the project's rows are customers that were aggregated from a log."""
        return find_log_step(self.workspace.table_step) is not None

    @property
    def table_step(self) -> Step:
        """Aggregating by customer serves clustering. Baskets are better read from before that."""
        log_step = find_log_step(self.workspace.table_step) if self.stored.get("use_log", True) else None
        return log_step or decode_item_lists(self.workspace.table_step)

    @property
    def table(self) -> Table:
        return self.workspace.runner.get(plan_table(self.table_step))

    @property
    def step(self) -> Step:
        """The step for those stored settings that apply to this table and its form."""
        form = (
            self.stored.get("form")
            or self._infer_settings(Step("baskets", {}, {"table": self.table_step}))["form"]
        )
        settings = {
            name: self.stored[name]
            for name in (*FORM_SETTINGS[form], "without")
            if name in self.stored and self._names_existing_columns(name)
        }
        return Step("baskets", {"form": form, **settings}, {"table": self.table_step})

    @property
    def resolved_settings(self) -> dict[str, Any]:
        """The settings of `step`, with the inferred ones."""
        return self._infer_settings(self.step)

    def list_items(self) -> list[str]:
        """Return the name of every item, those that are left out included, the most frequent first."""
        return self.workspace.runner.get(
            plan_baskets(self.step.with_settings(without=None), self.by_user)
        ).names

    def _infer_settings(self, step: Step) -> dict[str, Any]:
        return self.workspace.runner.get(plan_basket_form(step, self.by_user))

    def _names_existing_columns(self, name: str) -> bool:
        if name not in COLUMN_PARAMS:
            return True
        columns = self.stored[name] if COLUMN_PARAMS[name].multiple else [self.stored[name]]
        return all(column in self.table.roles for column in filter(None, columns))
