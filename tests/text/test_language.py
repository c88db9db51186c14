import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ssm_core.matcher.validation import RejectionReason, validate_pairs
from ssm_core.text import language
from ssm_core.text.normalise import normalise_text

SENTENCES = {
    language.CHINESE: [
        *["iPhone15怎么连WiFi", "ありがとう是什么意思", "apple pay失败", "奈雪の茶门店"],
        *["γ和δ系数", "明白了ヾ(≧▽≦)ノ", "谢啦(ノ´д`)", "知道ㄌ好ㄉ", "陈喆的订单"],
    ],
    language.ENGLISH: [
        *["reset password", "Is the café in Los Angeles open?", "Is jealousy a sin?"],
        *["La Liga results this week", "Jalapeño purée for a party", "Solve for θ and φ"],
        *["worst ways to die", "Las Palmas to El Hierro ferry times", "man in a van", "Why?"],
    ],
    language.EITHER: [
        *["What does 你好 mean?", "Is 你好 a greeting?", "12306", "C++", "NFC", "WHO", "π"],
        *["Apple Pay", "iPad Air 5", "code 500", "Wi-Fi"],
    ],
    language.OTHER: [
        *[
            "パスワードを変更する方法",
            "住所変更",
            "返品の方法",
            "大阪の天気",
            "비밀번호 변경",
            "네",
        ],
        *["Как сменить пароль?", "Πού είναι το δέμα", "ลืมรหัสผ่าน", "Tôi quên mật khẩu"],
        *["¿Cómo cambio mi contraseña?", "Necesito ayuda", "Esqueci minha senha"],
        *["Wie kann ich mein Passwort ändern?", "Was soll ich tun?", "Der Hund rennt."],
        *["Supprimer mon compte", "Voglio un rimborso", "Is er een winkel in de buurt?"],
        *["Berapa ongkos kirim", "Saya lupa kata sandi", "fapiao zenme kai", "wo yao tui huo"],
    ],
    language.BLANK: ["？！… 😀"],
}


def route_pair(first, second):
    """Return the language that scores the pair, or the reason for its rejection."""
    _, _, languages, rejections = validate_pairs([first], [second], "model", ["zh", "en"])
    return str(languages[0]) or rejections[0].reason


@pytest.mark.parametrize(
    ("text", "expected"), [(text, kind) for kind, texts in SENTENCES.items() for text in texts]
)
def test_language_is_detected(text, expected):
    assert language.detect_language(normalise_text(text)) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("NFC", "NFC怎么开启", "zh"),
        ("Face ID", "面容识别", "zh"),
        ("NFC", "How do I turn on NFC?", "en"),
        ("Flights to 成都", "Cheap flights to Chengdu", "en"),
        ("Flights to 成都 for the week", "Trains to 成都 for the week", "en"),
        ("let it go歌词", "let it go下载", "zh"),
        ("Cirque du Soleil price", "How much is Cirque du Soleil?", "en"),
        ("Kuala Lumpur", "Kuala Lumpur怎么去", "zh"),
        ("Kuala Lumpur", "Capital of Malaysia", "en"),
        ("Rio de Janeiro", "The largest beach city", "en"),
        ("奈雪の茶", "奈雪的茶", "zh"),
        ("奈雪の茶", "奈雪の茶门店", "zh"),
        ("返品の方法", "返品の手順", RejectionReason.UNSUPPORTED_LANGUAGE),
        ("Hapus akun saya", "Hapus akun", RejectionReason.UNSUPPORTED_LANGUAGE),
        ("Ich will mein PayPal löschen", "Delete my PayPal", RejectionReason.UNSUPPORTED_LANGUAGE),
        ("reset password", "重置密码", RejectionReason.MIXED_LANGUAGES),
        ("Where is my parcel?", "我的快递在哪", RejectionReason.MIXED_LANGUAGES),
        ("Where is my parcel?", "Wo ist mein Paket?", RejectionReason.UNSUPPORTED_LANGUAGE),
    ],
)
def test_pair_language_is_independent_of_the_order(first, second, expected):
    assert route_pair(first, second) == route_pair(second, first) == expected


def test_common_english_does_not_load_the_detector(monkeypatch):
    monkeypatch.delattr(language, "_compute_foreign_margin")
    assert language.detect_language("my order never arrived") == language.ENGLISH


@seed(0)
@settings(deadline=None, database=None)
@given(st.from_regex(r"[A-Z]{2,6}( ?[0-9]{1,4})?", fullmatch=True))
def test_any_acronym_takes_the_language_of_its_partner(term):
    assert route_pair(term, "会员怎么开通") == "zh"
    assert route_pair(term, "How do I sign up?") == "en"


@seed(0)
@settings(deadline=None, database=None)
@given(st.text(st.characters(), max_size=20) | st.text("ab ñß(ω)ノの気中1", max_size=20))
def test_any_text_has_a_kind(text):
    assert language.detect_language(normalise_text(text)) & ~language.PREFERS_CHINESE in SENTENCES
