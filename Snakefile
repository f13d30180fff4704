from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/job.smk"
include: "workflow/rules/corpora.smk"
include: "workflow/rules/subwords.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/transfer.smk"
include: "workflow/rules/synthesis.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/local.smk"


rule all:
    default_target: True
    input:
        plan.results / plan.table.path,
        plan.results / plan.report.path,
