package recon

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
)

// absent is the number of a key that an index lacks.
const absent = -1

// batchSize is how many cache misses are started before the first is waited for.
const batchSize = 64

// index numbers distinct keys from zero, in the order that they are added.
//
// A map would do the same, but in a large fleet each of its lookups waits for memory several
// times in a row. This table is small, holds no pointers, and looks keys up in batches.
type index struct {
	seed maphash.Seed
	// slots is an open-addressed table of positions in entries. Zero is an empty slot.
	slots []int
	// entries holds each key after its number and its length.
	entries []byte
	count   int32
	// touched receives the loads that are made only to fill the cache, so that the compiler keeps them.
	touched byte
}

const entryHeader = 8

// newIndex makes an index for at most capacity keys.
func newIndex(capacity int) *index {
	const usualKey = 24
	return &index{
		seed:    maphash.MakeSeed(),
		slots:   make([]int, 1<<bits.Len(uint(2*capacity))),
		entries: make([]byte, 1, 1+capacity*(entryHeader+usualKey)),
	}
}

// keyAppender appends the key of item i.
type keyAppender func(dst []byte, i int) []byte

// add returns the numbers of n keys, giving each new key the next.
func (x *index) add(n int, key keyAppender) []int32 { return x.number(n, key, x.insert) }

// find returns the numbers of n keys.
func (x *index) find(n int, key keyAppender) []int32 {
	return x.number(n, key, func(int, []byte) int32 { return absent })
}

func (x *index) number(n int, key keyAppender, missing func(slot int, key []byte) int32) []int32 {
	numbers := make([]int32, n)
	var keys []byte
	var slots [batchSize]int
	var bounds [batchSize + 1]int
	for first := 0; first < n; first += batchSize {
		size := min(batchSize, n-first)
		keys = keys[:0]
		for i := range size {
			keys = key(keys, first+i)
			bounds[i+1] = len(keys)
			slots[i] = int(maphash.Bytes(x.seed, keys[bounds[i]:]) & uint64(len(x.slots)-1))
		}
		var touched byte
		for _, slot := range slots[:size] {
			touched += x.entries[x.slots[slot]]
		}
		x.touched = touched
		for i := range size {
			key := keys[bounds[i]:bounds[i+1]]
			slot, number := x.probe(slots[i], key)
			if number == absent {
				number = missing(slot, key)
			}
			numbers[first+i] = number
		}
	}
	return numbers
}

// probe finds the key at or after slot, or else the empty slot where it belongs.
func (x *index) probe(slot int, key []byte) (int, int32) {
	for ; x.slots[slot] != 0; slot = (slot + 1) & (len(x.slots) - 1) {
		entry := x.entries[x.slots[slot]:]
		if length := binary.LittleEndian.Uint32(entry[4:]); bytes.Equal(entry[entryHeader:][:length], key) {
			return slot, int32(binary.LittleEndian.Uint32(entry))
		}
	}
	return slot, absent
}

func (x *index) insert(slot int, key []byte) int32 {
	x.slots[slot] = len(x.entries)
	x.entries = binary.LittleEndian.AppendUint32(x.entries, uint32(x.count))
	x.entries = binary.LittleEndian.AppendUint32(x.entries, uint32(len(key)))
	x.entries = append(x.entries, key...)
	x.count++
	return x.count - 1
}

// buckets holds many short lists in two allocations.
type buckets[T any] struct {
	items  []T
	bounds []int32
}

// bucketBy is a counting sort of items by their numbers. It keeps their order, and drops those numbered absent.
func bucketBy[T any](items []T, numbers []int32, count int32) buckets[T] {
	bounds := make([]int32, count+2)
	for _, number := range numbers {
		if number != absent {
			bounds[number+2]++
		}
	}
	for i := range count + 1 {
		bounds[i+1] += bounds[i]
	}
	sorted := make([]T, bounds[count+1])
	for i, number := range numbers {
		if number != absent {
			sorted[bounds[number+1]] = items[i]
			bounds[number+1]++
		}
	}
	return buckets[T]{sorted, bounds}
}

func (g buckets[T]) at(number int32) []T { return g.items[g.bounds[number]:g.bounds[number+1]] }
