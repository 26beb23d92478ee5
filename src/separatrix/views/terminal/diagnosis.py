"""A diagnosis on one screen, with the verdict first."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from separatrix.diagnosis.result import Diagnosis
from separatrix.views import diagnosis_words as words
from separatrix.views.terminal.parts import inferred, pasteable, text

_COLOURS = {"fits": "green", "undecided": "yellow"}


def _labelled(label: str, sentences: list[str]) -> list[RenderableType]:
    table = Table.grid(padding=(0, 1))
    for sentence in sentences:
        table.add_row(Text(label, "bold"), text(sentence))
    return [table] if sentences else []


def render(result: Diagnosis) -> RenderableType:
    answers = Table.grid(padding=(0, 2))
    for column in range(4):
        answers.add_column(no_wrap=column < 3)
    for answer in words.answers(result):
        answers.add_row(
            Text(answer.question, "bold"),
            text(answer.short),
            Text(answer.basis, "dim"),
            text(answer.evidence),
        )
    verdict = Text(f"Verdict: {result.verdict}.", f"bold {_COLOURS.get(result.verdict, 'red')}")
    details = [
        *_labelled("Cause:", words.causes(result)),
        *_labelled("Note:", list(words.notes(result))),
    ]
    parts: list[RenderableType] = [
        text(f"{result.data!r}        network {result.plan.network_text}"),
        "",
        Text.assemble(verdict, " ", text(words.verdict_sentence(result))),
        "",
        answers,
        *(["", *details] if details else []),
    ]
    if sentence := words.next_sentence(result):
        parts += [
            "",
            *_labelled("Next:", [sentence]),
            *(pasteable(f"  {line}") for line in words.next_lines(result)),
        ]
    recipe = [text(f"Recipe: {result.plan.recipe_text}.", "dim")] if result.train.seeds else []
    context = [*recipe, *inferred(result.data.inferences)]
    parts += [Text(), *context] if context else []
    return Group(*parts)
