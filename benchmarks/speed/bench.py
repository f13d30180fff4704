"""The benchmark's folder: its peers, its prepared text, and the processes that it measures."""

import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from benchmarks.speed.job import SOURCE, TARGET, Job, Size
from kinmt.corpus.lines import read_lines
from kinmt.files import atomic, link, write_json
from kinmt.recipe.plan import Plan
from kinmt.text.bpe import Bpe
from kinmt.text.encoded import open_sentences, subword_counts
from kinmt.text.settings import TokenizerSettings
from kinmt.text.tokenizer import Tokenizer

ROOT = Path(__file__).parents[2]
# Sockeye needs TorchScript, which later releases of torch lack, and pymarian has no build for a later Python.
_PEER_PYTHON = os.environ.get("PEER_PYTHON", "python3.12")
_PEER_PACKAGES = "torch==2.13.0 pymarian==1.12.42 ctranslate2==4.9.6 pydantic sacrebleu pyyaml packaging"
_PIP = [sys.executable, "-m", "pip", "--quiet"]


class Row(NamedTuple):
    work: str
    kinmt: str
    peers: str
    result: str


@dataclass(frozen=True)
class Bench:
    corpora: Path
    folder: Path
    threads: int
    # Below 1 for a rehearsal.
    scale: float

    def peers_python(self) -> Path:
        folder = self.folder / "peers" / "environment"
        if not (folder / "installed").exists():
            subprocess.run([_PEER_PYTHON, "-m", "venv", folder], check=True)
            for packages in (_PEER_PACKAGES, "--no-deps sockeye==3.1.34"):
                subprocess.run([folder / "bin/pip", "--quiet", "install", *packages.split()], check=True)
            (folder / "installed").touch()
        return folder / "bin/python"

    def fastbpe(self) -> Path:
        folder = self.folder / "peers" / "fastbpe"
        if not folder.exists():
            with atomic(folder) as partial:
                subprocess.run(
                    [*_PIP, "download", "--no-deps", "--dest", partial, "fastBPE==0.1.0"], check=True
                )
                with tarfile.open(next(partial.glob("*.tar.gz"))) as archive:
                    archive.extractall(partial, filter="data")
                source = next(partial.glob("*/fastBPE/main.cc"))
                subprocess.run(
                    ["g++", "-std=c++11", "-pthread", "-O3", source, "-o", partial / "fast"], check=True
                )
        return folder / "fast"

    def files(self, stem: str, *languages: str) -> dict[str, Any]:
        return {"files": {language: str(self.corpora / f"{stem}.{language}.gz") for language in languages}}

    def plan(self, name: str, recipe: dict[str, Any]) -> Plan:
        folder = self.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / "recipe.yaml", recipe | {"results": str(folder / "results")})
        return Plan(folder / "recipe.yaml")

    def run(self, folder: Path, *arguments: Any) -> None:
        """`kinmt run` in `folder`."""
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "log").open("a") as log:
            command = [sys.executable, "-m", "kinmt", "run", *map(str, arguments)]
            subprocess.run(command, cwd=folder, stdout=log, stderr=log, check=True)

    def job(self, toolkit: str, size: Size, purpose: str, **settings: Any) -> Job:
        folder = self.folder / purpose / size.name / toolkit
        folder.mkdir(parents=True, exist_ok=True)
        return Job(size, self.threads, self._prepared(size), folder, **settings)

    def start(self, toolkit: str, action: str, job: Job) -> subprocess.Popen[str]:
        description = job.folder / "job.json"
        description.write_bytes(TypeAdapter(Job).dump_json(job))
        environment = os.environ | {f"{library}_NUM_THREADS": str(self.threads) for library in ("OMP", "MKL")}
        environment |= {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1", "CUDA_VISIBLE_DEVICES": ""}
        environment |= {"PYTHONPATH": str(ROOT / "src")}
        python = sys.executable if toolkit == "kinmt" else self.peers_python()
        command = [python, "-m", "benchmarks.speed.toolkits", toolkit, action, str(description)]
        with (job.folder / "log").open("a") as log:
            return subprocess.Popen(
                command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
            )

    def finish(self, toolkit: str, action: str, job: Job) -> str:
        process = self.start(toolkit, action, job)
        output = process.communicate()[0]
        if process.returncode:
            sys.exit(f"{toolkit} failed. See {job.folder / 'log'}.")
        return output

    def _prepared(self, size: Size) -> Path:
        """kinmt's shards, and the same tokens as text for the peers. A token is written as its id."""
        folder = self.folder / "data" / size.name
        if folder.exists():
            return folder
        pair = f"{SOURCE}-{TARGET}"
        recipe = {
            "corpora": {"pairs": self.files(f"train.{pair}", SOURCE, TARGET)},
            "test": {name: self.files(f"{name}.{pair}", SOURCE, TARGET) for name in ("dev", "test")},
            "shards": 1,
            "text": {"tokenizer": "moses", "subwords": {"size": size.merges}},
            "stages": {"all": {"train": [{"objective": "mt", "corpus": "pairs"}]}},
        }
        plan = self.plan("text", recipe)
        made = {job.rule: plan.results / job.path for job in plan.jobs.values()}
        self.run(self.folder / "text", "recipe.yaml", made["encode"])
        encoded, bpe = made["encode"], Bpe.load(made["learn_subwords"])
        tokenize = Tokenizer(TokenizerSettings(), SOURCE).tokenize
        texts = {
            **{
                f"{name}.source": [
                    bpe.encode(tokenize(line))
                    for line in read_lines(self.corpora / f"{name}.{pair}.{SOURCE}.gz")
                ]
                for name in ("dev", "test")
            },
            "units": [range(2, len(bpe.vocabulary))],
            "target-units": [np.flatnonzero(subword_counts([encoded], TARGET))],
        }
        for side, language in (("source", SOURCE), ("target", TARGET)):
            lines = open_sentences(encoded, language).to_lists()
            texts |= {f"whole.{side}": lines, f"part.{side}": lines[::4], f"few.{side}": lines[:4]}
        with atomic(folder) as partial:
            partial.mkdir()
            link(partial / "encoded", encoded)
            link(partial / "subwords", made["learn_subwords"])
            for name, lines in texts.items():
                (partial / name).write_text("".join(" ".join(map(str, ids)) + "\n" for ids in lines))
        return folder
