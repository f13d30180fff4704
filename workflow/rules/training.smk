# Training, and models that are made from others.


rule train:
    """Train one stage, or resume it."""
    input:
        inputs("start", "corpora", "dev", "subwords"),
    output:
        directory(RESULTS / "work/train/{key}"),
    log:
        RESULTS / "logs/work/train/{key}.log",
    conda:
        ENVIRONMENT
    threads: by_size
    resources:
        **ESTIMATED,
        nodes=1,  # Else SLURM may spread its GPUs over several.
    params:
        **calling("kinmt.training.stage:train"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule import_model:
    """Download a pretrained model, and write it as one of ours."""
    input:
        inputs("repository"),
    output:
        directory(RESULTS / "work/import_model/{key}"),
    log:
        RESULTS / "logs/work/import_model/{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.pretrained.importing:import_model"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule adopt_model:
    """Give an existing model the units that its vocabulary has gained."""
    input:
        inputs("model", "subwords", "test_sets"),
    output:
        directory(RESULTS / "work/adopt_model/{key}"),
    log:
        RESULTS / "logs/work/adopt_model/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.training.combining:adopt_model"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule average_checkpoints:
    """Average a stage's best checkpoints."""
    input:
        inputs("model"),
    output:
        directory(RESULTS / "work/average_checkpoints/{key}"),
    log:
        RESULTS / "logs/work/average_checkpoints/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.training.combining:average_checkpoints"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule average_models:
    """Average several stages' weights."""
    input:
        inputs("models"),
    output:
        directory(RESULTS / "work/average_models/{key}"),
    log:
        RESULTS / "logs/work/average_models/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.training.combining:average_models"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule ensemble:
    """Put several models into one folder."""
    input:
        inputs("models"),
    output:
        directory(RESULTS / "work/ensemble/{key}"),
    log:
        RESULTS / "logs/work/ensemble/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.model.folder:save_ensemble"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"
