package recon

import (
	"encoding/binary"
	"math"
)

// packed is a copy of each resource's cost and config in one run of bytes.
//
// The two sides come in unrelated orders, so comparing pairs directly reads one side's
// maps and strings at random, at a dozen cache misses each. Packing reads them in the
// order that they lie in memory, and leaves one place to visit for each pair.
type packed struct {
	data []byte
	// bounds[i] and bounds[i+1] enclose resource i, which is empty if it could not be packed.
	bounds  []int
	touched byte // as in index
}

// maxPacked keeps the copy small. A larger config gains little from it.
const maxPacked = 1024

// The first byte of a packed value.
const (
	packedNull byte = iota
	packedFalse
	packedTrue
	packedNumber
	packedText
	packedList
	packedObject
)

func pack(resources []Resource) *packed {
	const usualSize = 128
	p := &packed{data: make([]byte, 0, len(resources)*usualSize), bounds: make([]int, len(resources)+1)}
	var record []byte
	for i := range resources {
		var ok bool
		if record, ok = appendMembers(appendCost(record[:0], resources[i].Cost), resources[i].Config); ok {
			p.data = append(p.data, record...)
		}
		p.bounds[i+1] = len(p.data)
	}
	p.data = append(p.data, 0) // so that every bound can be touched
	return p
}

// fetch starts to load the given resources. A negative position is none.
func (p *packed) fetch(positions []int32) {
	var touched byte
	for _, i := range positions {
		i = max(i, 0)
		touched += p.data[p.bounds[i]] + p.data[p.bounds[min(int(i)+1, len(p.bounds)-1)]]
	}
	p.touched = touched
}

// equals reports whether resource i is sure to have the cost and config of r.
func (p *packed) equals(i int32, r *Resource) bool {
	u := unpacker(p.data[p.bounds[i]:p.bounds[i+1]])
	return len(u) > 0 && u.isCost(r.Cost) && u.isMembers(r.Config)
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func appendCost(dst []byte, cost *Cost) []byte {
	c := cost.orZero()
	return binary.AppendUvarint(appendText(appendText(appendText(dst, c.SKU), c.Mode), c.Schedule), uint64(c.quantity()))
}

func appendMembers(dst []byte, members map[string]any) (_ []byte, ok bool) {
	dst = binary.AppendUvarint(dst, uint64(len(members)))
	for key, v := range members {
		if dst, ok = appendValue(appendText(dst, key), v); !ok {
			return dst, false
		}
	}
	return dst, true
}

func appendValue(dst []byte, v any) (_ []byte, ok bool) {
	if len(dst) > maxPacked {
		return dst, false
	}
	switch v := v.(type) {
	case nil:
		return append(dst, packedNull), true
	case bool:
		return append(dst, packedBool(v)), true
	case string:
		if len(v) > maxPacked {
			return dst, false
		}
		return appendText(append(dst, packedText), v), true
	case map[string]any:
		return appendMembers(append(dst, packedObject), v)
	case []any:
		dst = binary.AppendUvarint(append(dst, packedList), uint64(len(v)))
		for _, element := range v {
			if dst, ok = appendValue(dst, element); !ok {
				return dst, false
			}
		}
		return dst, true
	}
	number, ok := configNumber(v)
	return binary.LittleEndian.AppendUint64(append(dst, packedNumber), math.Float64bits(number)), ok
}

func packedBool(b bool) byte {
	if b {
		return packedTrue
	}
	return packedFalse
}

// unpacker is what is left of a packed resource. Each method takes what it compares.
type unpacker []byte

func (u *unpacker) take(n int) (taken []byte) {
	taken, *u = (*u)[:n], (*u)[n:]
	return taken
}

func (u *unpacker) count() int {
	n, size := binary.Uvarint(*u)
	*u = (*u)[size:]
	return int(n)
}

func (u *unpacker) text() []byte { return u.take(u.count()) }

func (u *unpacker) isText(text string) bool { return string(u.text()) == text }

func (u *unpacker) isCost(cost *Cost) bool {
	c := cost.orZero()
	return u.isText(c.SKU) && u.isText(c.Mode) && u.isText(c.Schedule) && u.count() == c.quantity()
}

func (u *unpacker) isMembers(members map[string]any) bool {
	if u.count() != len(members) {
		return false
	}
	for range len(members) {
		if v, ok := members[string(u.text())]; !ok || !u.isValue(v) {
			return false
		}
	}
	return true
}

func (u *unpacker) isValue(v any) bool {
	kind := u.take(1)[0]
	switch v := v.(type) {
	case nil:
		return kind == packedNull
	case bool:
		return kind == packedBool(v)
	case string:
		return kind == packedText && u.isText(v)
	case map[string]any:
		return kind == packedObject && u.isMembers(v)
	case []any:
		same := kind == packedList && u.count() == len(v)
		for i := 0; same && i < len(v); i++ {
			same = u.isValue(v[i])
		}
		return same
	}
	number, ok := configNumber(v)
	return ok && kind == packedNumber && binary.LittleEndian.Uint64(u.take(8)) == math.Float64bits(number)
}
