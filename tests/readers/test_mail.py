"""Mail, mailboxes and saved pages."""

import mailbox
from email.message import EmailMessage

import pytest

import mapreduce
from mapreduce.readers import mail
from mapreduce.readers.parsed import Request, UnreadableError
from tests.readers.making import FRENCH, PNG, RUSSIAN, bag, docx, run, saved


def message(text, **how):
    made = EmailMessage()
    made["From"], made["Subject"] = "a@example.org", "Untold"
    made.set_content(text, **how)
    return made


def parsed(made, format="mail"):
    return mail.read(Request(format, bytes(made)))


def words(found):
    return bag(found.text.decode())


@pytest.mark.parametrize("cte", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize(("text", "charset"), [(FRENCH, "utf-8"), (RUSSIAN, "koi8-r")], ids=len)
def test_a_body_is_decoded_and_headers_are_left_out(text, charset, cte):
    found = parsed(message(text, charset=charset, cte=cte))
    assert (words(found), found.encoding, found.note) == (bag(text), charset, None)


@pytest.mark.parametrize("page", ["<p>re<b>d</b> fox<style>a{}</style>", "<p> </p>"])
def test_of_alternatives_only_one_is_counted(page):
    made = message("red fox")
    made.add_alternative(page, subtype="html")
    assert words(parsed(made)) == bag("red fox")


def test_attachments_are_files_of_their_own_and_a_logo_is_only_noted():
    made = message("<p>red</p>", subtype="html")
    made.add_related(PNG, "image", "png", cid="<logo>", filename="a.png", disposition="inline")
    made.add_attachment(RUSSIAN, filename="книга.txt", charset="cp1251")
    made.add_attachment(message("fox"))
    found = parsed(made)
    book, forwarded = found.attachments
    assert (words(found), found.note) == (bag("red"), "Pictures set in its text were left out: 1.")
    assert (book.name, book.data.decode(book.charset)) == ("книга.txt", RUSSIAN)
    assert (forwarded.media_type, words(parsed(forwarded.data))) == ("message/rfc822", bag("fox"))


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_line_ends_change_no_count(line_end):
    assert words(parsed(bytes(message("red\nfox")).replace(b"\n", line_end))) == bag("red fox")


def test_flowed_lines_are_joined():
    source = b"Content-Type: text/plain; format=flowed; delsp=yes\r\n\r\nwin \r\ndow and  \r\ndoor"
    assert words(parsed(source)) == bag("window and door")


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("Content-Transfer-Encoding: base64", "b2xkIA==\r\nbWlsbCA=\r\ncmFjZQ"),
        ("Content-Transfer-Encoding: quoted-printable", "old mi= \r\nll ra=\t\nce"),
        ("Content-Type: text/plain; delsp=yes", "old \r\nmill \r\nrace"),
        ("Content-Type: multipart/digest; boundary=a", "--a\n\nTo: b\n\nold mill race\n--a--"),
    ],
)
def test_bodies_as_mail_programs_and_gateways_write_them(header, body):
    assert words(parsed(f"{header}\r\n\r\n{body}".encode())) == bag("old mill race")


def test_a_signed_message_is_not_called_encrypted():
    with pytest.raises(UnreadableError, match="inside an S/MIME signature"):
        parsed(b"Content-Type: application/pkcs7-mime; smime-type=signed-data\n\nAAAA")


def test_parts_that_are_nested_without_end_are_refused():
    levels = (b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(2000))
    with pytest.raises(UnreadableError, match="nested"):
        parsed(b"".join(levels))


def test_each_message_of_a_mailbox_counts_and_a_bad_one_costs_only_itself(tmp_path):
    box = mailbox.mbox(tmp_path / "box")
    attached = message("fox")
    attached.add_attachment("a", filename="a.txt")
    box.add(message("red\n\nFrom here at 10:30 on\nNote: this"))
    box.add(b"Content-Type: application/pkcs7-mime\n\nAAAA")
    box.add(attached)
    box.close()
    found = parsed((tmp_path / "box").read_bytes(), "mbox")
    assert words(found) == bag("red from here at 10:30 on note this fox")
    assert [attachment.name for attachment in found.attachments] == ["message 3/a.txt"]
    assert found.lost[0] == "message 2"


def test_a_cut_message_or_page_is_not_taken_for_whole():
    made = message("<p>red fox</p>" * 20, subtype="html")
    made.make_related()
    assert "cut short" in parsed(bytes(made)[:-100]).lost[1]
    with pytest.raises(UnreadableError, match="cut short"):
        parsed(bytes(made)[:-100], "mhtml")


def test_a_count_has_the_attachments_of_a_forwarded_message_too(tmp_path):
    inner, outer = message("fox"), message("red")
    inner.add_attachment(docx(f"<w:p>{run('den')}</w:p>"), "application", "x", filename="a.docx")
    outer.add_attachment(inner, filename="old.eml")
    result = mapreduce.count(saved(tmp_path, "a.eml", bytes(outer)))
    assert dict(result) == bag("red fox den")
    assert result.documents[-1].name.endswith("a.eml/old.eml/a.docx")


def test_a_message_that_lacks_its_boundaries_keeps_its_words():
    found = parsed(b"Content-Type: multipart/mixed; boundary=a\n\nred fox\n")
    assert (words(found), found.lost[0]) == (bag("red fox"), "a part")
