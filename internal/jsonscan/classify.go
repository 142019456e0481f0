package jsonscan

import "encoding/binary"

// blockSize is the number of bytes that one bit mask describes.
const blockSize = 64

// classes has, for each kind of byte, one bit per byte of a block. The assembly relies on this layout.
type classes struct {
	quote, backslash, open, close, colon, comma, space, control uint64
}

// classOf gives each byte one bit, in the order of the fields of classes. Tabs and line ends get two.
var classOf = [256]uint8{
	'"': 1, '\\': 2, '{': 4, '[': 4, '}': 8, ']': 8, ':': 16, ',': 32, ' ': 64, '\t': 64, '\n': 64, '\r': 64,
}

func init() {
	for c := range ' ' {
		classOf[c] |= 128
	}
}

// classifyPortable describes the first len(dst) blocks of data.
func classifyPortable(dst []classes, data []byte) {
	for i := range dst {
		block := (*[blockSize]byte)(data[i*blockSize:])
		var rows [8]uint64
		for j := range rows {
			rows[j] = transposeBits(lookUp(binary.LittleEndian.Uint64(block[8*j:])))
		}
		// Byte k of row j is now byte j of class k.
		transposeBytes(&rows)
		dst[i] = classes{rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7]}
	}
}

func lookUp(w uint64) uint64 {
	t := &classOf
	return uint64(t[byte(w)]) | uint64(t[byte(w>>8)])<<8 | uint64(t[byte(w>>16)])<<16 | uint64(t[byte(w>>24)])<<24 |
		uint64(t[byte(w>>32)])<<32 | uint64(t[byte(w>>40)])<<40 | uint64(t[byte(w>>48)])<<48 | uint64(t[w>>56])<<56
}

// transposeBits mirrors a matrix of 8 by 8 bits across its diagonal.
func transposeBits(x uint64) uint64 {
	t := (x ^ x>>7) & 0x00aa00aa00aa00aa
	x ^= t ^ t<<7
	t = (x ^ x>>14) & 0x0000cccc0000cccc
	x ^= t ^ t<<14
	t = (x ^ x>>28) & 0x00000000f0f0f0f0
	return x ^ t ^ t<<28
}

// transposeBytes mirrors a matrix of 8 by 8 bytes across its diagonal.
func transposeBytes(rows *[8]uint64) {
	swap := func(a, b int, shift uint, mask uint64) {
		t := (rows[a]>>shift ^ rows[b]) & mask
		rows[a] ^= t << shift
		rows[b] ^= t
	}
	for i := range 4 {
		swap(i, i+4, 32, 0x00000000ffffffff)
	}
	for _, i := range [...]int{0, 1, 4, 5} {
		swap(i, i+2, 16, 0x0000ffff0000ffff)
	}
	for i := range 4 {
		swap(2*i, 2*i+1, 8, 0x00ff00ff00ff00ff)
	}
}
