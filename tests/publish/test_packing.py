import io
import random
import subprocess
import tarfile
import zipfile
import zlib

from skillpress.publish.packing import Compressor, write_tar, write_zip
from skillpress.tree.files import File

chance = random.Random(1)
TEXT = b"Words that repeat. " * 400
FILES = {
    "a-empty": File(b""),
    "b-small": File(TEXT[:300], executable=True),
    "c-reused": File(TEXT),
    "d-like-the-small-one": File(TEXT[:300]),
    "e-random": File(chance.randbytes(2**20 + 70_000)),
    "f-mixed": File(chance.randbytes(2**20) + TEXT * 200),
    "g-é/" + "long" * 60: File(TEXT),
}
COMPRESSOR = Compressor(file.data for file in FILES.values())


def test_a_tar_file_is_one_gzip_member_that_tar_unpacks(tmp_path):
    with (tmp_path / "all.tgz").open("wb") as stream:
        write_tar(stream, FILES, "top/", COMPRESSOR)
    reader = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
    plain = reader.decompress((tmp_path / "all.tgz").read_bytes())
    assert reader.eof
    assert not reader.unused_data
    assert len(plain) % tarfile.RECORDSIZE == 0
    subprocess.run(["tar", "-xzf", "all.tgz"], cwd=tmp_path, check=True)
    for path, file in FILES.items():
        assert (tmp_path / "top" / path).read_bytes() == file.data


def test_a_zip_file_holds_every_kind_of_content():
    stream = io.BytesIO()
    write_zip(stream, COMPRESSOR.members(FILES))
    with zipfile.ZipFile(stream) as archive:
        found = {
            entry.filename: File(archive.read(entry), bool(entry.external_attr >> 16 & 0o100))
            for entry in archive.infolist()
        }
    assert found == FILES
