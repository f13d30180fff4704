# From cleaned rows to memory-mapped ids.


rule tokenize:
    """Split a corpus into words."""
    input:
        inputs("corpus"),
    output:
        directory(RESULTS / "work/tokenize/{key}"),
    log:
        RESULTS / "logs/work/tokenize/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    threads: by_size
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.text.tokenizer:tokenize"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule learn_subwords:
    """Learn one vocabulary on an equal sample of each language."""
    input:
        inputs("corpora", "codes"),
    output:
        directory(RESULTS / "work/learn_subwords/{key}"),
    log:
        RESULTS / "logs/work/learn_subwords/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.text.subwords:learn_subwords"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule extend_subwords:
    """Add units to an existing model's vocabulary."""
    input:
        inputs("corpora", "model"),
    output:
        directory(RESULTS / "work/extend_subwords/{key}"),
    log:
        RESULTS / "logs/work/extend_subwords/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.text.subwords:extend_subwords"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule encode:
    """Turn a corpus into ids."""
    input:
        inputs("tokenized", "subwords"),
    output:
        directory(RESULTS / "work/encode/{key}"),
    log:
        RESULTS / "logs/work/encode/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    threads: by_size
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.text.encoded:encode"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"
