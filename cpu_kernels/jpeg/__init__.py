"""A decoder for sequential 8-bit Huffman JPEG, whose pixels are those of libjpeg-turbo.

`scan.decode_scan` turns the part of a file that a region needs into planes of luma and chroma. The stage
`colour.to_rgb` then makes rows of RGB from them, as the rest of a program asks for rows. `artefacts.compress`
fills such planes from pixels, as saving and decoding them would.

JPEG's terms: a *block* is 8 x 8 samples of one component, a *unit* (MCU) is the blocks of all components for one
rectangle of pixels, and an *interval* is the units between two restart markers, or all of them.

Why no file can do harm:

- Every size, count and address comes from the header, which `engine/files/jpeg_layout.py` has checked. The Huffman
  tables are checked by `tables.read_code`. Only `intervals.find_intervals` reads the scan in the file, never past the
  file's end, and it writes no more bytes than it has read, plus one vector.
- The scan's bits choose only table entries and values. Every run of bits has an entry, and every entry is our own.
- Before each step, a lane's bit is compared with the end of its data, and its slot with the end of its prepared
  blocks. A step reads 8 bytes at that bit, and writes only within that slot's block.
- Where samples are written depends on the number of the unit alone, and units outside the region are not written.
- Every step takes at least one bit. In every round, the first lane ends the decoding, or passes a share of the bits, a
  lane's room of blocks or an interval. No lane does more than a fixed multiple of that. So the time is linear in the
  file's size and the image's area.
"""
