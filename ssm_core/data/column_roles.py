"""The roles that column names indicate, in tables of pairs and in FAQs."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from ssm_core.tables.limits import MAX_COLUMNS

ColumnRole = Literal[
    "first", "second", "positive", "negative", "label", "grade", "id", "text", "metadata"
]
FaqColumnRole = Literal[
    "standard", "alternative", "query", "expected", "question", "answer", "category"
]

_QUESTION = "(问|問|问题|問題|问法|問法|问句|問句|提问|提問)"
_TEXT = (
    "(sentences?|sent|sen|texts?|questions?|query|queries|string|phrase|utterance|title|q|s"
    "|句子|句|语句|語句|问题|問題|问句|問句|文本|问法|問法)"
)
_ANSWER = (
    "(faq|standard|bot|our)?(answers?|reply|replies|responses?|solution)(text|content|body)?"
    "|(标准|標準|机器人|機器人|客服|问题|問題)?(话术|話術|答案|回答|解答|回复|回覆|答复|答覆|答)(内容|內容)?"
)
_CATEGORY = "category|topic|tag|类别|類別|分类|分類|类目|類目"
_ROLES: dict[ColumnRole, str] = {
    "first": (
        f"{_TEXT}(1|a|one|left|一|甲)|(1|first|left|第一[个個]?){_TEXT}|first|left|a|premise|anchor"
        "|甲"
    ),
    "second": (
        f"{_TEXT}(2|b|two|right|二|乙)|(2|second|right|第二[个個]?){_TEXT}|second|right|b|hypothesis"
        "|乙"
    ),
    "positive": f"(text)?pos(itives?)?{_TEXT}?|正例|正[样樣]本",
    "negative": f"(text|hard)?neg(atives?)?{_TEXT}?\\d*|[负負]例|[负負][样樣]本",
    "label": (
        "(gold|true|human)?(labels?|judge?ment|verdict|annotation)|gold|groundtruth|y|quality"
        "|(is)?(duplicate|dup|match|same(meaning|intent)?|similar|paraphrase)"
        "|(人工)?(标签|標籤|標簽|标注|標註)(结果|結果)?"
        "|人工(判定|判断|判斷)(结果|結果)?|(是否)?(匹配|相似|相同|一致|同义|同義|重复|重複)"
        "|是否(为|為|是)?(同一|一[样樣]|相似|相同|同[义義]|重[复複]|等[价價]).{,3}"
    ),
    "grade": (
        "(similarity|relatedness)(score)?|score|sim|grade|rating|相似度|分数|分數|得分|评分|評分"
    ),
    "id": (
        r"\d?(pair|row|q|question|sentence|case|faq|ticket|user|annotator|worker)?(id|idx|index)\d?"
        "|no|序号|序號|编号|編號|行号|工单号|工單號"
    ),
    "text": (
        f"(user|customer|faq|standard|similar|candidate|original|source|target)?{_TEXT}"
        "|candidate|source|target|original"
        f"|(标准|標準|相似|扩展|擴展|用户|用戶|客户|客戶|候选|候選|原)({_QUESTION}|句)"
    ),
    "metadata": (
        f"{_ANSWER}|{_CATEGORY}|tags|keywords?|notes?|comments?|remarks?|date"
        "|关键[词字]|關鍵[詞字]|备注|備註|日期"
    ),
}
_FAQ_ROLES: dict[FaqColumnRole, str] = {
    "standard": (
        "(standard|canonical|main|faq)(questions?|q|title)|faqs?"
        f"|(标准|標準|主|常见|常見){_QUESTION}|知[识識](标题|標題|点|點)"
    ),
    "alternative": (
        "((similar|alternative|alternate|alt|other|extended|related)(questions?|phrasings?|q)"
        "|alternatives?|phrasings?|paraphrases?|(question)?(variants?|variations?)|synonyms?"
        "|(other)?ways(toask|ofasking)(it)?|alsoasked(as)?|trainingphrases"
        f"|(相似|类似|類似|近似|扩展|擴展|同义|同義|其他|其它)({_QUESTION}|说法|說法))(列表|list)?\\d*"
    ),
    "query": (
        "(user|customer|test)(questions?|query|queries)|query|queries|utterances?"
        "|(user|customer)?messages?|查询|查詢|(用户|用戶|客户|客戶|访客|訪客|测试|測試)"
        f"({_QUESTION}|原话|原話|输入|輸入|消息|咨询|諮詢)(内容|內容)?"
    ),
    "expected": (
        "(expected|correct|gold|target)(entry|faq|question|id)?|intent"
        f"|(期望|预期|預期|正确|正確)(条目|條目|结果|結果|(标准|標準)?{_QUESTION})?|意图|意圖"
    ),
    "question": (
        "questions?(text|title)?|q|sentences?|texts?|(article)?title|patterns|examples"
        f"|{_QUESTION}(内容|內容|标题|標題|描述)?|句子|文本|标题|標題"
    ),
    "answer": f"a|{_ANSWER}",
    "category": f"{_CATEGORY}|class|label(text|name)?|intentname|标签|標籤",
}
_MAX_NAME_LENGTH = 100


def normalise_column_name(name: str) -> str:
    """Remove case, width, spaces, punctuation and a remark in brackets, as in 相似问(选填)."""
    text = unicodedata.normalize("NFKC", name[:_MAX_NAME_LENGTH]).casefold()
    return re.sub(r"[\W_]", "", re.sub(r"(?s)(?<=.)\(\D*\)", "", text))


def _find_role[T](name: str, patterns: dict[T, str]) -> T | None:
    key = normalise_column_name(name)
    return next((role for role, pattern in patterns.items() if re.fullmatch(pattern, key)), None)


@lru_cache(maxsize=MAX_COLUMNS)
def get_column_role(name: str) -> ColumnRole | None:
    return _find_role(name, _ROLES)


@lru_cache(maxsize=MAX_COLUMNS)
def get_faq_column_role(name: str) -> FaqColumnRole | None:
    return _find_role(name, _FAQ_ROLES)
