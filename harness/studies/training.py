"""What training either model shares: reading labels, the split by instance, and saving."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from routelab.harness.results.database import Results, connect
from routelab.harness.system.console import say
from routelab.harness.system.extras import need_extra
from routelab.harness.system.files import StrPath, write_atomically
from routelab.learning.model import Model, Weights
from routelab.solvers.errors import require

Labels = dict[str, Any]
GNN_MODULES = ("torch", "torch_geometric", "onnx")
_HOLD_OUT_EVERY = 5


class Split(NamedTuple):
    train: list[Labels]
    held_out: list[Labels]


def read_labels(results: Results, table: str, condition: str = "true", *values: Any) -> Split:
    """The labels that were asked for last, with their lists as arrays, split by instance.

    The `validation` and `panel` instances of X and XL are never trained on. Where none of those
    is labelled, every fifth instance is held out instead.
    """
    sql = f"""
        with asked as (select version, max(finished) as last_asked from all_versions group by 1)
        select labels.* exclude (output),
            coalesce(split in ('validation', 'panel'), false) as unseen
        from all_{table} labels
        left join asked using (version)
        left join catalogue on fingerprint = left(instance_id, 20)
        where status = 'ok' and {condition}
        qualify version = arg_max(version, greatest(finished, last_asked)) over ()
        order by instance_id, task_id
    """
    found = connect(results).sql(sql, params=values).to_arrow_table()
    require(len(found), f"{results}: there are no such labels; `routelab label` makes them")
    rows = [
        {name: _value(found[name][k]) for name in found.column_names} for k in range(len(found))
    ]
    instances = list(dict.fromkeys(row["instance_id"] for row in rows))
    unseen = {row["instance_id"] for row in rows if row["unseen"]}
    held = unseen or set(instances[1::_HOLD_OUT_EVERY])
    train = [row for row in rows if row["instance_id"] not in held]
    held_out = [row for row in rows if row["instance_id"] in held]
    require(
        train and held_out, "training needs labels of an instance to train on and one to hold out"
    )
    return Split(train, held_out)


def _value(cell: pa.Scalar) -> Any:
    is_list = isinstance(cell, pa.ListScalar) and cell.is_valid
    return np.asarray(cell.values) if is_list else cell.as_py()


def need_torch() -> None:
    for module in GNN_MODULES:
        need_extra(module, "gnn")


def save_model(out: StrPath, kind: str, weights: Weights, train: list[Labels], how: str) -> Model:
    fingerprints = frozenset(row["instance_id"].partition("-k")[0] for row in train)
    names = {row["instance"] for row in train}
    generated = sum(name.startswith("G-n") for name in names)
    note = f"{how}; trained on {len(names) - generated} files and {generated} generated instances"
    model = Model(kind, weights, fingerprints, note)
    write_atomically(out, model.to_bytes())
    say(f"Wrote {out}: {note}.")
    return model


def show_epoch(epoch: int, loss: float) -> None:
    say(f"Epoch {epoch}: loss {loss:.4f}")
