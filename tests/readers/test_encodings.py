import gzip

import pytest

from textnb.errors import InputError
from textnb.readers.bytes.encodings import text_of
from textnb.readers.open import read

SENTENCES = {
    "cp1252": "Le café coûte 5 € à l’hôtel, près de la forêt",
    "cp1251": "Правительство утвердило новый бюджет на следующий год",
    "cp1250": "Rząd przyjął dziś budżet na następny rok, choć część posłów była przeciw",
    "cp1253": "Η κυβέρνηση ενέκρινε τον νέο προϋπολογισμό",
    "cp1257": "Vyriausybė šiandien patvirtino kitų metų biudžetą ir įstatymą",
    "iso8859-2": "Rząd przyjął dziś budżet na następny rok, choć część posłów była przeciw",
    "koi8-r": "Правительство утвердило новый бюджет на следующий год",
    "mac-roman": "Le café coûte cher à l’hôtel, près de la forêt",
    "euc_jp": "政府は来年度の新しい予算案を承認したと発表しました",
    "cp949": "정부는 내년도 새 예산안을 승인했다고 밝혔습니다",
    "cp932": "政府は来年度の新しい予算案を承認したと発表しました",
    "gb18030": "政府今天宣布批准了明年的新预算方案",
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("stored", [bytes, gzip.compress])
def test_any_usual_encoding_reads_as_the_clean_file(news, saved, encoding, stored):
    dataset = read(saved("a.csv", stored(news.csv(delimiter="\t", lineterminator="\r\n").encode(encoding))))

    assert news.is_in(dataset)
    assert [encoding in note for note in dataset.notes] == ([] if encoding == "utf-8-sig" else [True])


@pytest.mark.parametrize("encoding", SENTENCES)
def test_other_scripts(news, saved, encoding):
    content = news.table([("label", "text"), *[("a", SENTENCES[encoding])] * 3])

    assert read(saved("a.csv", content.encode(encoding))).collect().texts == [SENTENCES[encoding]] * 3


@pytest.mark.parametrize(
    "texts",
    [
        ["È più buono"],
        ["¿Qué tal?"],
        ["José in São Paulo", "crème brûlée"],
        ["Can u send me d £5 amt"],
        ["No my mum — went 2 — work"],
    ],
)
def test_a_few_western_accents_are_not_taken_for_another_alphabet(news, saved, texts):
    content = news.table([("label", "text"), *(("a", text) for text in texts)])

    assert read(saved("a.csv", content.encode("cp1252"))).collect().texts == texts


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "cp932"])
@pytest.mark.parametrize("stored", [bytes, gzip.compress])
def test_a_late_first_accent_is_read_right_and_its_encoding_named(saved, small_parts, encoding, stored):
    late = SENTENCES.get(encoding, "café 🎉")
    content = "label\ttext\n" + "a\tplain old text\n" * 500 + f"b\t{late}\n"

    batches = list(read(saved("a.tsv", stored(content.encode(encoding)))).batches())

    assert batches[-1].texts[-1] == late
    assert [encoding in note for note in batches[-1].remarks] == ([] if encoding == "utf-8" else [True])


@pytest.mark.parametrize("stored", [bytes, gzip.compress])
@pytest.mark.parametrize("row", ["a,{}\n", '{{"label": "a", "text": "{}"}}\n', "__label__a {}\n"])
def test_a_bad_byte_in_utf8_is_an_error_with_its_line(saved, small_parts, stored, row):
    good = 300
    content = row.format("un café très sucré").encode() * good + row.format("caf\xe9 au lait").encode("latin-1")

    with pytest.raises(InputError, match=f"data, line {good + 1}: .*not valid utf-8.*--encoding"):
        read(saved("data", stored(content))).collect()


def test_a_given_encoding_is_obeyed(saved):
    path = saved("a.csv", "text,label\nok,a\nzażółć,b\n".encode("iso8859-2"))

    assert read(path, encoding="latin2").collect().texts == ["ok", "zażółć"]
    with pytest.raises(InputError, match="line 3"):
        read(path, encoding="utf-8").collect()


def test_utf16_cut_within_a_character_is_an_error(saved):
    with pytest.raises(InputError, match=r"line 2: .*utf-16"):
        read(saved("a.csv", "text,label\nok,a".encode("utf-16")[:-1])).collect()


@pytest.mark.parametrize(
    ("stored", "declared"),
    [("cp932", None), ("iso2022_jp", None), ("utf-8", "iso-2022-jp"), ("cp932", "Shift_JIS"), ("euc_jp", "no-such")],
)
def test_a_document_is_decoded_whatever_it_declares(stored, declared):
    assert text_of(SENTENCES["cp932"].encode(stored), declared) == SENTENCES["cp932"]


def test_a_declared_charset_settles_what_is_too_short_to_tell():
    assert text_of("да".encode("koi8-r"), "KOI8-R") == "да"
    assert text_of("5 €".encode("cp1252"), "latin1") == "5 €"
    assert text_of(b"caf\xe9 x", "utf-8") == "caf\ufffd x"
