"""One schema for many files, in the types that Spark has."""

from collections.abc import Iterable

import pyarrow as pa

from ._errors import UsageError

_WIDE = pa.decimal128(20, 0)  # Spark has no unsigned integers, and reads Parquet's as this too.


def _common_type(types: list[pa.DataType]) -> pa.DataType:
    """Null if no file has a value."""
    distinct = list(dict.fromkeys(_WIDE if each == pa.uint64() else each for each in types if each != pa.null()))
    if not distinct:
        return pa.null()
    if pa.types.is_struct(distinct[0]):
        return pa.struct(common_fields(distinct))
    if len(distinct) == 1:
        return distinct[0]
    return _WIDE if set(distinct) == {_WIDE, pa.int64()} else pa.string()


def common_fields(records: Iterable[Iterable[pa.Field]]) -> list[pa.Field]:
    """Every name, with a type that holds all of its values."""
    types: dict[str, list[pa.DataType]] = {}
    for record in records:
        for field in record:
            types.setdefault(field.name, []).append(field.type)
    fields = (pa.field(name, _common_type(each)) for name, each in types.items())
    return [field for field in fields if field.type != pa.null()]


def conform(columns: dict[str, pa.Array], fields: Iterable[pa.Field], rows: int) -> list[pa.Array]:
    """A column for each field; null where there is none. Raises UsageError rather than change a value."""
    conformed = []
    for field in fields:
        column = columns.get(field.name)
        if column is None or column.type == pa.null():
            conformed.append(pa.nulls(rows, field.type))
        elif pa.types.is_struct(column.type) and pa.types.is_struct(field.type):
            children = dict(zip((child.name for child in column.type), column.flatten()))
            conformed.append(pa.StructArray.from_arrays(conform(children, field.type, rows), fields=list(field.type)))
        else:
            try:
                conformed.append(column.cast(field.type))
            except pa.ArrowException as error:
                raise UsageError(f"{field.name} does not fit the type {field.type}: {error}") from None
    return conformed
