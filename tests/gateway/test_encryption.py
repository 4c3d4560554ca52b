import errno
import io
import random
import tempfile

import pytest
from pyrage import x25519

from ragward.gateway.encryption import decrypted, encrypting

IDENTITY = x25519.Identity.generate()
WORD = b"zorblatquux"
CONTENT = b"".join(b"%s %d\n" % (WORD, number) for number in range(20_000))


class SmallDisk(io.BytesIO):
    def __init__(self, room):
        super().__init__()
        self.room = room

    def write(self, data):
        if self.tell() + len(data) > self.room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(data)


def encrypt(file, content):
    with encrypting(file, [IDENTITY.to_public()]) as clear:
        clear.write(content)
    return file


def test_decrypted_content_is_seekable_and_never_on_disk_in_clear(tmp_path, monkeypatch):
    (tmp_path / "file.age").write_bytes(encrypt(io.BytesIO(), CONTENT).getvalue())
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: (tmp_path / "spool").open("w+b"))
    with decrypted(tmp_path / "file.age", [IDENTITY]) as clear:
        assert clear.read() == CONTENT
        for start in random.Random(0).sample(range(len(CONTENT)), 50):
            clear.seek(start)
            assert clear.read(33) == CONTENT[start : start + 33]
        assert (tmp_path / "spool").stat().st_size == len(CONTENT)
        assert [path.name for path in tmp_path.iterdir() if WORD in path.read_bytes()] == []


@pytest.mark.parametrize(("content", "room"), [(CONTENT, 0), (CONTENT, 100_000), (WORD, 0)], ids=range(3))
def test_a_full_disk_is_reported_even_at_the_last_write(content, room):
    with pytest.raises(OSError, match="No space left"):
        encrypt(SmallDisk(room), content)


def test_a_full_temporary_folder_is_not_taken_for_damage(tmp_path, monkeypatch):
    (tmp_path / "file.age").write_bytes(encrypt(io.BytesIO(), CONTENT).getvalue())
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: SmallDisk(1000))
    with pytest.raises(OSError, match="No space left"), decrypted(tmp_path / "file.age", [IDENTITY]):
        pass
