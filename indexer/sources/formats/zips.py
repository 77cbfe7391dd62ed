"""What a member of a zip archive, or of a workbook, must be like to be unpacked."""

from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipInfo

from classificoogle.domain.errors import ClassificoogleError

_IS_ENCRYPTED = 0x1
# Real text shrinks by 5 to 30 times, and Deflate by up to 1,000.
_SMALL_BYTES, _MOST_SHRINKING = 16 << 20, 200


def check_member(info: ZipInfo, name: str) -> None:
    """`zipfile` gives no more than a member's stated size, but unpacks bzip2 and LZMA at once."""
    if info.flag_bits & _IS_ENCRYPTED:
        raise ClassificoogleError("cannot_read", f"{name} has a password. Pack it without one.")
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ClassificoogleError(
            "cannot_read", f"{name} is packed in an unusual way. Pack it again, with Deflate."
        )
    if info.file_size > max(_SMALL_BYTES, _MOST_SHRINKING * info.compress_size):
        raise ClassificoogleError(
            "too_large",
            f"{name} would unpack to {info.file_size >> 20:,} MB, over {_MOST_SHRINKING} times its "
            "size. If it is what you meant, give its content uncompressed.",
        )
