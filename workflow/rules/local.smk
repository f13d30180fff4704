# On a cluster, these stay on the submitting host: compute nodes are often offline, and short jobs would
# wait in the queue for longer than they run.


localrules:
    fetch,
    generate,
    frequent_units,
    score_joined,
    bleu_table,
    seed_table,
    corpus_counts,
    write_report,
    publish_model,
    publish_folder,
    publish_translations,
    publish_dictionary,
    score,


if needs.text_is_small(plan):

    localrules:
        read,
        read_pairs,
        replace,
        hold_out,
        learn_languages,
        clean,
        deduplicate,
        tokenize,
        learn_subwords,
        extend_subwords,
        encode,
        join_encoded,
        rewrite,
        join_translated,
