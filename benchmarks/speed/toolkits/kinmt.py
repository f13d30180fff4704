from benchmarks.speed.job import SOURCE, TARGET, Job, Translate
from kinmt.decoding.search import Searcher
from kinmt.model.folder import for_decoding, save_model
from kinmt.model.settings import ModelSettings
from kinmt.model.stored import read_members
from kinmt.text.sentences import Sentences
from kinmt.training.settings import StopSettings, TaskSettings, TrainingSettings
from kinmt.training.stage import build_trainer


def train(job: Job) -> None:
    settings = TrainingSettings(
        train=(TaskSettings("mt", "pairs", into=TARGET),),
        stop=StopSettings(updates=job.updates, minutes=job.minutes),
        batch_tokens=job.size.batch_tokens,
        dropout=0,
    )
    shape, subwords = ModelSettings(**vars(job.size.shape)), job.data / "subwords"
    trainer = build_trainer(
        settings, {"pairs": job.data / "encoded"}, [], subwords, [SOURCE, TARGET], shape, 1
    )
    step = trainer.step
    trainer.step = lambda: print("@", step(), flush=True)
    save_model(job.folder, trainer.model, subwords, trainer.run(job.folder))


def translator(job: Job) -> Translate:
    (model,) = for_decoding(read_members([job.folder]))
    searcher = Searcher([model], (SOURCE, TARGET))

    def translate(lines: list[str]) -> list[list[str]]:
        sources = Sentences.from_lists([list(map(int, line.split())) for line in lines])
        outputs = searcher.best(sources)
        return [list(map(str, ids)) for ids in outputs.to_lists()]

    return translate
