# Scores, and the files that users open.


# Translate one test set both ways.
use rule job as translate with:
    output:
        outputs_of("translate"),
    resources:
        mem_mb=2000,


# Score both directions with sacreBLEU.
use rule job as score with:
    output:
        outputs_of("score"),


# Gather all scores.
use rule job as bleu_table with:
    output:
        outputs_of("bleu_table"),


# Say what cleaning kept and removed.
use rule job as corpus_counts with:
    output:
        outputs_of("corpus_counts"),


# Copy a model or a rewriter to the name that the recipe gives it.
use rule job as publish_folder with:
    output:
        outputs_of("publish_folder"),


# Copy the translations behind a stage's rows.
use rule job as publish_translations with:
    output:
        outputs_of("publish_translations"),


# Copy a transfer's dictionary.
use rule job as publish_dictionary with:
    output:
        outputs_of("publish_dictionary"),
