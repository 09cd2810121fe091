"""What every experiment is given: the readings, and the pairs of them to compare."""

from dataclasses import dataclass, field
from pathlib import Path

from .corpus import Corpus
from .models import COARSE, FOREIGN, LARGE, SMALL, Models
from .reading import Reading, read


@dataclass(frozen=True)
class View:
    """The source model reads the queries, which seek the documents as the target read them."""

    name: str
    source: str = SMALL
    texts: str = "documents"  # a field of Corpus
    target: str = SMALL


REQUANTISED = View("q4_0", source=COARSE)
EDITED = View("Edited", texts="edited")
OTHER_HALF = View("Other half", texts="halves")
SAME_MODEL = (REQUANTISED, EDITED, OTHER_HALF)

TO_LARGE = View("135m to 360m", target=LARGE)
TO_FOREIGN = View("135m to gpt2", target=FOREIGN)
ACROSS_MODELS = (TO_LARGE, TO_FOREIGN)


@dataclass
class Study:
    corpus: Corpus
    models: Models
    dump: Path
    work: Path
    out: Path
    readings: dict[tuple[str, str], Reading] = field(default_factory=dict)

    def reading(self, model: str, texts: str = "documents") -> Reading:
        if (model, texts) not in self.readings:
            path, lines = self.models.path(model), getattr(self.corpus, texts)
            self.readings[model, texts] = read(self.dump, path, lines, self.work)
        return self.readings[model, texts]

    def sides(self, view: View) -> tuple[Reading, Reading]:
        """The queries and the documents."""
        return self.reading(view.source, view.texts), self.reading(view.target)
