"""What training either model shares: reading labels, the split by instance, and saving."""

from typing import Any, NamedTuple

import numpy as np

from routelab.harness.results.database import Results, connect
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath, write_atomically
from routelab.learning.model import Model, Weights
from routelab.solvers.errors import require

Labels = dict[str, Any]


class Split(NamedTuple):
    train: list[Labels]
    held_out: list[Labels]


def read_labels(results: Results, table: str, condition: str, *values: Any) -> Split:
    """Stored rows with their lists as arrays, split by instance.

    The `validation` and `panel` instances of X and XL are never trained on. Where none of those
    is labelled, every fifth instance is held out instead.
    """
    found = connect(results).sql(
        f"""
        select labels.* exclude (output),
            coalesce(split in ('validation', 'panel'), false) as unseen
        from all_{table} labels left join catalogue on fingerprint = left(instance_id, 20)
        where status = 'ok' and {condition}
        qualify version = arg_max(version, finished) over ()
        order by instance_id, task_id
        """,
        params=values,
    ).to_arrow_table()  # fmt: skip
    require(len(found), f"{results}: there are no such labels; `routelab label` makes them")
    rows = [
        {
            name: np.asarray(cell.values) if hasattr(cell, "values") else cell.as_py()
            for name, cell in zip(found.column_names, cells, strict=True)
        }
        for cells in zip(*found.columns, strict=True)
    ]
    instances = list(dict.fromkeys(row["instance_id"] for row in rows))
    held = {row["instance_id"] for row in rows if row["unseen"]} or set(instances[1::5])
    split = Split(
        [r for r in rows if r["instance_id"] not in held],
        [r for r in rows if r["instance_id"] in held],
    )
    require(
        split.train and split.held_out,
        "training needs labels of an instance to train on and one to hold out",
    )
    return split


def save_model(out: StrPath, kind: str, weights: Weights, train: list[Labels], how: str) -> Model:
    seen = frozenset(row["instance_id"][:20] for row in train)
    names = {row["instance"] for row in train}
    generated = sum(name.startswith("G-n") for name in names)
    note = f"{how}; trained on {len(names) - generated} files and {generated} generated instances"
    model = Model(kind, weights, seen, note)
    write_atomically(out, model.to_bytes())
    say(f"Wrote {out}: {note}.")
    return model


def show_epoch(epoch: int, loss: float) -> None:
    say(f"Epoch {epoch}: loss {loss:.4f}")
