# From files and URLs to cleaned rows.


rule fetch:
    """Download one file and check its SHA-256."""
    input:
        inputs(),
    output:
        directory(RESULTS / "work/fetch/{key}"),
    log:
        RESULTS / "logs/work/fetch/{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.fetch:fetch"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule generate:
    """Write sentences in the invented languages."""
    input:
        inputs(),
    output:
        directory(RESULTS / "work/generate/{key}"),
    log:
        RESULTS / "logs/work/generate/{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.toy.generate:generate"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule read:
    """Unpack and pair a corpus's files."""
    input:
        inputs("files"),
    output:
        directory(RESULTS / "work/read/{key}"),
    log:
        RESULTS / "logs/work/read/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.read:read_corpus"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule read_pairs:
    """Read both sides from TSV, CSV or TMX files."""
    input:
        inputs("files"),
    output:
        directory(RESULTS / "work/read_pairs/{key}"),
    log:
        RESULTS / "logs/work/read_pairs/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.read:read_paired_corpus"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule replace:
    """Apply the recipe's replacement rules."""
    input:
        inputs("corpus"),
    output:
        directory(RESULTS / "work/replace/{key}"),
    log:
        RESULTS / "logs/work/replace/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.replace:replace"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule hold_out:
    """Draw a dev or test set from a corpus."""
    input:
        inputs("corpus"),
    output:
        directory(RESULTS / "work/hold_out/{key}"),
    log:
        RESULTS / "logs/work/hold_out/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.sample:hold_out"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule learn_languages:
    """Train the language filter on the corpora themselves."""
    input:
        inputs("corpora"),
    output:
        directory(RESULTS / "work/learn_languages/{key}"),
    log:
        RESULTS / "logs/work/learn_languages/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.languages:learn_languages"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule clean:
    """Normalise and filter a corpus, and remove repeats and dev and test sentences."""
    input:
        inputs("corpus", "held_out", "languages"),
    output:
        directory(RESULTS / "work/clean/{key}"),
    log:
        RESULTS / "logs/work/clean/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    threads: by_size
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.clean:clean"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule hash_lines:
    """Hash a corpus's lines, for the models that are trained on it."""
    input:
        inputs("corpus"),
    output:
        directory(RESULTS / "work/hash_lines/{key}"),
    log:
        RESULTS / "logs/work/hash_lines/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.seen:hash_lines"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"
