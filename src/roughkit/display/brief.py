"""The short form in which a command prints a reduct: the answer, the verdict, and one table."""

from roughkit.data.description import BY_WEIGHT, describe_omissions
from roughkit.reducts.result import Reduct
from roughkit.selection.assess import Assessment
from roughkit.summary import Combined, Summarized, Summary, TextTable


class Brief(Combined):
    """A reduct with its assessment, without the definitions and the table of classes."""

    def __init__(
        self, reduct: Reduct, assessment: Assessment | None, cross_validation: Summarized | None
    ) -> None:
        super().__init__(reduct, assessment=assessment, cross_validation=cross_validation)
        self._reduct, self._assessment, self._validation = reduct, assessment, cross_validation

    def summary(self) -> Summary:
        """The columns and the verdict first, and then what each column adds."""
        reduct, trust = self._reduct, self._assessment
        parts: list[TextTable | str] = [", ".join(reduct.attributes)] * bool(reduct.attributes)
        parts += [*reduct.claims(), *(trust.verdict() if trust else ()), reduct.step_table()]
        if reduct.attributes:
            chance = f" {trust.chance()}" if trust else ""
            parts.append(f"These shares are in-sample; `details` defines them.{chance}")
        reasons = {name: why.partition(":")[0] for name, why in reduct.set_aside.items()}
        parts += [*[BY_WEIGHT] * reduct.weighted, *describe_omissions(reduct.dropped, reasons)]
        if self._validation:
            held_out = self._validation.summary()
            parts += ["", held_out.title, *held_out.parts]
        return Summary(reduct.summary().title, parts)
