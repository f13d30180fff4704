"""Translates in float32 with the model that Marian trained."""

import ctranslate2
import numpy as np

from benchmarks.speed.job import Job, Translate

_BATCH_TOKENS = 4096


def _convert(job: Job) -> None:
    weights = dict(np.load(job.folder / "model.npz"))
    # The converter expects one NUL after the settings, and Marian pads them with many.
    weights["special:model.yml"] = np.append(np.trim_zeros(weights["special:model.yml"]), np.int8(0))
    np.savez(job.folder / "trimmed.npz", **weights)
    converter = ctranslate2.converters.MarianConverter(
        str(job.folder / "trimmed.npz"), [str(job.folder / "vocabulary.yml")]
    )
    target_subwords = job.folder / "vmap.txt"
    target_subwords.write_text("\t" + " ".join(job.subwords("target-units")) + "\n")
    converter.convert(str(job.folder / "converted"), vmap=str(target_subwords))


def translator(job: Job) -> Translate:
    if not (job.folder / "converted").exists():
        _convert(job)
    decoder = ctranslate2.Translator(
        str(job.folder / "converted"), compute_type="float32", intra_threads=job.threads
    )
    options = {"beam_size": 1, "use_vmap": True, "batch_type": "tokens", "max_batch_size": _BATCH_TOKENS}
    return lambda lines: [
        result.hypotheses[0]
        for result in decoder.translate_batch([line.split() for line in lines], **options)
    ]
