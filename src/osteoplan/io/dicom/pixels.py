"""The stored values of a DICOM image, one frame at a time."""

from collections.abc import Iterator

from pydicom import uid
from pydicom.pixels import as_pixel_options, get_decoder

from osteoplan.errors import InputError
from osteoplan.geometry.arrays import Array
from osteoplan.io.dicom.frames import Image


def decode(image: Image) -> Iterator[Array]:
    """Each frame's (rows, columns) values, without parsing the header again."""
    implicit, _ = image.header.original_encoding
    bare = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
    syntax = image.header.file_meta.get("TransferSyntaxUID") or bare
    with image.file.open() as stream:
        stream.seek(image.pixel_offset)
        options = as_pixel_options(image.header, pixel_keyword="PixelData", raw=True)
        try:
            decoder = get_decoder(syntax)
            if decoder.is_encapsulated:
                yield from (values for values, _ in decoder.iter_array(stream.read(), **options))
                return
        except (NotImplementedError, RuntimeError) as error:
            raise InputError(
                f'{image.file.name} is damaged, or its compression, "{syntax.name}", cannot be '
                "decoded. Export the series again, uncompressed."
            ) from error
        count, rows, columns = image.shape
        size = rows * columns * options["samples_per_pixel"] * options["bits_allocated"] // 8
        options["number_of_frames"] = 1
        for _ in range(count):
            if len(data := stream.read(size)) < size:
                raise EOFError("its pixels are cut short")
            yield decoder.as_array(data, **options)[0]
        stream.read(1 << 16)  # at its end, a zip's member checks its checksum
