"""Text in the code pages that Excel writes."""

import pytest

import treegen

TABLES = {
    "cp1251": ("возраст,город,решение", "деревня,отказано", "большой город,одобрено"),
    "cp1253": ("ηλικία,πόλη,απόφαση", "Αθήνα,εγκρίθηκε", "Θεσσαλονίκη,απορρίφθηκε"),
    "cp932": ("年齢,地域,結果", "とうきょう,はい", "大阪府,いいえ"),
    "cp949": ("나이,지역,결과", "서울특별시,승인", "부산광역시,거절"),
    "cp1252": ("temp °C,volume m³,price £", "café,ok", "µg,no"),
}


def text_of(header, *endings):
    return header + "\n" + "".join(f"{20 + row},{endings[row % 2]}\n" for row in range(30))


@pytest.mark.parametrize("encoding", TABLES)
def test_the_encoding_is_found_and_the_note_shows_words(write, notes, encoding):
    text = text_of(*TABLES[encoding])
    assert treegen.read(write(text.encode(encoding))).schema == treegen.read(write(text)).schema
    word = "°C" if encoding == "cp1252" else text.partition(",")[0]
    assert f"guessed the encoding {encoding}, which gives {word!r}" in notes()


def test_the_code_page_of_the_system_is_allowed(write, monkeypatch):
    text = text_of("wiek,miejscowość,płatność", "Łódź,zapłacił", "Świętochłowice,zaległość")
    path = write(text.encode("cp1250"))
    assert treegen.read(path).schema.target != "płatność"
    monkeypatch.setattr("locale.getencoding", lambda: "cp1250")
    assert treegen.read(path).schema.target == "płatność"


@pytest.mark.parametrize("names", ["Bloc;Variété;NG/m²", "Niño;µg;£5", "país;naïve;à", "°C;±;½"])
def test_western_tables_with_few_accents(write, names):
    text = f"{names};y\n" + "".join(f"{row};{row / 3:.1f};{row % 7};{'ab'[row % 2]}\n" for row in range(200))
    assert [column.name for column in treegen.read(write(text.encode("cp1252"))).schema.columns] == names.split(";")
