"""Example pairs and the English glosses of the Chinese ones."""

from ssm_core.locales.translator import Message

# Keyed by title. The first is the default of the pair inputs.
EXAMPLES: dict[str, tuple[str, str]] = {
    Message("pair_examples.reworded"): ("在哪能用5美元换日元", "哪里可以用5美元兑换日元"),
    Message("pair_examples.negated"): ("哪些商品可以退货", "哪些商品不可以退货"),
    Message("pair_examples.number"): ("满100元有什么优惠", "满300元有什么优惠"),
    Message("pair_examples.swapped"): ("苏州到厦门的车票多少钱", "厦门到苏州的车票多少钱"),
    Message("pair_examples.english_same"): (
        "How do I reset my router?",
        "What is the way to reset my router?",
    ),
    Message("pair_examples.english_opposite"): (
        "How do I open a savings account?",
        "How do I close a savings account?",
    ),
}
GLOSSES = {
    "在哪能用5美元换日元": "Where can I get yen for 5 dollars?",
    "哪里可以用5美元兑换日元": "Where may I exchange 5 dollars for yen?",
    "哪些商品可以退货": "Which goods can be returned?",
    "哪些商品不可以退货": "Which goods cannot be returned?",
    "满100元有什么优惠": "What is the offer if I spend 100 yuan?",
    "满300元有什么优惠": "What is the offer if I spend 300 yuan?",
    "苏州到厦门的车票多少钱": "How much is a ticket from Suzhou to Xiamen?",
    "厦门到苏州的车票多少钱": "How much is a ticket from Xiamen to Suzhou?",
}
