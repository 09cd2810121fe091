"""What libengram_vec sets out to do, beside what was measured."""

from collections.abc import Iterator
from dataclasses import dataclass

from .curves import fastest_at
from .encoding import Encoding
from .measure import Point

RECALL_SLACK = 0.005  # a peer that comes this near to Engram's recall has matched it
SIZE_SLACK = 1.15
MEMORY_SLACK = 1.5  # of the peak over the bare codes


class NotMeasured(Exception):
    pass


@dataclass(frozen=True)
class Verdict:
    case: str
    figures: str
    met: bool


@dataclass(frozen=True)
class Results:
    points: list[Point]
    encodings: list[Encoding]

    def engram(self, data_set: str, *indexes: str) -> list[Point]:
        """The scalar kernels are only the oracle, so no target applies to them."""
        ours = [p for p in self.points if p.data_set == data_set and p.library == "engram"]
        return some([p for p in ours if p.index in indexes and p.setting != "scalar"])

    def others(self, ours: Point, prefix: str) -> list[Point]:
        """Those beside a point of ours. They may use fewer threads, if that is faster for them."""
        near = [p for p in self.points if p.data_set == ours.data_set and p.threads <= ours.threads]
        return some([p for p in near if p.label.startswith(prefix)])

    def peers(self, ours: Point) -> list[Point]:
        return some([p for p in self.others(ours, "") if p.library not in ("engram", "baseline")])


def some(points: list[Point]) -> list[Point]:
    if not points:
        raise NotMeasured
    return points


def quickest(points: list[Point]) -> Point:
    return min(some(points), key=lambda p: p.single_ms)


def case(point: Point) -> str:
    return f"{point.setting}, {threads(point.threads)}"


def threads(n: int) -> str:
    return "1 thread" if n == 1 else f"{n} threads"


def lead(ms: float, peers: list[Point], recall: float) -> tuple[float, str]:
    """How many times faster than the fastest of some peers at a recall, and that in words."""
    fastest = fastest_at(peers, recall)
    if not fastest:
        return float("inf"), f"none reaches {recall:.3f}"
    theirs, peer = fastest
    return theirs / ms, f"{theirs / ms:.2f}x {peer.label} ({peer.row_bytes:.0f} bytes a row)"


def one_query(results: Results) -> Iterator[Verdict]:
    for ours in results.engram("lsa-2880", "auto"):
        turbovec = quickest(results.others(ours, "turbovec 4 bits"))
        speed, size = turbovec.single_ms / ours.single_ms, ours.row_bytes / turbovec.row_bytes
        over_all, words = lead(ours.single_ms, results.peers(ours), ours.recall - RECALL_SLACK)
        figures = (
            f"{ours.single_ms:.3f} ms: {speed:.2f}x turbovec, at recall {ours.recall:.3f} to its "
            f"{turbovec.recall:.3f} and {size:.2f}x its size; of any kind and size, {words}"
        )
        matched = ours.recall >= turbovec.recall - RECALL_SLACK and size <= SIZE_SLACK
        yield Verdict(case(ours), figures, speed >= 4 and over_all >= 3 and matched)


def no_fitting(results: Results) -> Iterator[Verdict]:
    for ours in results.engram("lsa-2880", "scan"):
        speed = quickest(results.others(ours, "turbovec 4 bits")).single_ms / ours.single_ms
        figures, met = f"{ours.single_ms:.3f} ms: {speed:.2f}x turbovec", speed >= 1.7
        if ours.threads == 1:
            read = ours.single_ms / quickest(results.others(ours, "baseline reading")).single_ms
            table = quickest(results.others(ours, "baseline table")).single_ms / ours.single_ms
            figures += f", {read:.2f}x the time of the read, {table:.1f}x the table scan"
            met = met and read <= 1.25 and table >= 15
        yield Verdict(case(ours), figures, met)


def recall(results: Results) -> Iterator[Verdict]:
    wanted = {"auto": 0.96, "scan": 0.96, "auto, sq8 rerank": 0.99, "auto, float rerank": 0.99}
    found = {index: results.engram("lsa-2880", index)[0].recall for index in wanted}
    figures = "; ".join(f"{index} {value:.4f}" for index, value in found.items())
    yield Verdict("lsa-2880", figures, all(round(found[i], 6) >= wanted[i] for i in wanted))


