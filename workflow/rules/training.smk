# Training.


# Train one stage, or resume it. On a CPU, more threads than these only wait for each other.
use rule job as train with:
    output:
        outputs_of("train"),
    threads: min(CORES, 16)
    resources:
        mem_mb=4000,
