"""Text encodings."""

from pathlib import Path

import pytest

import coterie

CITIES = ["Springfield", "Riverside", "Franklin", "Greenville", "Clinton", "Madison", "Georgetown"]


def format_table(cities):
    return "city,sales,visits\n" + "".join(
        f"{city},{n * 37 % 900},{n % 7}\n" for n, city in enumerate(cities)
    )


@pytest.mark.parametrize(
    ("name", "city"),
    [("cp1250-pl", "Łódź"), ("cp1250-cs", "Třebíč"), ("cp874-city", "ภูเก็ต")],
)
def test_code_page_is_detected_and_notice_quotes_a_word(read, load_fixture, name, city):
    table = read(load_fixture(f"{name}.csv"))
    assert city in table.frame["group"].tolist()
    assert [notice.code for notice in table.notices] == ["encoding-guessed"]
    assert table.frame["group"][0] in table.notices[0]


def test_big5_is_read_when_named_and_otherwise_gets_a_notice(read, load_fixture):
    assert "高雄" in read(load_fixture("big5-city.csv"), encoding="big5").frame["group"].tolist()
    assert [notice.code for notice in read(load_fixture("big5-city.csv")).notices] == ["encoding-guessed"]


@pytest.mark.parametrize("word", ["Côte d'Ivoire", "España", "Genève"])
def test_a_few_western_accents_are_not_taken_for_big5(read, word):
    text = Path("datasets/customers.csv").read_text("utf-8").replace("West", word, 14)
    assert word in read(text.encode("cp1252")).frame["Region"].tolist()


@pytest.mark.parametrize("count", [1, 14, 40])
@pytest.mark.parametrize("word", ["Côte d'Ivoire", "£5 off", "España", "Genève"])
def test_late_western_accents_are_decoded(read, word, count):
    content = format_table(CITIES * 2000 + [word] * count).encode("cp1252")
    assert read(content).frame["city"].iloc[-1] == word


@pytest.mark.parametrize(
    ("cities", "encoding"),
    [
        ("Москва Казань Самара", "cp1251"),
        ("北京市 上海市 广州市", "gb18030"),
        ("Łódź Kraków Gdańsk", "cp1250"),
        ("東京都 さいたま市 横浜市", "cp932"),
        ("서울특별시 부산광역시 경기도", "cp949"),
    ],
)
def test_detected_encoding_matches_explicit_encoding(read, cities, encoding):
    content = format_table(cities.split() * 3).encode(encoding)
    detected, explicit = read(content), read(content, encoding=encoding)
    assert not explicit.notices
    assert set(explicit.frame["city"]) == set(cities.split())
    assert detected.frame.equals(explicit.frame)


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-16"])
def test_saved_analysis_applies_stored_code_page(tmp_path, load_fixture, encoding):
    fitted, new, saved = tmp_path / "fitted.csv", tmp_path / "new.csv", tmp_path / "analysis.coterie"
    fitted.write_bytes(load_fixture("cp1250-cs.csv"))
    coterie.cluster(fitted, "kmeans", k=2).save(saved)
    # In cp1250 these are the bytes of "Crème" in cp1252, which is what detection alone would choose.
    new.write_bytes(format_table(["Crčme", *CITIES]).replace("city", "group").encode(encoding))
    assert coterie.load(saved).apply(new).to_frame()["group"].iloc[0] == "Crčme"