def ahead_of_exhaustive(results: Results, data_set: str, measure: str) -> Iterator[Verdict]:
    for ours in results.engram(data_set, "auto"):
        # A 4-bit peer counts even if it falls a little short of Engram's recall.
        floor = min(ours.recall, *(p.recall for p in results.others(ours, "turbovec 4 bits")))
        peers = [p for p in results.peers(ours) if p.batch_ms and p.recall >= floor - 0.02]
        peer = min(peers, key=lambda p: getattr(p, measure))
        speed = getattr(peer, measure) / getattr(ours, measure)
        figures = (
            f"{getattr(ours, measure):.3f} ms at recall {ours.recall:.3f}: "
            f"{speed:.2f}x {peer.label} at {peer.recall:.3f}"
        )
        kind = "in a batch" if measure == "batch_ms" else "one query"
        yield Verdict(f"{kind}, {case(ours)}", figures, speed > 1)


def batches(results: Results) -> Iterator[Verdict]:
    yield from ahead_of_exhaustive(results, "lsa-2880", "batch_ms")


def few_dimensions(results: Results) -> Iterator[Verdict]:
    yield from ahead_of_exhaustive(results, "minilm-384", "single_ms")
    yield from ahead_of_exhaustive(results, "minilm-384", "batch_ms")


def million(results: Results) -> Iterator[Verdict]:
    points = results.engram("million", "ivf", "hnsw")
    for n, index in sorted({(p.threads, p.index) for p in points}):
        fastest = fastest_at([p for p in points if (p.threads, p.index) == (n, index)], 0.9)
        if not fastest:
            yield Verdict(f"{index}, {threads(n)}", "does not reach 0.9", False)
            continue
        ms, ours = fastest
        peers = results.peers(ours)
        speed, words = lead(
            ms, [p for p in peers if p.row_bytes <= SIZE_SLACK * ours.row_bytes], 0.9
        )
        figures = (
            f"{ms:.3f} ms, {ours.row_bytes:.0f} bytes a row: {words}; "
            f"of any size, {lead(ms, peers, 0.9)[1]}"
        )
        yield Verdict(f"{index}, {threads(n)}", figures, speed > 1)


def encoding(results: Results) -> Iterator[Verdict]:
    if not results.encodings:
        raise NotMeasured
    for ours, theirs in zip(results.encodings[::2], results.encodings[1::2], strict=True):
        memory = ours.peak_bytes / ours.code_bytes
        figures = (
            f"{ours.seconds:.2f} s: {theirs.seconds / ours.seconds:.2f}x turbovec; "
            f"peak memory {memory:.2f}x the codes"
        )
        met = ours.seconds <= theirs.seconds and memory <= MEMORY_SLACK
        yield Verdict(threads(ours.threads), figures, met)


def common_part(results: Results) -> Iterator[Verdict]:
    for index in ("auto", "scan"):
        common, centred = (results.engram(name, index)[0].recall for name in ("common", "centred"))
        yield Verdict(index, f"{common:.3f} against {centred:.3f}", common >= centred - 0.02)


def small_graph(results: Results) -> Iterator[Verdict]:
    for ours in some([p for p in results.engram("small", "hnsw") if p.setting == "ef 64"]):
        graphs = results.others(ours, "faiss-cpu HNSW")
        graph = quickest([p for p in graphs if p.setting == "efSearch 64"])
        brute = quickest(results.others(ours, "faiss-cpu Flat") + results.others(ours, "baseline"))
        speeds = [other.single_ms / ours.single_ms for other in (graph, brute)]
        figures = (
            f"{1000 * ours.single_ms:.1f} µs at recall {ours.recall:.3f}: {speeds[0]:.2f}x FAISS's "
            f"HNSW at {graph.recall:.3f}, {speeds[1]:.2f}x brute force"
        )
        yield Verdict(case(ours), figures, min(speeds) > 1)


TARGETS = {
    "One query at 2880 dimensions: 4x turbovec and 3x any peer": one_query,
    "Not fitted: 1.7x turbovec, within 1.25x of reading the signs, 15x the table scan": no_fitting,
    "recall@10: 0.96, and 0.99 with reranking": recall,
    "Batches of 200: ahead of every exhaustive peer": batches,
    "384 dimensions: ahead of every exhaustive peer": few_dimensions,
    "A million rows at recall 0.9: ahead of the peers of its size": million,
    "Encoding: no slower than turbovec, in memory bounded by the codes": encoding,
    "Mean pairwise cosine 0.98: recall within 0.02 of that without": common_part,
    "HNSW at 200 x 2048: faster than FAISS's and than brute force": small_graph,
}


def summary(results: Results) -> Iterator[tuple[str, str, str, str]]:
    for target, judge in TARGETS.items():
        try:
            verdicts = list(judge(results))
        except NotMeasured:
            yield target, "", "not measured in this run", ""
            continue
        for i, verdict in enumerate(verdicts):
            yield "" if i else target, verdict.case, verdict.figures, "yes" if verdict.met else "no"
