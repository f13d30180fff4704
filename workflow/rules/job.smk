# What all rules share. Each of them adds its own outputs.


rule job:
    input:
        inputs_of,
    output:
        outputs_of(None),
    log:
        f"{plan.results}/logs/{{path}}.log",
    conda:
        "../../envs/kinmt.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, input, attempt: needs.memory_mb(plan, wildcards.path, attempt),
        runtime=lambda wildcards, input, attempt: needs.minutes(plan, wildcards.path, attempt),
    params:
        # Snakemake reruns nothing for a change in a parameter that takes `output` or `threads`.
        label=lambda wildcards, output: plan.jobs[wildcards.path].label,
        description=lambda wildcards, output: plan.notes(wildcards.path).description,
        python=lambda wildcards, output: PYTHON,
        threads=lambda wildcards, threads, resources: str(
            Allotment.of(threads, resources, CORES, workflow.remote_exec)
        ),
    message:
        "{params.label}"
    shell:
        "{params.python:q} -P -m kinmt.job {params.description:q} {params.threads} {log:q}"
