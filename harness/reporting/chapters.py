"""What a report holds, and in which order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from routelab.harness.reporting.figures import Block, route_maps, sweep_figure
from routelab.harness.reporting.style import Drawing
from routelab.harness.reporting.verdict import counted, verdicts
from routelab.harness.results.database import SQL, Results, folders_of, holds_results
from routelab.harness.results.findings import load_findings
from routelab.harness.results.scores import Scores
from routelab.harness.results.selection import Selection
from routelab.harness.results.table import Table
from routelab.harness.results.tables import build_table, table_sql
from routelab.harness.system.files import blame

_MOST_BLOCKS = 3  # with figures; tables hold them all
Item = Table | Drawing


@dataclass(frozen=True)
class Chapter:
    """All that is shown of one experiment."""

    #: Its subfolder, if the report holds several experiments.
    name: str
    scope: str
    verdicts: list[str]
    notes: list[str]
    sections: dict[str, list[Item]]

    def drawings(self) -> Iterator[Drawing]:
        prefix = f"{self.name.replace('/', '-')}-" if self.name else ""
        for items in self.sections.values():
            for item in items:
                if isinstance(item, Drawing):
                    yield item._replace(name=prefix + item.name)


def read_chapters(results: Results, selection: Selection) -> list[Chapter]:
    """One chapter; or, for a folder whose runs are all in subfolders, one for each of those."""
    folders = folders_of(results)
    parts = _experiments_within(folders[0]) if len(folders) == 1 else []
    if not parts:
        findings = [table for folder in folders for table in load_findings(folder)]
        return [_chapter("", Scores(results, **selection), _distinct(findings))]
    (top,) = folders
    findings = [table for folder in [top, *parts] for table in load_findings(folder)]
    chapters = [Chapter("", "", [], [], {"Beside the papers": list(_distinct(findings))})]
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
    ((runs, solvers, instances),) = scores.rows("""
        select coalesce(sum(runs), 0), count(distinct contender), count(distinct instance_id)
        from cells
    """)
    scope = (
        f"{counted(runs, 'run')} of {counted(solvers, 'solver')} on "
        f"{counted(instances, 'instance')}. routelab recomputed the cost of every solution."
    )
    notes = scores.notes("from cells")
    sections = _sections(scores, notes, findings)
    filled = {title: items for title, items in sections.items() if items}
    return Chapter(name, scope, verdicts(scores), notes, filled)


def _sections(scores: Scores, said: list[str], findings: list[Table]) -> dict[str, list[Item]]:
    count = scores.block_count()
    blocks = [Block(scores, number, count > 1) for number in range(1, count + 1)[:_MOST_BLOCKS]]

    def built(*queries: str) -> Iterator[Table]:
        for sql in queries:
            table = build_table(scores, sql)
            if table.rows:
                yield replace(table, notes=[note for note in table.notes if note not in said])

    def tables(*names: str) -> Iterator[Table]:
        return built(*map(table_sql, names))

    def drawn(draw: Callable[[Block], Iterator[Drawing]]) -> Iterator[Drawing]:
        return (drawing for block in blocks for drawing in draw(block))

    def ran(*solvers: str) -> bool:
        sql = "from cells where list_contains(?, split_part(solver, ':', 1)) limit 1"
        return bool(scores.rows(sql, list(solvers)))

    savings: list[Item] = [*sweep_figure(scores), *tables("sublists-list-length")]
    if ran("sublists", "best-sublists", "learned-savings"):
        savings = [*tables("reduction"), *savings]
    crossover: list[Item] = []
    if ran("hgs-gnn", "hgs-exhaustive"):
        crossover = [*drawn(Block.effort), *tables("optimum", "effort", "throughput")]
    return {
        "Comparison": [
            *tables("summary", "pairs"),
            *drawn(Block.profile),
            *tables("failures", "records", "parameters"),
        ],
        "Over time": [
            *drawn(Block.convergence),
            *tables("convergence", "primal-integral", "speedup", "time-to-target"),
        ],
        "By instance": [*drawn(Block.sizes), *tables("sizes", "route-lengths", "instances")],
        "Routes": list(route_maps(scores)),
        "Beside the papers": list(findings),
        "Learned savings": savings,
        "Learned crossover": crossover,
        "Set-up": list(built(*(SQL / "setup.sql").read_text().split(";\n\n"))),
    }
