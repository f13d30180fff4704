# Corpora that a model makes.


# Translate one shard of a corpus.
use rule job as back_translate with:
    output:
        outputs_of("back_translate"),
    threads: max(1, CORES // plan.shards)
    resources:
        mem_mb=2000,


# Join the translated shards, in order.
use rule job as join_translated with:
    output:
        outputs_of("join_translated"),
