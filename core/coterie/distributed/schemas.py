"""One schema for chunks whose columns and types differ, in which no value changes."""

from collections.abc import Collection, Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from coterie.io.cells import is_text, to_text


def unify_schemas(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Return every column of any schema, in its types' common promotion, or as a string if there is none.

    A promotion can be lossy, as from int64 to float64; `find_lossy_columns` tells from the values.
    """
    types_by_name: dict[str, set[pa.DataType]] = {}
    for schema in dict.fromkeys(schemas):
        for field in schema:
            types_by_name.setdefault(field.name, set()).add(field.type)
    fields = []
    for name, data_types in types_by_name.items():
        try:
            alternatives = [pa.schema([(name, data_type)]) for data_type in data_types]
            fields.append(pa.unify_schemas(alternatives, promote_options="permissive").field(0))
        except pa.ArrowException:
            fields.append(pa.field(name, pa.string()))
    return pa.schema(fields)


def find_promoted_columns(source: pa.Schema, target: pa.Schema) -> list[str]:
    """Return the columns of `source` whose cast to their type in `target` could change a value."""
    return [
        field.name
        for field in source
        if field.type != (target_type := target.field(field.name).type)
        and not pa.types.is_null(field.type)
        and target_type not in (pa.string(), pa.large_string())
        and not (pa.types.is_floating(field.type) and pa.types.is_floating(target_type))
    ]


def find_lossy_columns(cells: pa.Table, schema: pa.Schema) -> set[str]:
    """Return the columns of `cells` that do not survive a round trip through their type in `schema`."""
    lossy = set()
    for name in find_promoted_columns(cells.schema, schema):
        column = cells[name]
        try:
            if not column.cast(schema.field(name).type).cast(column.type).equals(column):
                lossy.add(name)
        except pa.ArrowException:
            lossy.add(name)
    return lossy


def replace_with_strings(schema: pa.Schema, names: Collection[str]) -> pa.Schema:
    """Return `schema` with the columns `names` as strings, which hold every digit."""
    return pa.schema(field.with_type(pa.string()) if field.name in names else field for field in schema)


def cast_table(cells: pa.Table, schema: pa.Schema) -> pa.Table:
    """Cast `cells` to `schema`. A column that `cells` lacks is null."""
    columns = []
    for field in schema:
        column = cells[field.name] if field.name in cells.schema.names else pa.nulls(len(cells), field.type)
        if column.type != field.type:
            if pa.types.is_string(field.type):
                column = to_text(column)
            elif is_text(column):
                column = pc.if_else(pc.equal(column, ""), None, column)
            is_null = column.null_count == len(column)
            column = pa.nulls(len(column), field.type) if is_null else column.cast(field.type)
        columns.append(column)
    return pa.table(columns, schema=schema)


def concatenate_tables(tables: Sequence[pa.Table]) -> pa.Table:
    """Concatenate `tables` under a schema that changes no value."""
    schema = unify_schemas(table.schema for table in tables)
    schema = replace_with_strings(
        schema, {name for table in tables for name in find_lossy_columns(table, schema)}
    )
    return pa.concat_tables(cast_table(table, schema) for table in tables)
