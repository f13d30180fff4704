"""Marian's own CPU decoder gives garbage in this build, so CTranslate2 translates with its models."""

import os

import pymarian

from benchmarks.speed.job import Job


def train(job: Job) -> None:
    vocabulary = job.folder / "vocabulary.yml"
    vocabulary.write_text(
        "".join(f'"{subword}": {n}\n' for n, subword in enumerate(["</s>", "<unk>", *job.subwords()]))
    )
    shape = job.size.shape
    os.dup2(1, 2)  # Its log has the counts.
    options = f"""
        --type transformer --model {job.folder}/model.npz --vocabs {vocabulary} {vocabulary}
        --train-sets {job.data}/{job.corpus}.source {job.data}/{job.corpus}.target --max-length 128
        --dim-emb {shape.width} --enc-depth {shape.encoder_layers} --dec-depth {shape.decoder_layers}
        --transformer-heads {shape.heads} --transformer-dim-ffn {shape.feed_forward} --tied-embeddings-all
        --transformer-ffn-activation relu --transformer-preprocess n --transformer-postprocess da
        --transformer-postprocess-top n --mini-batch-words {job.size.batch_tokens} --maxi-batch 500
        --shuffle-in-ram --cpu-threads {job.threads} --sync-sgd --workspace {8 * shape.width}
        --learn-rate {job.rate / shape.width} --lr-warmup 400 --lr-decay-inv-sqrt 400 --clip-norm 0 --seed 1
        --optimizer-params 0.9 0.98 1e-9 --exponential-smoothing {min(1.0, 20 / job.updates)}
        --label-smoothing 0.1 --cost-type ce-sum --disp-freq 1 --disp-label-counts --after {job.updates}u
        --overwrite --no-reload --log {job.folder}/log
    """
    pymarian.Trainer(" ".join(options.split())).train()
