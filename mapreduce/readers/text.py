"""Bytes to text."""


def encoding_of(head: bytes) -> str | None:
    """The encoding of a file that starts with these bytes. None if it is not text."""
    try:
        head.decode()
        return "utf-8"
    except UnicodeDecodeError:
        import chardet

        return chardet.detect(head, prefer_superset=False, compat_names=False)["encoding"]
