import json
import shlex
import sys
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np
import torch
from sockeye import constants, inference, model, training
from sockeye import train as train_command

from benchmarks.speed.job import Job, Translate

_SENTENCES_IN_A_BATCH = 256


def _print_update(tokens: int) -> None:
    print("@", tokens, flush=True)


def train(job: Job, report: Callable[[int], None] = _print_update) -> None:
    step = training.EarlyStoppingTrainer._step

    def reported_step(trainer, batch):
        with torch.autocast("cpu", torch.bfloat16, enabled=job.bf16):
            updated = step(trainer, batch)
        report(int(batch.labels[constants.TARGET_LABEL_NAME].count_nonzero()))
        return updated

    training.EarlyStoppingTrainer._step = reported_step
    vocabulary = job.folder / "vocabulary.json"
    vocabulary.write_text(
        json.dumps({subword: n for n, subword in enumerate(constants.VOCAB_SYMBOLS + job.subwords())})
    )
    shape = job.size.shape
    files = {
        "--source": job.data / f"{job.corpus}.source",
        "--target": job.data / f"{job.corpus}.target",
        "--validation-source": job.data / "few.source",
        "--validation-target": job.data / "few.target",
        "--source-vocab": vocabulary,
        "--target-vocab": vocabulary,
        "--output": job.folder / "model",
    }
    options = f"""
        {"--amp" if job.on_gpu else "--use-cpu"} --quiet --overwrite-output
        --shared-vocab --weight-tying-type src_trg_softmax
        --num-layers {shape.encoder_layers}:{shape.decoder_layers} --transformer-model-size {shape.width}
        --transformer-attention-heads {shape.heads} --transformer-feed-forward-num-hidden {shape.feed_forward}
        --transformer-dropout-attention 0 --transformer-dropout-act 0 --transformer-dropout-prepost 0
        --batch-type word --batch-size {job.size.batch_tokens} --batch-sentences-multiple-of 1
        --bucket-width 3 --max-seq-len 128 --label-smoothing-impl torch --optimizer-betas 0.9:0.98
        --gradient-clipping-type norm --initial-learning-rate {job.rate / shape.width}
        --learning-rate-scheduler-type linear-decay --learning-rate-warmup 400
        --max-updates {job.updates} --checkpoint-interval {job.updates} --decode-and-evaluate 0
    """
    sys.argv[1:] = shlex.split(options) + [str(part) for option in files.items() for part in option]
    train_command.main()


def translator(job: Job) -> Translate:
    device = torch.device("cpu")
    models, sources, targets = model.load_models(
        device, [str(job.folder / "model")], dtype="bfloat16" if job.bf16 else None, inference_only=True
    )
    models[0].eval()
    allowed = np.array(
        [constants.EOS_ID, *sorted(targets[0][subword] for subword in job.subwords("target-units"))]
    )

    target_subwords = SimpleNamespace(is_blocking=lambda: False, get_allowed_trg_ids=lambda _: allowed)
    decoder = inference.Translator(
        device=device,
        ensemble_mode="linear",
        scorer=inference.CandidateScorer(),
        batch_size=_SENTENCES_IN_A_BATCH,
        beam_size=1,
        beam_search_stop=constants.BEAM_SEARCH_STOP_FIRST,
        models=models,
        source_vocabs=sources,
        target_vocabs=targets,
        restrict_lexicon=target_subwords,
        constant_length_ratio=-1.0,
        max_output_length_num_stds=2,
    )

    def translate(lines: list[str]) -> list[list[str]]:
        inputs = [inference.make_input_from_plain_string(n, line) for n, line in enumerate(lines)]
        with torch.inference_mode():
            outputs = decoder.translate(inputs, fill_up_batches=False)
        return [output.translation.split() for output in outputs]

    return translate
