# Vocabulary transfer from a kin language.


rule word_vectors:
    """Learn fastText vectors for one language's units, on one thread so that they repeat."""
    input:
        inputs("corpora", "subwords"),
    output:
        directory(RESULTS / "work/word_vectors/{key}"),
    log:
        RESULTS / "logs/work/word_vectors/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.transfer.vectors:word_vectors"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule map_vectors:
    """Map both languages into one space."""
    input:
        inputs("new", "kin", "word_list"),
    output:
        directory(RESULTS / "work/map_vectors/{key}"),
    log:
        RESULTS / "logs/work/map_vectors/{key}.log",
    conda:
        ENVIRONMENT
    threads: by_size
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.transfer.mapping:map_vectors"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule build_dictionary:
    """Find a partner in the kin language for each unit."""
    input:
        inputs("vectors", "others", "subwords", "word_list"),
    output:
        directory(RESULTS / "work/build_dictionary/{key}"),
    log:
        RESULTS / "logs/work/build_dictionary/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.transfer.dictionary:build_dictionary"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule copy_embeddings:
    """Give each unit its partner's embedding."""
    input:
        inputs("model", "dictionary", "corpora"),
    output:
        directory(RESULTS / "work/copy_embeddings/{key}"),
    log:
        RESULTS / "logs/work/copy_embeddings/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.transfer.embeddings:copy_embeddings"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"
