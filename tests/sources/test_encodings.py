"""Plain text, as people save it."""

import gzip
import unicodedata

import pytest

import mapreduce
from mapreduce.context import Context
from mapreduce.documents import Upload
from mapreduce.errors import InputError
from mapreduce.readers.text import HEAD, Decoder, encoding_of
from mapreduce.sources.files import read_bytes, read_files, read_list
from mapreduce.spool import Spool
from tests.readers.making import FRENCH, PNG, RUSSIAN, bag, read_one, saved

ASCII = "plain old words\n" * 20_000
JAPANESE = "古い水車小屋は川のそばに立っていて、朝から晩まで回っていました。\n"


def counts(*sources, **options):
    return dict(mapreduce.count(*sources, **options).most_common(1000))


@pytest.mark.parametrize("copies", [1, 2_000, 30_000])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FRENCH, "utf-8-sig"),
        (FRENCH, "cp1252"),
        (FRENCH, "utf-16-be"),
        (RUSSIAN + "😀", "utf-16"),
        (RUSSIAN, "utf-32"),
        (RUSSIAN, "koi8-r"),
        (JAPANESE, "cp932"),
        ("古い水車小屋は川のそばに立っていました。\n", "iso2022_jp"),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_text_comes_back_whole_at_any_size(tmp_path, text, encoding, pack, copies):
    document = read_one(tmp_path, "a.txt", pack((text * copies).encode(encoding)))
    whole = document.text == text * copies
    assert whole
    assert document.undecodable == 0


def test_utf16_of_two_letters(tmp_path):
    document = read_one(tmp_path, "a", bytes.fromhex("fffe68006900"))
    assert (document.text, document.encoding, document.reason) == ("hi", "utf-16", None)


@pytest.mark.parametrize("text", ["naïve café", "don’t", "Straße", "señor niño"])
def test_a_few_words_saved_on_windows(tmp_path, text):
    assert read_one(tmp_path, "a", text.encode("cp1252")).text == text


def test_line_ends_and_decomposed_accents_change_no_count(tmp_path):
    for text in FRENCH.replace(" ", "\r\n"), FRENCH.replace(" ", "\r"), FRENCH:
        path = saved(tmp_path, "A.TXT", unicodedata.normalize("NFD", text))
        assert counts(path) == bag(FRENCH)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("lead", [ASCII, ASCII * 8, ASCII.replace("\n", " ")], ids=len)
def test_accents_after_a_long_run_of_ascii(tmp_path, lead, encoding, pack):
    result = mapreduce.count(saved(tmp_path, "a", pack((lead + FRENCH * 3).encode(encoding))))
    assert (result["château"], result["sœur"], result["brûlée"]) == (3, 3, 3)
    assert (result.documents[0].encoding, result.documents[0].undecodable) == (encoding, 0)


@pytest.mark.parametrize("text", [RUSSIAN, RUSSIAN * 2_000, ASCII + RUSSIAN], ids=len)
def test_stray_bytes_in_utf8_are_counted_and_spoil_nothing_else(tmp_path, text):
    result = mapreduce.count(saved(tmp_path, "a", text.encode() + b" \xff\xfe " + text.encode()))
    assert result["мельница"] == 2 * text.count("мельница")
    assert (result.documents[0].encoding, result.documents[0].undecodable) == ("utf-8", 2)


def test_a_log_with_a_stretch_of_binary_is_still_counted(tmp_path):
    result = mapreduce.count(saved(tmp_path, "a.log", ASCII.encode() + b"\0\1\2\xff" * 9000))
    assert (result["plain"], result.documents[0].undecodable) == (20_000, 9000)


def test_a_guess_is_told_and_the_preview_shows_where_it_matters(tmp_path):
    document = read_one(tmp_path, "a", (ASCII[:5000] + FRENCH).encode("cp1252"))
    assert "guessed to be cp1252" in document.reason
    assert "château" in document.preview


@pytest.mark.parametrize("copies", [1, 50_000])
def test_a_given_encoding_wins_and_its_undecodable_bytes_are_counted(tmp_path, copies):
    document = read_one(tmp_path, "a", b"caf\xe9 \x98 " * copies, encoding="windows-1251")
    assert set(document.text.split()) == {"cafй", "\ufffd"}
    assert (document.encoding, document.undecodable, document.reason) == ("cp1251", copies, None)


def test_a_given_encoding_does_not_make_text_of_a_picture(tmp_path):
    assert read_one(tmp_path, "a", PNG, encoding="cp1252").format == "image"


def test_utf16_with_no_mark_needs_its_byte_order(tmp_path):
    data = "水车".encode("utf-16-be")
    assert "utf-16-le" in read_one(tmp_path, "a", data, encoding="utf-16").reason
    assert read_one(tmp_path, "a", data, encoding="utf-16-be").text == "水车"


def test_a_large_utf8_file_is_not_copied(tmp_path):
    path = saved(tmp_path, "a.txt", "\ufeff" + ASCII)
    [document] = read_files([path], Context(spool=Spool(tmp_path / "s")))
    assert document.text == (str(path), 3, 3 + len(ASCII))
    assert not (tmp_path / "s").exists()


def test_a_site_can_declare_the_encoding():
    [document] = read_bytes("u", b"\xe4\xe0", 'text/plain; Charset="KOI8-R"', Context())
    assert document.text.read().decode() == "ДЮ"


