# Scores, and the files that users open.


# Translate one test set.
use rule job as translate with:
    output:
        outputs_of("translate"),


# Score with sacreBLEU, and resample for intervals.
use rule job as score with:
    output:
        outputs_of("score"),


# Score several test sets as one.
use rule job as score_joined with:
    output:
        outputs_of("score_joined"),


# Gather all scores.
use rule job as bleu_table with:
    output:
        report(outputs_of("bleu_table"), category="Results"),


# List each seed's own scores.
use rule job as seed_table with:
    output:
        outputs_of("seed_table"),


# Write the one page that shows it all.
use rule job as write_report with:
    output:
        report(outputs_of("report"), category="Results"),


# Say what cleaning kept and removed.
use rule job as corpus_counts with:
    output:
        report(outputs_of("corpus_counts"), category="Results"),


# Copy a model to the name that the recipe gives it, with its card.
use rule job as publish_model with:
    output:
        outputs_of("publish_model"),


# Copy a rewriter to the name that the recipe gives it.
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
