"""What a report holds, and in which order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from routelab.harness.reporting.charts import Figure, Pens
from routelab.harness.reporting.figures import Block, pens_of, sweep_figure
from routelab.harness.reporting.methods import methods
from routelab.harness.reporting.prose import counted
from routelab.harness.reporting.runs import OWN_SQL, Runs, read_runs
from routelab.harness.reporting.sheets import with_column, with_first
from routelab.harness.reporting.shortcuts import keep_rows, sample_instances
from routelab.harness.reporting.verdict import verdicts
from routelab.harness.results.database import SQL, Results, folders_of, holds_results
from routelab.harness.results.findings import load_findings
from routelab.harness.results.scores import Scores
from routelab.harness.results.selection import Selection
from routelab.harness.results.table import Heading, Table
from routelab.harness.results.tables import build_table, table_sql
from routelab.harness.system.console import printable
from routelab.harness.system.files import blame

_MOST_BLOCKS = 4  # with figures; tables hold them all

#: A string is a paragraph.
Item = str | Table | Figure | Runs


class Switch(NamedTuple):
    """A solver that the reader can hide."""

    solver: str
    colour: str
    #: What tables and figures call it, with its versions, machines and limits.
    names: list[str]


@dataclass(frozen=True)
class Chapter:
    """All that is shown of one experiment."""

    #: Its subfolder, if the report holds several experiments.
    name: str
    sections: dict[str, list[Item]]
    scope: str = ""
    verdicts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    switches: list[Switch] = field(default_factory=list)
    scores: Scores | None = None

    @property
    def prefix(self) -> str:
        """Of the names of its files."""
        return f"{self.name.replace('/', '-')}-" if self.name else ""

    def figures(self) -> list[Figure]:
        items = (item for section in self.sections.values() for item in section)
        return [item for item in items if isinstance(item, Figure)]


def read_chapters(results: Results, selection: Selection) -> list[Chapter]:
    """One chapter; or, for a folder whose runs are all in subfolders, one for each of those."""
    folders = folders_of(results)
    parts = _experiments_within(folders[0]) if len(folders) == 1 else []
    if not parts:
        findings = [table for folder in folders for table in load_findings(folder)]
        return [_chapter("", Scores(results, **selection), _distinct(findings))]
    (top,) = folders
    findings = [table for folder in [top, *parts] for table in load_findings(folder)]
    chapters = [Chapter("", {"Beside the papers": list(_distinct(findings))})]
    for part in [top, *parts] if holds_results(top, "sublists") else parts:
        name = "" if part == top else part.relative_to(top).as_posix()
        with blame(part):
            chapters.append(_chapter(name, Scores(part, **selection), []))
    return chapters if findings else chapters[1:]


def _experiments_within(folder: Path) -> list[Path]:
    if holds_results(folder, "runs"):
        return []
    below = sorted(runs.parent for runs in [*folder.glob("*/runs"), *folder.glob("*/*/runs")])
    return [part for part in below if holds_results(part, "runs")]


def _distinct(findings: list[Table]) -> list[Table]:
    """A study leaves its findings in each of its folders."""
    return [table for k, table in enumerate(findings) if table not in findings[:k]]


def _chapter(name: str, scores: Scores, findings: list[Table]) -> Chapter:
    keep_rows(scores, "pairs", "pair_tests")
    pens = pens_of(scores)
    scope = _scope(scores)
    paragraphs = verdicts(scores)
    notes = scores.notes("from cells")
    switches = _switches(scores, pens)
    # This comes last, since it may leave only a sample of the instances in `scores`.
    sections = _Contents(scores, pens, notes).sections(findings)
    filled = {title: items for title, items in sections.items() if items}
    return Chapter(name, filled, scope, paragraphs, notes, switches, scores)


def _scope(scores: Scores) -> str:
    ((runs, solvers, instances),) = scores.rows("""
        select coalesce(sum(runs), 0), count(distinct contender), count(distinct instance_id)
        from cells
    """)
    if not runs:
        return ""
    return (
        f"{counted(runs, 'run')} of {counted(solvers, 'solver')} on "
        f"{counted(instances, 'instance')}. routelab recomputed the cost of every solution."
    )


def _switches(scores: Scores, pens: Pens) -> list[Switch]:
    rows = scores.rows("""
        select solver, arg_min(contender, mean_gap),
            list(distinct contender) || list(distinct label) || [solver]
        from cells group by solver order by min(block), avg(mean_gap), solver
    """)
    return [
        Switch(printable(solver), pens.colour(best), sorted(map(printable, names)))
        for solver, best, names in rows
    ]


class _Contents:
    def __init__(self, scores: Scores, pens: Pens, said: list[str]) -> None:
        self._scores = scores
        self._said = said
        self._block_count = scores.block_count()
        numbers = range(1, self._block_count + 1)[:_MOST_BLOCKS]
        self._blocks = [Block(scores, number, pens) for number in numbers]

    def sections(self, findings: list[Table]) -> dict[str, list[Item]]:
        sections: dict[str, list[Item]] = {
            "Comparison": self._comparison(),
            "Over time": [],
            "By instance": [
                *self._drawn(Block.sizes),
                *self._tables("sizes", "route-lengths"),
                *map(self._with_blocks, self._tables("instances")),
            ],
            "Routes": [read_runs(self._scores)] if self._blocks else [],
            "Beside the papers": list(findings),
            "Learned savings": self._savings(),
            "Learned crossover": [],
            "Set-up": self._set_up(),
        }
        return sections | self._from_traces()

    def _comparison(self) -> list[Item]:
        leading = ("block", "solver", "limit", "mean_gap", "ci95", "best_gap")
        items: list[Item] = [with_first(table, *leading) for table in self._tables("summary")]
        if self._scores.rows('select 1 from cells having count(distinct "set") > 1'):
            items += self._tables("objective")
        if self._block_count > 1:
            items += self._instances()
        if self._block_count > _MOST_BLOCKS:
            items.append(f"Figures show the {_MOST_BLOCKS} largest blocks, and tables all.")
        return [
            *items,
            *self._tables("ablation", "pairs"),
            *self._drawn(Block.ranks),
            *self._drawn(Block.profile),
            *self._drawn(Block.budgets),
            *self._tables("failures", "records", "parameters"),
        ]

    def _savings(self) -> list[Item]:
        learned = self._ran("sublists", "best-sublists", "learned-savings")
        return [
            *(self._tables("reduction") if learned else []),
            *sweep_figure(self._scores),
            *self._tables("sublists-list-length"),
        ]

    def _set_up(self) -> list[Item]:
        return [
            *filter(None, [methods(self._scores)]),
            *(self._instances() if self._block_count == 1 else []),
            *self._built(*(SQL / "setup.sql").read_text().split(";\n\n")),
        ]

    def _from_traces(self) -> dict[str, list[Item]]:
        crossover = self._ran("hgs-gnn", "hgs-exhaustive")
        sample = sample_instances(self._scores)
        keep_rows(self._scores, "scores")
        sections: dict[str, list[Table | Figure]] = {
            "Over time": [
                *self._drawn(Block.convergence),
                *self._tables("convergence", "primal-integral", "speedup", "time-to-target"),
            ]
        }
        if crossover:
            sections["Learned crossover"] = [
                *self._drawn(Block.effort),
                *self._tables("optimum", "effort", "throughput"),
            ]
        return {title: _marked(items, sample) for title, items in sections.items()}

    def _instances(self) -> list[Table]:
        return self._built((OWN_SQL / "blocks.sql").read_text())

    def _with_blocks(self, table: Table) -> Table:
        """The table of instances, with the block of each."""
        if self._block_count == 1:
            return table
        blocks = dict(self._scores.rows("select distinct instance, block from cells"))
        numbers = [blocks.get(name) or blocks[name.removesuffix(" *")] for name in table.values(0)]
        headings = table.headings | {"block": Heading("Block")}
        widened = with_column(replace(table, headings=headings), "block", numbers)
        return with_first(widened, "instance", "block")

    def _built(self, *queries: str) -> list[Table]:
        tables = (build_table(self._scores, sql) for sql in queries)
        return [
            replace(table, notes=[note for note in table.notes if note not in self._said])
            for table in tables
            if table.rows
        ]

    def _tables(self, *names: str) -> list[Table]:
        return self._built(*map(table_sql, names))

    def _drawn(self, draw: Callable[[Block], Iterator[Figure]]) -> list[Figure]:
        return [figure for block in self._blocks for figure in draw(block)]

    def _ran(self, *solvers: str) -> bool:
        sql = "from cells where list_contains(?, split_part(solver, ':', 1)) limit 1"
        return bool(self._scores.rows(sql, list(solvers)))


def _marked(items: list[Table | Figure], sample: str) -> list[Item]:
    """Each table and figure of a sample says so itself, since it may be taken out of the page."""
    if not sample or not items:
        return list(items)
    marked: list[Item] = [
        f'To save time, this section is computed on {sample}. "routelab table" uses them all.'
    ]
    for item in items:
        if isinstance(item, Table):
            marked.append(replace(item, notes=[f"On {sample}.", *item.notes]))
        else:
            marked.append(item._replace(spec=item.spec | {"title": f"On {sample}"}))
    return marked