@pytest.mark.parametrize(
    "data",
    [
        "\ufeffWe'll\r\na\r\n".encode(),
        b"We'll, a",
        "We’ll\r\na".encode("utf-16"),
        rb"{\rtf1\ansi We\rquote ll\par a}",
    ],
)
def test_an_ignore_list_applies_however_it_was_saved(tmp_path, data):
    text = saved(tmp_path, "text.txt", "we’ll dig a well")
    assert counts(text, ignore=saved(tmp_path, "list.txt", data)) == {"dig": 1, "well": 1}


def test_a_guess_at_an_ignore_lists_encoding_is_told(tmp_path):
    for encoding, told in ("cp1251", True), ("utf-8", False), ("utf-16", False):
        path = saved(tmp_path, "list.txt", "и\nне\nчто\nэто".encode(encoding))
        result = mapreduce.count_text("это кот", ignore=path)
        assert list(result) == ["кот"]
        assert any("list.txt was guessed to be in cp1251" in note for note in result.notes) == told


def test_an_ignore_list_may_be_empty_and_may_not_be_a_picture(tmp_path):
    assert read_list(saved(tmp_path, "empty", b"")) == ""
    with pytest.raises(InputError, match=r"mine\.png.*image"):
        read_list(Upload("mine.png", str(saved(tmp_path, "1", PNG))))


@pytest.mark.parametrize("copies", [1, 30_000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_chosen_encoding_does_not_garble_what_is_plainly_another(tmp_path, encoding, copies):
    document = read_one(tmp_path, "a", (RUSSIAN * copies).encode(encoding), encoding="cp1251")
    assert document.text[:100] == (RUSSIAN * copies)[:100]
    assert "not read as cp1251" in document.reason


@pytest.mark.parametrize("chosen", [None, "utf-8"])
@pytest.mark.parametrize("before", ["", FRENCH])
@pytest.mark.parametrize("nuls", [9, 4096, 100_000])
def test_a_block_of_nuls_in_a_log_costs_nothing(tmp_path, nuls, before, chosen):
    path = saved(tmp_path, "a.log", before + "\0" * nuls + FRENCH)
    assert counts(path, encoding=chosen) == bag(before + FRENCH)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_colour_codes_are_no_part_of_words(tmp_path, encoding):
    log = "\x1b[1;31mcaf\x1b[Ké\x1b(B\x1b[m \x1b]8;;http://a.org\x1b\\brûlée\x1b]8;;\x1b\\\n" * 9
    assert counts(saved(tmp_path, "a.log", log.encode(encoding))) == {"café": 9, "brûlée": 9}


@pytest.mark.parametrize("lead", [1_000, 20_000, 300_000])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(JAPANESE, "cp932"), (JAPANESE, "euc_jp"), (RUSSIAN, "cp1251"), (FRENCH, "cp1252")],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_ascii_at_the_start_does_not_sway_the_guess(text, encoding, lead):
    data = (ASCII[:lead] + text).encode(encoding)
    assert data.decode(encoding_of(data).name).endswith(text)


def test_curly_quotes_anywhere_rule_out_the_iso_sets():
    body = FRENCH.replace("’", "'").replace("œ", "oe") * 3000
    assert encoding_of((body + "“cœur” ½").encode("cp1252")).name == "cp1252"
    assert encoding_of(FRENCH.replace("’", "'").encode("iso8859-15") * 9).name == "iso8859-15"


@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        ("gb2312", "镕€𠀀".encode("gb18030"), "镕€𠀀"),
        ("euc-jp", b"\xad\xa1\xc5\xec\xfc\xe2\xb6\xb6", "①東髙橋"),
        ("iso-2022-jp", b"\x1b$B\x2d\x21\x45\x6c\x1b(I\x31\x1b(B", "①東ｱ"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_a_label_means_what_it_means_to_a_browser(label, data, text):
    assert Decoder(data, label=label).convert(data).decode() == text


def test_a_choice_for_one_document_holds_even_against_what_could_be_utf8(tmp_path):
    choice = f"{tmp_path / 'a'}=gbk"
    assert read_one(tmp_path, "a", "模式".encode("gbk"), document_encoding=choice).text == "模式"


@pytest.mark.parametrize("call", ["count", "run", "keywords"])
def test_a_choice_for_a_document_that_is_not_there_gets_a_note(tmp_path, call):
    one, other = tmp_path / "one.txt", tmp_path / "other.txt"
    one.write_text("whale")
    other.write_text("ship")
    options = {"document_encoding": [f"{name}=cp1252" for name in (one, other, "typo.txt")]}
    if call == "keywords":
        notes = mapreduce.keywords(one, reference=other, **options).about["notes"]
    elif call == "run":
        notes = " ".join(mapreduce.run("word_count", [one, other], on="threads", **options).notes)
    else:
        notes = " ".join(mapreduce.count([one, other], **options).notes)
    assert notes.count("No document is called") == 1
    assert "'typo.txt'" in notes


@pytest.mark.parametrize("name", ["menu.txt", "menu.txt.gz"])
def test_the_first_accent_may_be_in_the_line_that_the_head_ends_in(tmp_path, name):
    data = b"soup\n" * (HEAD // 5 - 1) + "soupe du jour, crème brûlée et café\n".encode("cp1252")
    (path := tmp_path / name).write_bytes(gzip.compress(data) if "gz" in name else data)
    assert mapreduce.count(path, n=1)["crème"] == 1
