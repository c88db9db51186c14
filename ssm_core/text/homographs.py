"""Different traditional words that have one simplified form, such as 鐘 (clock) and 鍾 (a surname).

Either word equals the simplified 钟, but they do not equal each other. That relation is not
transitive, so it is decided for a pair of sentences, after normalisation.
"""

from ssm_core.text.normalise import fold_texts, predict_traditional_character

# Each group has one simplified form. Interchangeable variants (裡 裏, 臺 台, 週 周) are omitted.
_GROUPS = """乾幹干 鐘鍾 發髮 歷曆 髒臟 復複 獲穫 匯彙 壇罈 團糰 當噹 盡儘 纖縴 簽籤 須鬚 擺襬 惡噁
    衝沖 飢饑 鹵滷 係繫系 颱檯台 颱檯臺 麵面 麪面 後后 裡里 裏里 隻只 鬆松 錶表 穀谷 醜丑 鬥斗
    範范 餘余 雲云 薑姜 鬍胡 鬱郁 鹹咸 幾几 製制 徵征 誌志 準准 劃划 捲卷 捨舍 闆板 睏困 颳刮 齣出
    僕仆 樸朴 瀋沈 塗涂 築筑 禦御 闢辟 籲吁 葉叶 嶽岳 慄栗 蔔卜 緻致 摺折 遊游 彆別 麴曲 澱淀 嚥咽
    硃朱 豐丰 傭佣 於于 矇濛蒙 紮扎 韆千 鞦秋 鼕冬 迴回 嚮向 衊蔑 癥症 釦扣 姦奸"""
_DISTINCT_PAIRS = frozenset(
    (first, second)
    for group in _GROUPS.split()
    for first in group
    for second in group
    if first != second
)
_OFTEN_UNCONVERTED = "后里几台只于"  # common in traditional text in place of 後, 裡 and so on


def restore_homographs(first: str, second: str, normalised: str) -> tuple[str, str]:
    """Return `normalised`, the normal form of both `first` and `second`, once for each of them.

    Where the two sentences have different words, each result retains its original character.
    """
    if first == second or normalised.isascii():
        return normalised, normalised
    columns = [*zip(*fold_texts([first, second]), normalised, strict=True)]
    # Another difference, such as 這 and 这, shows that one sentence is the other's conversion.
    is_conversion = any(
        a != b and simplified in (a, b) and (a, b) not in _DISTINCT_PAIRS
        for a, b, simplified in columns
    )
    are_traditional = any(a == b != simplified for a, b, simplified in columns)

    def has_distinct_words(index: int) -> bool:
        a, b, simplified = columns[index]
        if (a, b) not in _DISTINCT_PAIRS:
            return False
        if simplified not in (a, b):
            return True
        # 面 is the simplified form of 麵, and also a traditional word of its own.
        if is_conversion:
            return False
        if are_traditional and simplified not in _OFTEN_UNCONVERTED:
            return True
        return predict_traditional_character(normalised, index) == simplified

    restored = [
        (a, b) if has_distinct_words(index) else (simplified, simplified)
        for index, (a, b, simplified) in enumerate(columns)
    ]
    return "".join(a for a, _ in restored), "".join(b for _, b in restored)
