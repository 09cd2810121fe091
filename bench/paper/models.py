"""The models, as GGUF files. Each is fetched when it is first wanted."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file, save_file

from harness import run

SMALL = "smollm2-135m"
COARSE = "smollm2-135m:q4_0"
LARGE = "smollm2-360m"
FOREIGN = "gpt2"

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
WEIGHTS = "model.safetensors"


def call(*command: str | Path) -> None:
    """Its output joins the progress on stderr, and stays out of the results."""
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")


def download(repository: str, folder: Path) -> None:
    """Leaves out GPT-2's stored attention masks: they are not weights, and stop the converter."""
    for name in (
        "config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "vocab.json",
        "merges.txt",
    ):
        shutil.copy(hf_hub_download(repository, name), folder)
    tensors = load_file(hf_hub_download(repository, WEIGHTS))
    weights = {name: each for name, each in tensors.items() if not name.endswith(".attn.bias")}
    save_file(weights, folder / WEIGHTS)


@dataclass(frozen=True)
class Models:
    engram: Path
    work: Path
    converter_python: Path | None

    def path(self, name: str) -> Path:
        if name != FOREIGN:
            return Path(run([self.engram, "pull", name]).output.strip())
        path = self.work / "gpt2-q8_0.gguf"
        if not path.exists():
            self.convert("openai-community/gpt2", path)
        return path

    def convert(self, repository: str, path: Path) -> None:
        """With llama.cpp's converter, since `engram pull` does not know this architecture."""
        llama = Path(run([SCRIPTS / "build-llama.sh", "--source"]).output.strip())
        python = self.converter_python or self.install_converter(llama)
        with TemporaryDirectory(dir=self.work) as scratch:
            checkpoint, converted = Path(scratch), Path(scratch, "converted.gguf")
            download(repository, checkpoint)
            converter = llama / "convert_hf_to_gguf.py"
            call(python, converter, checkpoint, "--outtype", "q8_0", "--outfile", converted)
            converted.replace(path)

    def install_converter(self, llama: Path) -> Path:
        """Apart from the benchmark's own packages, as it pins other versions of them."""
        venv = self.work / "converter"
        requirements = llama / "requirements/requirements-convert_hf_to_gguf.txt"
        call(sys.executable, "-m", "venv", venv)
        call(venv / "bin/pip", "install", "--quiet", "--requirement", requirements)
        return venv / "bin/python"
