"""A whole run of `rollmill bench`, as a table."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from rollmill.analysis.significance import DISAGREES
from rollmill.analysis.table import Row, Table
from rollmill.bench.baseline import INCONCLUSIVE, SLOWER, Baseline, busier_text, judge_ratio
from rollmill.bench.calibration import Calibration
from rollmill.bench.revisions import Revision, git, revision_of
from rollmill.bench.timing import Benchmark, Spread, find_benchmarks, take_samples
from rollmill.runs.machine import cpu_name, timestamp, versions
from rollmill.runs.store.files import replacing

_TYPES = {
    **{"benchmark": str, "game": str, "game_version": int, "trials": int, "samples": int},
    **{"rate": float, "rate_low": float, "rate_high": float},
    **{"score": float, "score_low": float, "score_high": float, "calibration_seconds": float},
    **{"compile_seconds": float, "workers": int, "scaling": float, "check": str},
    **{"ratio": float, "ratio_low": float, "ratio_high": float, "verdict": str},
    **dict.fromkeys(("cpu", "baseline_cpu", "rollmill", "python", "numpy", "numba", "time"), str),
    **{"busier_scores": str, "solve_seconds": float, "compiled": bool, "baseline_compiled": bool},
    **{"note": str, "commit": str, "edited": bool, "baseline_commit": str},
}
# A shared machine's busy spells last seconds. Even a baseline of one benchmark should outlast one,
# so it is sampled for as long as this many, and a verdict in doubt gets this many more rounds.
_SHORTEST_BASELINE = 5
_MORE_ROUNDS = {SLOWER: 4, INCONCLUSIVE: 12}
# No later run can make up for a vague baseline: its interval's ends may be this far apart.
_SHARP_ENOUGH, _SHARPENING_ROUNDS = 1.05, 5
_log = logging.getLogger("rollmill")


def run_suite(
    names: Sequence[str],
    seconds: float,
    workers: int,
    against: Baseline | str | None,
    threshold: float,
    saving: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> Table:
    """`against` is a saved baseline, or the name of a commit to time in turn."""
    workloads = find_benchmarks(names, settings)
    with ExitStack() as stack:
        earlier: Baseline | Revision | str | None = against
        if isinstance(against, str):
            earlier = stack.enter_context(revision_of(against, names, settings or {}))
        benchmarks = [Benchmark(name, workload) for name, workload in workloads.items()]
        if isinstance(earlier, Revision):
            _pair_up(benchmarks, earlier)
        calibration = Calibration()
        stretch = max(1, saving * _SHORTEST_BASELINE / len(benchmarks))
        take_samples(benchmarks, calibration, seconds * stretch)
        if saving:
            _sharpen(benchmarks, calibration, seconds)
        compare = partial(_comparison, earlier, threshold)
        for done in range(max(_MORE_ROUNDS.values())):
            rows = {benchmark: compare(benchmark) for benchmark in benchmarks}
            doubted = [
                benchmark
                for benchmark, row in rows.items()
                if _is_comparable(row) and done < _MORE_ROUNDS.get(row["verdict"], 0)
            ]
            for benchmark in doubted:
                if rows[benchmark]["verdict"] == SLOWER:
                    benchmark.choose_kernel_again()
            if doubted:
                _sample_again(doubted, calibration, seconds)
    table = Table(_TYPES)
    machine = {"cpu": cpu_name(), "time": timestamp(), "workers": workers, **versions()}
    machine |= _commit_of(names)
    for benchmark in benchmarks:
        table.add(1, machine | _measurements(benchmark, workers) | compare(benchmark))
    return table


def _pair_up(benchmarks: Sequence[Benchmark], revision: Revision) -> None:
    for error in revision.errors:
        _log.warning("at commit %s: %s", revision.commit, error)
    for benchmark in benchmarks:
        if benchmark.name in revision.compiled:
            benchmark.earlier_rate = partial(revision.rate, benchmark.name)


def _comparison(earlier: object, threshold: float, benchmark: Benchmark) -> Row:
    name = benchmark.name
    if isinstance(earlier, Revision):
        row: Row = {"baseline_cpu": cpu_name(), "baseline_commit": earlier.commit}
        row["baseline_compiled"] = earlier.compiled.get(name)
        ratio = Spread.of(benchmark.ratios) if benchmark.ratios else None
    elif isinstance(earlier, Baseline):
        row = {"baseline_cpu": earlier.cpu, "baseline_compiled": name in earlier.compiled}
        ratio = earlier.ratio(name, benchmark.speeds()) if name in earlier.speeds else None
    else:
        return {}
    row |= _spread_columns("ratio", ratio) if ratio else {}
    verdict = judge_ratio(ratio, threshold) if ratio and _is_comparable(row) else INCONCLUSIVE
    return row | {"verdict": verdict}


def _is_comparable(row: Row) -> bool:
    return row.get("ratio") is not None and row["baseline_cpu"] == cpu_name()


def _commit_of(names: Sequence[str]) -> Row:
    """Name the commit of the repository that holds the first file, or the working directory."""
    folders = (Path(name).parent for name in names)
    folder = next((each for each in folders if each != Path() and each.is_dir()), None)
    commit = git("rev-parse", "HEAD", folder=folder)
    edits = git("status", "--porcelain", "--untracked-files=no", folder=folder)
    return {"commit": commit, "edited": bool(edits) if commit else None}


def _sharpen(benchmarks: Sequence[Benchmark], calibration: Calibration, seconds: float) -> None:
    for _ in range(_SHARPENING_ROUNDS):
        scores = {benchmark: benchmark.speeds()[0].score for benchmark in benchmarks}
        if vague := [b for b, score in scores.items() if score.high > _SHARP_ENOUGH * score.low]:
            _sample_again(vague, calibration, seconds)


def _sample_again(doubted: Sequence[Benchmark], calibration: Calibration, seconds: float) -> None:
    _log.info("taking more samples of %s", ", ".join(each.name for each in doubted))
    take_samples(doubted, calibration, seconds)


def _spread_columns(name: str, spread: Spread) -> Row:
    return {name: spread.middle, f"{name}_low": spread.low, f"{name}_high": spread.high}


def _measurements(benchmark: Benchmark, workers: int) -> Row:
    speeds = benchmark.speeds()
    return {
        "benchmark": benchmark.name,
        "game": benchmark.cell.game,
        "game_version": benchmark.cell.version,
        "trials": benchmark.tally.trials,
        "samples": len(benchmark.samples),
        **_spread_columns("rate", Spread.of([each.rate for each in benchmark.levels()[0]])),
        **_spread_columns("score", speeds[0].score),
        "calibration_seconds": speeds[0].calibration_seconds,
        "busier_scores": busier_text(speeds),
        "compile_seconds": benchmark.compile_seconds,
        "scaling": benchmark.scaling(workers),
        "check": benchmark.check(),
        "solve_seconds": benchmark.solve_seconds,
        "compiled": benchmark.setup.is_compiled,
        "note": None if benchmark.setup.is_compiled else " ".join(benchmark.setup.notes),
    }


def has_failed(table: Table) -> bool:
    return DISAGREES in table.columns["check"] or SLOWER in table.columns["verdict"]


def why_unjudged(table: Table) -> str | None:
    """Say why a comparison could judge nothing at all, if so."""
    rows = list(table.rows())
    if not rows[0]["verdict"] or any(map(_is_comparable, rows)):
        return None
    if rows[0]["baseline_cpu"] != cpu_name():
        return (
            f"the baseline is from another CPU type, {rows[0]['baseline_cpu']}, and this is "
            f"{cpu_name()}. Use --against-commit, which times both revisions on this machine"
        )
    return "the baseline has none of these benchmarks; they are matched by name"


def save_suite(table: Table, path: Path) -> None:
    with replacing(path) as file:
        pq.write_table(table.arrow(), file, write_page_checksum=True)
