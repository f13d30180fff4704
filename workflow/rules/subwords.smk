# From cleaned rows to memory-mapped ids.


# Split one shard into words.
use rule job as tokenize with:
    output:
        outputs_of("tokenize"),


# Learn one vocabulary on an equal sample of each language.
use rule job as learn_subwords with:
    output:
        outputs_of("learn_subwords"),
    threads: 4


# Add units to an existing model's vocabulary.
use rule job as extend_subwords with:
    output:
        outputs_of("extend_subwords"),


# Turn one shard into ids.
use rule job as encode with:
    output:
        outputs_of("encode"),


# Join the encoded shards.
use rule job as join_encoded with:
    output:
        outputs_of("join_encoded"),
