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


# Normalise and filter one shard, and remove dev and test sentences from it.
use rule job as clean with:
    output:
        outputs_of("clean"),


# Join the cleaned shards, without repeats.
use rule job as deduplicate with:
    output:
        outputs_of("deduplicate"),
