"""The results as Markdown."""

from statistics import mean, median

from harness import print_table

from .contender import Contender
from .curves import by_index
from .encoding import Encoding
from .measure import Point
from .targets import threads
from .timing import BATCH


def figure(value: float, digits: int) -> str:
    return f"{value:.{digits}f}" if value else ""


def milliseconds(value: float) -> str:
    return figure(value, 1 if value >= 10 else 2 if value >= 1 else 3 if value >= 0.1 else 4)


def size(point: Point) -> str:
    on_disk = f" + {point.row_disk_bytes:.0f} on disk" if point.row_disk_bytes else ""
    return f"{point.row_bytes:.0f}{on_disk}"


def searches(title: str, points: list[Point]) -> None:
    counts = sorted({point.threads for point in points})
    header = ["Index", "Bytes a row", "Build, CPU s", "Setting", "hit@1", "recall@10"]
    header += [f"{kind}, {threads(n)}" for n in counts for kind in ("One", f"In {BATCH}")]
    rows = []
    for label, group in by_index(points).items():
        first = group[0]
        name = f"{label} ({first.remark})" if first.remark else label
        row = [name, size(first), f"{first.build_cpu_seconds:.1f}"]
        for setting in dict.fromkeys(point.setting for point in group):
            timed = {point.threads: point for point in group if point.setting == setting}
            point = next(iter(timed.values()))
            row += [setting, figure(point.hit, 3), figure(point.recall, 3)]
            for n in counts:
                times = (timed[n].single_ms, timed[n].batch_ms) if n in timed else (0, 0)
                row += map(milliseconds, times)
            rows.append(row)
            row = ["", "", ""]
    print_table(f"{title}; ms for each query", header, rows)


def operating_points(title: str, lanes: dict[str, list[Contender]], points: list[Point]) -> None:
    rows = []
    for lane, contenders in lanes.items():
        labels = [contender.label for contender in contenders]
        if seeds := [point for point in points if point.label in labels]:
            recalls = [point.recall for point in seeds]
            rows.append(
                [
                    lane,
                    f"{mean(point.hit for point in seeds):.3f}",
                    f"{mean(recalls):.3f}",
                    " ".join(f"{recall:.3f}" for recall in recalls),
                    milliseconds(median(point.single_ms for point in seeds)),
                    size(seeds[0]),
                ]
            )
    header = ["Lane", "hit@1", "recall@10", "By seed", "One query, ms", "Bytes a row"]
    print_table(f"Operating points on {title}; 1 thread", header, rows)


def common_part(title: str, common: list[Point], centred: list[Point]) -> None:
    rows = [
        [f"{a.label} {a.setting}", f"{a.recall:.3f}", f"{b.recall:.3f}"]
        for a, b in zip(common, centred, strict=True)
    ]
    print_table(f"recall@10 on {title}", ["Index", "Mean cosine 0.98", "Mean cosine 0"], rows)


def encodings(title: str, runs: list[Encoding]) -> None:
    rows = [
        [run.library, run.threads, f"{run.seconds:.2f}"]
        + [f"{n_bytes / 1e6:.0f}" for n_bytes in (run.peak_bytes, run.code_bytes)]
        for run in runs
    ]
    header = ["Library", "Threads", "Seconds", "Peak memory, MB", "Bare codes, MB"]
    print_table(f"Encoding {title}; 4 bits, not fitted", header, rows)
