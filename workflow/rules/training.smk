# Training.


# Train one stage, or resume it. On a CPU, more threads than these only wait for each other.
use rule job as train with:
    output:
        outputs_of("train"),
    threads: 16


# Give an existing model the units that its vocabulary has gained.
use rule job as adopt_model with:
    output:
        outputs_of("adopt_model"),


# Average a stage's best checkpoints.
use rule job as average_checkpoints with:
    output:
        outputs_of("average_checkpoints"),


# Average several stages' weights.
use rule job as average_models with:
    output:
        outputs_of("average_models"),


# Put several models into one folder.
use rule job as ensemble with:
    output:
        outputs_of("ensemble"),
