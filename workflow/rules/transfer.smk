# Vocabulary transfer from a kin language.


# Learn fastText vectors for one language's units, on one thread so that they repeat.
use rule job as word_vectors with:
    output:
        outputs_of("word_vectors"),


# Map both languages into one space.
use rule job as map_vectors with:
    output:
        outputs_of("map_vectors"),
    threads: 16


# List the units that other languages need as they are.
use rule job as frequent_units with:
    output:
        outputs_of("frequent_units"),


# Find a partner in the kin language for each unit.
use rule job as build_dictionary with:
    output:
        outputs_of("build_dictionary"),


# Give each unit its partner's embedding.
use rule job as copy_embeddings with:
    output:
        outputs_of("copy_embeddings"),
