"""Saying plainly when a score is no success: in the closing lines, the report and the model's card."""

from collections.abc import Iterable, Mapping, Sequence

Cells = Mapping[str, str]
COPY_STAGE = "copy"
# Output with less than this share of the references' characters has left much unsaid.
_LEAST_LENGTH = 0.75


def warnings_about(rows: Iterable[Cells], table: Sequence[Cells]) -> list[str]:
    """For these rows of scores. The `table` has those of the untranslated source."""
    # Reversed, so that the recipe's own test set wins over a variant's of the same name.
    copying = {_direction(row): row for row in reversed(table) if row["stage"] == COPY_STAGE}
    warnings = []
    for row in rows:
        name = "{1}→{2} on {0}".format(*_direction(row))
        if (copy := copying.get(_direction(row))) and float(row["chrf"]) <= float(copy["chrf"]):
            warnings.append(
                f"{name} does not beat copying the source: chrF {row['chrf']} against {copy['chrf']}. "
                "Do not rely on it. It needs more training, or more text like the test set's."
            )
        if float(row["length_ratio"]) < _LEAST_LENGTH:
            warnings.append(
                f"{name} writes far too little: {float(row['length_ratio']):.0%} of the references' length. "
                "It leaves things out."
            )
    return warnings


def _direction(row: Cells) -> tuple[str, str, str]:
    return row["test_set"], row["source"], row["target"]
