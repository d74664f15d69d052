"""`coterie.read`."""

from dataclasses import replace
from typing import Any

from coterie.api.inputs import Data, build_table_step
from coterie.api.keywords import declare_keywords
from coterie.api.parameters import TABLE_KEYWORDS
from coterie.api.plans.tables import plan_table, read_source
from coterie.engine.cache import Cache
from coterie.engine.declarations import resolve_settings
from coterie.engine.recipe import name_sources
from coterie.engine.runner import Runner
from coterie.io.options import READ_PARAMS
from coterie.tables.source import open_source
from coterie.tables.table import Table


@declare_keywords(lambda: TABLE_KEYWORDS)
def read(data: Data, **options: Any) -> Table:
    """Read a table, and infer the role of each column.

    Parameters
    ----------
    data : path, DataFrame, array or list of these
        The table. A file's content decides its format. The tables in a list are appended.

    Returns
    -------
    Table
        Edits to its ``frame`` and ``roles`` count when it is passed to an analysis.
    """
    options, source = {name: value for name, value in options.items() if value is not None}, open_source(data)
    if options.keys() <= {param.name for param in READ_PARAMS}:
        # The caller holds the result, so caching it would only cost a digest of the file and double the
        # memory.
        table = read_source(source, **resolve_settings(READ_PARAMS, options, "Reading"))
    else:
        step = build_table_step(runner := Runner(Cache()), source, options)
        paths = tuple(path for other in name_sources(step) for path in other.paths)
        table = runner.get(plan_table(step))
        table = replace(table, reading={**table.reading, "paths": paths}) if step.inputs else table
    frame = table.frame if table.index is None else table.frame.set_axis(table.index)
    return replace(table, frame=frame.copy(deep=False), roles=dict(table.roles), as_read=frame)
