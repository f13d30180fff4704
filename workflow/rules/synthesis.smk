# Corpora that are made from others.


rule back_translate:
    """Translate one shard of a corpus."""
    input:
        inputs("corpus", "model"),
    output:
        directory(RESULTS / "work/back_translate/{key}"),
    log:
        RESULTS / "logs/work/back_translate/{key}.log",
    conda:
        ENVIRONMENT
    threads: max(1, (CORES or 1) // plan.shards)
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.decoding.corpora:back_translate"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule join_translated:
    """Join the translated shards, in order."""
    input:
        inputs("shards"),
    output:
        directory(RESULTS / "work/join_translated/{key}"),
    log:
        RESULTS / "logs/work/join_translated/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.rows:join_rows"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule select:
    """Take the lines that are most like a sample."""
    input:
        inputs("corpus", "sample"),
    output:
        directory(RESULTS / "work/select/{key}"),
    log:
        RESULTS / "logs/work/select/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.corpus.selection:select"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule learn_rewriter:
    """Learn how a language's words are written in its kin."""
    input:
        inputs("corpora", "texts", "word_list"),
    output:
        directory(RESULTS / "work/learn_rewriter/{key}"),
    log:
        RESULTS / "logs/work/learn_rewriter/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.transfer.rewriting.rewriter:learn_rewriter"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule rewrite:
    """Rewrite one side of a corpus."""
    input:
        inputs("corpus", "rewriter"),
    output:
        directory(RESULTS / "work/rewrite/{key}"),
    log:
        RESULTS / "logs/work/rewrite/{key}.log",
    localrule: TEXT_IS_SMALL
    conda:
        ENVIRONMENT
    threads: by_size
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.transfer.rewriting.rewriter:rewrite"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"
