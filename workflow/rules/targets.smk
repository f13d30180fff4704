# Snakemake empties an output before its job runs, with any file of the user's in it. So a publishing job
# replaces its own files itself, and these rules, which run nothing, let its folder or file be a target.


rule published_folder:
    input:
        publishing_job,
    output:
        directory(RESULTS / one_of("models/*", "translations/*", "rewriters/*")),


rule published_file:
    input:
        publishing_job,
    output:
        report(RESULTS / one_of("*.tsv", "*.html"), category="Results"),
