from snakemake.utils import min_version

from kinmt.recipe.terminal import Terminal

min_version("9.27")

# Whether another Snakefile has taken this one in. docs/module.md shows how.
IS_MODULE = len(list(workflow.included)) > 1


include: "workflow/rules/common.smk"
include: "workflow/rules/corpora.smk"
include: "workflow/rules/subwords.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/transfer.smk"
include: "workflow/rules/synthesis.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/targets.smk"


rule all:
    default_target: not IS_MODULE
    input:
        RESULTS / "bleu_table.tsv",
        RESULTS / "corpus_counts.tsv",
        RESULTS / "report.html",


terminal = Terminal(plan)
asked = workflow.output_settings
if not (IS_MODULE or asked.dryrun or asked.verbose or asked.printshellcmds):
    terminal.quieten(logger)


onstart:
    terminal.start()


onsuccess:
    terminal.end(succeeded=True)


onerror:
    terminal.end(succeeded=False)
