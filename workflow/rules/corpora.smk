# From files and URLs to cleaned rows.


# Download one file and check its SHA-256.
use rule job as fetch with:
    output:
        outputs_of("fetch"),


# Write sentences in the invented languages.
use rule job as generate with:
    output:
        outputs_of("generate"),


# Unpack and pair a corpus's files.
use rule job as read with:
    output:
        outputs_of("read"),


# Read both sides from TSV or TMX files.
use rule job as read_pairs with:
    output:
        outputs_of("read_pairs"),


# Apply the recipe's replacement rules.
use rule job as replace with:
    output:
        outputs_of("replace"),


# Draw a dev or test set from a corpus.
use rule job as hold_out with:
    output:
        outputs_of("hold_out"),


# Train the language filter on the corpora themselves.
use rule job as learn_languages with:
    output:
        outputs_of("learn_languages"),


# Normalise and filter one shard, and remove dev and test sentences from it.
use rule job as clean with:
    output:
        outputs_of("clean"),


# Join the cleaned shards, without repeats.
use rule job as deduplicate with:
    output:
        outputs_of("deduplicate"),
