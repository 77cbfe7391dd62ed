"""Search finds each word that is on a page, however the page or the user spells it."""

from unicodedata import normalize

import pytest

from classificoogle.domain.page import Page, as_html
from classificoogle.engine.corpus.search import search
from tests.support.pages import loaded

# A page's text, and the queries that find it and no other.
FOUND_BY = {
    "DeepMind's agent": ["DeepMind", "deepmind's", "DeepMind’s", "agent - DeepMind"],
    "Tesla’s battery": ["tesla", "Tesla's", '"Tesla" (batteries)'],
    "Boeing wings": ["Boeing's"],
    "De l'huile d’olive qu'Émile aime": ["huile", "L’HUILE", "olive", "emile"],
    "Istanbul'da dell'arte": ["İSTANBUL", "arte"],
    "пʼять яблук": ["п'ять", "п’ять"],
    "Run node.js with max_retries": ["node", "node.js", "retries", "max_retries"],
    "It costs 1,000 or 3.14": ["1,000", "3.14"],
    "Count 1 then 000 then 3 then 14": ["14 count"],
    "ร้านอาหารไทยอร่อยมากน้ำดื่ม": ["อาหาร", "น้ำ", "อร่อย ร้าน"],
    "ซื้อiPhoneรุ่นใหม่": ["iphone", "รุ่น", "iPhoneรุ่น"],
    "ຮ້ານອາຫານລາວແຊບຫຼາຍ": ["ອາຫານ"],
    "ខ្ញុំចូលចិត្តម្ហូប\u200bខ្មែរណាស់។": ["ម្ហូប", "ម្ហូបខ្មែរ", "ខ្មែរ។"],
    "မြန်မာအစားအစာကောင်းသည်။": ["အစားအစာ", "အစားအစာ။"],
    "Η Αθήνα και η οδός": ["ΑΘΗΝΑ", "αθηνα", "Αθήνα", "ΟΔΟΣ"],
    "ΚΡΗΤΗΣ": ["Κρήτης"],
    "Свёкла и за\u0301мок, мой": ["свекла", "СВЁКЛА", "замок", "мой"],
    "Зеленая елка, мои": ["ёлка", "мои"],
    "اللُّغَةُ العَرَبِيَّة أَحْمَد": ["اللغة", "العربية", "العربيه", "احمد"],
    "مدرسة جمـــيلة": ["مَدْرَسَة", "جميلة"],
    "کتاب فارسی می\u200cخواهم": ["كتاب", "فارسي", "میخواهم"],
    "שָׁלוֹם עוֹלָם צה״ל": ["שלום", "עולם", 'צה"ל', "צה״ל"],
    'ספר דו"ח': ["סֵפֶר", 'דו"ח', "דו״ח"],
    normalize("NFD", "Crème brûlée, Tiếng Việt"): ["crème", "brulee", "Việt", "tieng"],
    "Un résumé": [normalize("NFD", "résumé")],
    "Donau\xaddampfer, Straße, ﬁnance": ["Donaudampfer", "STRASSE", "finance"],
    "हिन्दी भाषा": ["हिन्दी"],
    "ދިވެހި ބަސް": ["ދިވެހި"],
    "上海 上海是城市": ["上海", "城市", "上海城市"],
    "海上运输": ["海上", "运"],
    "如何在Ubuntu22.04里编译Linux内核。": ["编译", "linux内核", "Ubuntu22.04"],
    "人々はコーヒーとらーめんが好き": ["人々", "コーヒー", "ｺｰﾋｰ", "らーめん", "好き"],
    normalize("NFD", "ガイドブック 한국어"): ["ガイド", "한국어"],
    "Samsung은 2024년에 서울에서": ["Samsung", "Samsung은", "2024", "2024년", "서울"],
    "حساء الجزر والعدس، للأطفال": ["العدس", "عدس", "بالعدس", "جزر", "والجزر", "الأطفال"],
    "قال الوزير": ["وزير", "للوزير"],
    "سقطت ورقة": ["الورقة"],
    "מלון בירושלים וּבְחֵיפָה, מהבית": ["ירושלים", "בירושלים", "חיפה", "בית", "הבית"],
    "תל אביב\u200f \u202bנתניה\u202c Zoom\u200eשיחה": ["אביב", "נתניה", "zoom", "שיחה"],
    "אילת": ["אילת\u200f", "\u2067אילת\u2069"],
    "سعر ٢٥ ۴۷ ٦٫٨ ปี๒๕๖๗": ["25", "٢٥", "۲۵", "47", "6.8", "2567", "ปี๒๕๖๗"],
    "Route 66": ["٦٦", "६६"],
    "Pizza 🍕 tonight": ["🍕", "pizza 🍕"],
    "Pizza tomorrow": ["tomorrow"],
}
FILLER = "Nothing much happens here. " * 30


@pytest.fixture(scope="module")
def corpora(module_engine):
    """The texts far down in their pages, and as titles."""
    places = {
        "bodies": lambda text: f"<title>Untitled</title><p>{FILLER}<p>{text}<p>{FILLER}",
        "titles": lambda text: as_html(text, "Nothing much happens here."),
    }
    return {
        name: loaded(module_engine, [Page(html(text), id=text) for text in FOUND_BY], name=name)
        for name, html in places.items()
    }


@pytest.mark.parametrize("text", FOUND_BY)
def test_a_word_finds_its_page_and_a_snippet_that_shows_it(corpora, text):
    for query in FOUND_BY[text]:
        assert [hit.id for hit in search(corpora["titles"], query).hits] == [text], query
        hits = search(corpora["bodies"], query).hits
        assert [hit.id for hit in hits] == [text], query
        assert any(word in hits[0].snippet for word in normalize("NFC", text).split()), query


@pytest.mark.parametrize(
    "query", ["市城", "ราหาอ", "มากไทย", "-", "_", "\u0301", "\u200f", "DeepMind 上海", "ביב", "في"]
)
def test_other_words_of_the_same_letters_find_nothing(corpora, query):
    assert search(corpora["bodies"], query).total == 0


def test_a_folded_word_counts_for_more_in_a_title(engine):
    pages = [
        Page(as_html("Day one", "Η Αθήνα อาหารไทย"), id="a body"),
        Page(as_html("Η Αθήνα อาหารไทย", "Day one"), id="title"),
    ]
    corpus = loaded(engine, pages)
    for query in ("ΑΘΗΝΑ", "อาหาร"):
        assert [hit.id for hit in search(corpus, query).hits] == ["title", "a body"], query
