"""The stages of each architecture, with their formulas and the paper's equation numbers."""

from typing import NamedTuple

from ssm_core.locales.translator import Translator


class Formula(NamedTuple):
    latex: str
    equations: str = ""


class Stage(NamedTuple):
    key: str  # of the `stage_titles` and `stage_descriptions` messages
    formulas: list[Formula]
    vectors: tuple[str, ...] = ()  # keys of `Trace.stages`


_TOKENS = Stage("tokens", [Formula(r"x_i = E[\mathrm{token}_i]")])
STAGES = {
    "dff": [
        _TOKENS,
        Stage(
            "lstm",
            [
                Formula(r"h_i = \mathrm{LSTM}(h_{i-1}, x_i)", "1"),
                Formula(r"h'_i = \mathrm{LSTM}'(h'_{i-1}, x_i)", "2"),
                Formula(r"H = h_n + h'_n", "5"),
            ],
            ("lstm",),
        ),
        Stage(
            "dense",
            [
                Formula(r"t_i = \mathrm{ReLU}(W x_i + c)", "3"),
                Formula(r"t'_i = \mathrm{ReLU}(W' x_i + c')", "4"),
                Formula(r"T = \sum_i (t_i + t'_i)", "6"),
            ],
            ("dense",),
        ),
        Stage("fused", [Formula(r"a = [H_A; T_A], \quad b = [H_B; T_B]", "7")], ("fused",)),
        Stage(
            "dff_matching",
            [
                Formula(r"C_1 = |a - b|", "8"),
                Formula(r"C_2 = a \odot b", "9"),
                Formula(r"C_3 = \cos(a - b)", "10"),
            ],
            ("difference", "product", "cosine"),
        ),
        Stage("logit", [Formula(r"z = \mathrm{MLP}([C_1; C_2; C_3])")]),
    ],
    "mgfsn": [
        _TOKENS,
        Stage(
            "attention",
            [
                Formula(r"f_{ij} = x_i^\top x_j", "3"),
                Formula(r"u_i = \sum_j \mathrm{softmax}(f_i)_j \, x_j", "4"),
            ],
        ),
        Stage(
            "convolutions",
            [
                Formula(r"m = \mathrm{MaxPool}(\mathrm{Conv}(u))", "5, 6"),
                Formula(r"v = \mathrm{MaxPool}(\mathrm{Conv}'(m))", "7, 8"),
            ],
            ("char", "word"),
        ),
        Stage("fused", [Formula(r"a, b = [v_\mathrm{char}; v_\mathrm{word}]")], ("fused",)),
        Stage(
            "mgfsn_matching",
            [
                Formula(r"S = |a - b|", "9"),
                Formula(r"M = a \odot b", "10"),
                Formula(r"C = [S; M]", "11"),
            ],
            ("difference", "product"),
        ),
        Stage(
            "interaction",
            [Formula(r"I = \mathrm{MLP}(C)"), Formula(r"O = [g(a); g(b)]")],
            ("interaction", "own"),
        ),
        Stage("logit", [Formula(r"z = w^\top (I + O) + c")]),
    ],
}


def format_formulas(formulas: list[Formula], translate: Translator) -> str:
    """Format `formulas` as Markdown, one on each line with its equation numbers."""
    return "  \n".join(
        f"${latex}$ &emsp;:gray[:small[{translate('diagram.equations', numbers=equations)}]]"
        if equations
        else f"${latex}$"
        for latex, equations in formulas
    )
