# Corpora that are made from others.


# Translate one shard of a corpus.
use rule job as back_translate with:
    output:
        outputs_of("back_translate"),
    threads: max(1, (CORES or 1) // plan.shards)


# Learn how a language's words are written in its kin.
use rule job as learn_rewriter with:
    output:
        outputs_of("learn_rewriter"),


# Rewrite one side of one shard.
use rule job as rewrite with:
    output:
        outputs_of("rewrite"),


# Join the translated or rewritten shards, in order.
use rule job as join_translated with:
    output:
        outputs_of("join_translated"),
