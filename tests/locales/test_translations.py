import ast
import pickle
import re
import string
from functools import cache

from ssm_core import InputError
from ssm_core.locales.translator import Message, Translator, read_messages
from ssm_core.paths import get_resource_path

ROOT = get_resource_path("pages").parent
ENGLISH, CHINESE = read_messages("en"), read_messages("zh")
PAGE_CODE = "pages/", "ssm_ui/"
INPUT_ERRORS = {"InputError", "SelectionError", "WriteDeniedError"}
# The Streamlit calls whose first argument is shown, and the keywords that are shown in any call.
TEXT_CALLS = {
    *("badge", "button", "caption", "checkbox", "dialog", "download_button", "error", "expander"),
    *("file_uploader", "header", "info", "link_button", "markdown", "menu_button", "metric"),
    *("multiselect", "number_input", "pills", "popover", "radio", "segmented_control"),
    *("select_slider", "selectbox", "slider", "spinner", "status", "subheader", "success", "tabs"),
    *("text", "text_area", "text_input", "title", "toast", "toggle", "warning", "write"),
    *("Column", "CheckboxColumn", "NumberColumn", "ProgressColumn", "TextColumn", "show_warning"),
}
TEXT_KEYWORDS = {"body", "caption", "help", "label", "placeholder", "show_spinner", "text", "title"}
MARKUP = re.compile(r":material/[\w{}]+:|:[\w-]+\[|<[^>]*>|&\w+;|`[^`]*`|\$[^$]*\$")


def list_placeholders(message):
    return {name.split(".")[0] for _, name, _, _ in string.Formatter().parse(message) if name}


@cache
def read_nodes():
    paths = [*ROOT.glob("pages/*.py"), *ROOT.glob("ssm_*/**/*.py")]
    return [
        (path.relative_to(ROOT).as_posix(), list(ast.walk(ast.parse(path.read_text("utf-8")))))
        for path in paths
    ]


def iter_nodes(node_type, prefixes=""):
    for path, nodes in read_nodes():
        if path.startswith(prefixes):
            yield from ((path, node) for node in nodes if isinstance(node, node_type))


def get_called_name(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def list_literals(node):
    """List the literal text that the expression `node` evaluates to, with `{}` for a field."""
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.JoinedStr(parts):
            return [
                "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in parts)
            ]
        case ast.IfExp(_, first, second) | ast.BinOp(first, _, second):
            return list_literals(first) + list_literals(second)
        case ast.BoolOp(_, items) | ast.List(items) | ast.Tuple(items):
            return [text for item in items for text in list_literals(item)]
    return []


def test_every_english_message_has_a_chinese_one_with_its_placeholders():
    assert ENGLISH.keys() - CHINESE.keys() == set()
    assert [
        key
        for key, message in ENGLISH.items()
        if key != "method.faq" and list_placeholders(message) != list_placeholders(CHINESE[key])
    ] == []


def test_no_chinese_message_is_an_english_sentence():
    texts = {key: re.sub(r"`[^`]*`|\{[^}]*\}", "", message) for key, message in CHINESE.items()}
    assert [key for key, text in texts.items() if re.search(r"(\b[a-z]{2,} ){3}", text)] == []


def test_every_literal_key_exists_and_gets_its_values():
    faults = []
    for path, call in iter_nodes(ast.Call):
        is_lookup = getattr(call.func, "id", "") in {"translate", "Message"}
        if is_lookup and isinstance(key := call.args[0], ast.Constant):
            names = {keyword.arg for keyword in call.keywords}  # None for `**values`
            message = ENGLISH.get(key.value) or CHINESE.get(key.value)
            if message is None or not (None in names or list_placeholders(message) <= names):
                faults.append(f"{path}:{call.lineno} {key.value}")
    assert faults == []


def test_no_input_error_outside_the_cli_has_a_literal_message():
    assert [
        f"{path}:{call.lineno}"
        for path, call in iter_nodes(ast.Call)
        if get_called_name(call) in INPUT_ERRORS and not path.startswith("ssm_core/cli/")
        if any(map(list_literals, call.args))
    ] == []


def test_no_page_passes_literal_english_to_streamlit():
    faults = []
    for path, call in iter_nodes(ast.Call, PAGE_CODE):
        arguments = call.args[:1] if get_called_name(call) in TEXT_CALLS else []
        arguments += [keyword.value for keyword in call.keywords if keyword.arg in TEXT_KEYWORDS]
        texts = [text for argument in arguments for text in list_literals(argument)]
        if any(re.search("[A-Za-z][a-z]", MARKUP.sub("", text)) for text in texts):
            faults.append(f"{path}:{call.lineno}")
    assert faults == []


def test_every_message_is_used():
    """A key is used if the source has it, a format string for it, or its table's name."""
    nodes = iter_nodes(ast.Constant | ast.JoinedStr)
    literals = {text for _, node in nodes for text in list_literals(node)}
    templates = [text for text in literals if re.fullmatch(r"(\{\})?\w+\.[\w{}-]*\{\}[\w-]*", text)]
    pattern = re.compile("|".join(re.escape(t).replace(r"\{\}", ".*") for t in templates))
    assert [
        key
        for key in ENGLISH | CHINESE
        if not ({key, key.partition(".")[0]} & literals or pattern.fullmatch(key))
    ] == []


def test_a_message_is_english_until_it_is_localised():
    error = InputError(Message("model_titles.seed", title=Message("page_titles.score"), seed=2))
    assert str(error) == "Score (seed 2)"
    assert Translator("zh").localise(pickle.loads(pickle.dumps(error))) == "打分（随机种子2）"
    assert Translator("zh").localise("page_titles.score") == "page_titles.score"
