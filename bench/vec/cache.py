"""Keep built indexes and their recall, so that a second run has only the searches to time."""

import json
import re
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .contender import Contender
from .datasets import Vectors


@dataclass
class Receipt:
    """What is known of a saved index. It is written last, so that a cut build is not found."""

    version: str
    cpu_seconds: float  # unlike the time on the clock, this compares across numbers of threads
    accuracy: dict[str, tuple[float, float]] = field(default_factory=dict)  # by setting

    def write(self, index: Path) -> None:
        index.with_suffix(".part").write_text(json.dumps(asdict(self)))
        index.with_suffix(".part").replace(index.with_suffix(".json"))


def fetch(vectors: Vectors, contender: Contender, threads: int) -> tuple[Path, Receipt]:
    """The saved index, which is built unless this version of its library has done that."""
    stem = re.sub(r"\W+", "-", f"{contender.library} {contender.name}").strip("-")
    path = vectors.folder / "indexes" / stem
    receipt_path = path.with_suffix(".json")
    if path.exists() and receipt_path.exists():
        receipt = Receipt(**json.loads(receipt_path.read_text()))
        if receipt.version == contender.version:
            return path, receipt

    print(f"Building {contender.library} {contender.name} on {vectors.name}", file=sys.stderr)
    path.parent.mkdir(exist_ok=True)
    receipt_path.unlink(missing_ok=True)
    path.unlink(missing_ok=True)
    vectors.base[:, ::256].sum()  # touches every page, so that reading the file is not timed
    start = time.process_time()
    save = contender.build(vectors.base, threads)
    receipt = Receipt(contender.version, time.process_time() - start)
    save(path)
    receipt.write(path)
    return path, receipt
