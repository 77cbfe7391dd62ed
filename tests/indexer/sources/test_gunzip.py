import gzip
import io
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.indexer.sources.streams import DamagedSourceError, unpacked

# Some unpack to more than one read, and some are padded by more than one piece.
CONTENT = st.builds(bytes.__mul__, st.binary(max_size=50), st.sampled_from([1, 20_000]))
MEMBERS = st.lists(st.tuples(CONTENT, st.sampled_from([0, 1, 20_000])), min_size=1, max_size=4)


@given(MEMBERS)
def test_members_are_joined_whatever_zeros_pad_them(members):
    packed = b"".join(gzip.compress(b">" + part, 1) + bytes(zeros) for part, zeros in members)
    with unpacked(io.BytesIO(packed), "a.gz") as source:
        assert source.stream.read() == b"".join(b">" + part for part, _ in members)


@pytest.mark.parametrize("harm", [lambda last: last[:-900], lambda last: b"no gzip" + last])
def test_all_before_the_damage_is_delivered(harm):
    lines = b"".join(b"%d\n" % number for number in range(60_000))
    rest, found = harm(gzip.compress(lines, 1)), bytearray()
    expected = lines + (zlib.decompressobj(31).decompress(rest) if rest[0] == 0x1F else b"")
    with unpacked(io.BytesIO(gzip.compress(lines, 1) + rest), "a.gz") as source:
        with pytest.raises(DamagedSourceError):  # noqa: PT012
            while chunk := source.stream.read1():
                found += chunk
        assert found == expected
