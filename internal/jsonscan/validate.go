package jsonscan

import "math/bits"

// lookahead is how far past a block the check of an escape or a literal may read.
const lookahead = 8

// landmarks are what a Reader needs to cross a valid block without looking at its bytes:
// the quotes that delimit strings, and the brackets outside them.
type landmarks struct{ quote, open, close uint64 }

// outcome says why a validator stopped.
type outcome uint8

const (
	wantsMore outcome = iota
	complete
	malformed
	tooDeep
)

// A validator checks one object or array against JSON's grammar, a block at a time.
//
// Every rule is about which token may follow which, and so is checked for 64 bytes at once.
// Adding the mask of white space to a bit carries that bit to the next token. Only brackets,
// numbers, literals and rare escapes are visited one by one.
type validator struct {
	maxDepth, depth int
	isObject        []uint8 // by depth
	number          numberState

	// What the previous block carries into the next.
	escaped, inString, inScalar, inKey             uint64
	wantKey, wantColon, wantSeparator, wantOperand uint64
}

// validate checks len(marks) blocks of data, which must be followed by lookahead more bytes, and fills marks.
// It returns how many bytes are good: up to the end of the document, or up to its first fault.
func (v *validator) validate(marks []landmarks, data []byte) (int, outcome) {
	var batch [32]classes
	for first := 0; first < len(marks); first += len(batch) {
		n := min(len(batch), len(marks)-first)
		classify(batch[:n], data[first*blockSize:])
		for i := range n {
			at := (first + i) * blockSize
			if good, why := v.block(&batch[i], (*window)(data[at:]), &marks[first+i]); why != wantsMore {
				return at + good, why
			}
		}
	}
	return len(marks) * blockSize, wantsMore
}

// A window is a block and its lookahead.
type window [blockSize + lookahead]byte

func (v *validator) block(c *classes, w *window, marks *landmarks) (int, outcome) {
	quote, bad := c.quote, uint64(0)
	if c.backslash|v.escaped != 0 {
		escaped := v.findEscaped(c.backslash)
		quote &^= escaped
		bad = badEscapes(w, escaped&^(c.quote|c.backslash))
	}
	// A string's mask covers its opening quote but not its closing one.
	inString := prefixXOR(quote) ^ v.inString
	v.inString = uint64(int64(inString) >> 63)
	bad |= c.control & inString

	outside := ^(inString | quote)
	open, closing, colon, comma, space := c.open&outside, c.close&outside, c.colon&outside, c.comma&outside, c.space&outside
	*marks = landmarks{quote, open, closing}

	scalar := outside &^ (open | closing | colon | comma | space)
	afterScalar := scalar<<1 | v.inScalar
	v.inScalar = scalar >> 63
	if scalar != 0 || v.number != noNumber {
		bad |= v.badScalars(w, scalar, scalar&^afterScalar)
	}

	inObject, stop, why := v.nest(w, open|closing)

	keySlot := nextToken((open|comma)&inObject, 0, space, &v.wantKey)
	key := keySlot & quote
	bad |= keySlot &^ (quote | closing)

	var keyEnd uint64
	keyEnd, v.inKey = bits.Add64(key, inString, v.inKey)
	keyEnd &^= inString
	bad |= nextToken(keyEnd, 0, space, &v.wantColon) ^ colon

	valueEnd := quote&^(inString|keyEnd) | closing
	bad |= nextToken(valueEnd, afterScalar&^scalar, space, &v.wantSeparator)&^closing ^ comma
	bad |= nextToken(comma|colon, 0, space, &v.wantOperand) & closing

	if fault := bits.TrailingZeros64(bad); fault < stop {
		return fault, malformed
	}
	return stop, why
}

// nextToken marks the first byte that is not white space after each of ends, and at or after each of starts.
func nextToken(ends, starts, space uint64, carry *uint64) uint64 {
	sum, overflow := bits.Add64(ends<<1|starts|*carry, space, 0)
	*carry = overflow | ends>>63
	return sum &^ space
}

// nest follows the brackets of a block. It marks the bytes whose innermost container is an object,
// counting an opening bracket as inside, and says where the document stops if it does.
func (v *validator) nest(w *window, brackets uint64) (inObject uint64, stop int, why outcome) {
	depth := v.depth
	if len(v.isObject) < depth+blockSize+2 {
		v.isObject = append(v.isObject, make([]uint8, 2*blockSize)...)
	}
	stack := v.isObject
	current := stack[depth]
	inObject = -uint64(current)
	for ; brackets != 0; brackets &= brackets - 1 {
		at := bits.TrailingZeros64(brackets) & 63
		// In ASCII, bit 1 tells an opening bracket from a closing one, and bit 5 curly from square.
		opens, curly := w[at]>>1&1, w[at]>>5&1
		if (curly^current)&^opens != 0 {
			return inObject, at, malformed
		}
		stack[depth+1] = curly
		depth += 2*int(opens) - 1
		if uint(depth-1) >= uint(v.maxDepth) {
			if depth == 0 {
				return inObject, at + 1, complete
			}
			return inObject, at, tooDeep
		}
		next := stack[depth]
		inObject ^= -uint64(current^next) << at
		current = next
	}
	v.depth = depth
	return inObject, blockSize, wantsMore
}

// findEscaped marks each byte that follows an odd number of backslashes.
func (v *validator) findEscaped(backslash uint64) uint64 {
	const odd = 0xaaaaaaaaaaaaaaaa
	backslash &^= v.escaped
	// The subtraction borrows through each run, which then alternates in step with its own start.
	runs := ((backslash<<1 | odd) - backslash) ^ odd
	escaped := runs ^ (backslash | v.escaped)
	v.escaped = (runs & backslash) >> 63
	return escaped
}

// prefixXOR sets each bit that has an odd number of set bits at or below it.
func prefixXOR(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}
