# Scores, and the files that users open.


rule translate:
    """Translate one test set."""
    input:
        inputs("test_set", "model"),
    output:
        directory(RESULTS / "work/translate/{key}"),
    log:
        RESULTS / "logs/work/translate/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.decoding.corpora:translate_test_set"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule score:
    """Score with sacreBLEU, and resample for intervals."""
    input:
        inputs("test_set", "outputs", "references", "beer"),
    output:
        directory(RESULTS / "work/score/{key}"),
    log:
        RESULTS / "logs/work/score/{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.metrics:score_test_set"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule score_joined:
    """Score several test sets as one."""
    input:
        inputs("scores"),
    output:
        directory(RESULTS / "work/score_joined/{key}"),
    log:
        RESULTS / "logs/work/score_joined/{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.metrics:score_joined"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule bleu_table:
    """Gather all scores. Whoever asks for the table also gets the models and translations."""
    input:
        inputs("rows", "companions"),
    output:
        published("bleu_table.tsv"),
    log:
        RESULTS / "logs/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.table:write_bleu_table"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule seed_table:
    """List each seed's own scores."""
    input:
        inputs("rows"),
    output:
        published("seed_table.tsv"),
    log:
        RESULTS / "logs/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.table:write_seed_table"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule corpus_counts:
    """Say what cleaning kept and removed."""
    input:
        inputs("corpora"),
    output:
        published("corpus_counts.tsv"),
    log:
        RESULTS / "logs/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.table:write_corpus_counts"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule write_report:
    """Write the one page that shows it all."""
    input:
        inputs("table", "stages", "corpora", "samples", "word_lists", "files"),
    output:
        published("report.html"),
    log:
        RESULTS / "logs/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.report:write_report"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule publish_model:
    """Copy a model to the name that the recipe gives it, with its card."""
    input:
        inputs("model", "data", "hashes", "scores", "baselines"),
    output:
        published("models/*"),
    log:
        RESULTS / "logs/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.card:publish_model"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule publish_translations:
    """Copy the translations behind a stage's rows."""
    input:
        inputs("translations"),
    output:
        published("translations/*"),
    log:
        RESULTS / "logs/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.publish:publish_translations"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule publish_dictionary:
    """Copy a transfer's dictionary."""
    input:
        inputs("dictionary"),
    output:
        published("dictionaries/*"),
    log:
        RESULTS / "logs/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.publish:publish_dictionary"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"


rule publish_rewriter:
    """Copy a rewriter's words and rules."""
    input:
        inputs("folder"),
    output:
        published("rewriters/*"),
    log:
        RESULTS / "logs/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **ESTIMATED,
    params:
        **calling("kinmt.evaluation.publish:publish_folder"),
    message:
        "{params.label}"
    shell:
        "{params.command:q}"
