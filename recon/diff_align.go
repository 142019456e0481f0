package recon

// elementPair holds positions in the desired and the actual list; -1 is no partner.
type elementPair struct{ want, have int }

// position is the index that the pair has in a path.
func (e elementPair) position() int {
	if e.want < 0 {
		return e.have
	}
	return e.want
}

// maxAlignCells bounds the quadratic search. Beyond it elements pair by position,
// which reports more changes but misses none.
const maxAlignCells = 1 << 18

// align pairs the elements of two lists by content, so that one insertion is one change.
// Every element appears once, and the desired ones in their order.
func (p place) align(want, have []any) []elementPair {
	if p.has(traitUnordered) {
		return p.alignUnordered(want, have)
	}
	var head, tail int
	shorter := min(len(want), len(have))
	for head < shorter && p.element(head).equal(want[head], have[head]) {
		head++
	}
	for head+tail < shorter && p.element(len(want)-1-tail).equal(want[len(want)-1-tail], have[len(have)-1-tail]) {
		tail++
	}
	var pairs []elementPair
	for i := range head {
		pairs = append(pairs, elementPair{i, i})
	}
	pairs = append(pairs, p.alignClosest(want, have, positions(head, len(want)-tail), positions(head, len(have)-tail))...)
	for i := tail; i > 0; i-- {
		pairs = append(pairs, elementPair{len(want) - i, len(have) - i})
	}
	return pairs
}

// alignUnordered pairs equal elements wherever they stand, and the rest by likeness.
func (p place) alignUnordered(want, have []any) []elementPair {
	pairs := make([]elementPair, len(want))
	taken := make([]bool, len(have))
	var lone, spare []int
	for i := range want {
		j, at := 0, p.element(i)
		for j < len(have) && (taken[j] || !at.equal(want[i], have[j])) {
			j++
		}
		if j == len(have) {
			lone = append(lone, i)
			continue
		}
		pairs[i], taken[j] = elementPair{i, j}, true
	}
	for j := range have {
		if !taken[j] {
			spare = append(spare, j)
		}
	}
	for _, pair := range p.alignClosest(want, have, lone, spare) {
		if pair.want < 0 {
			pairs = append(pairs, pair)
		} else {
			pairs[pair.want] = pair
		}
	}
	return pairs
}

// alignClosest pairs the given positions, keeping their order, for the greatest total likeness.
func (p place) alignClosest(want, have []any, rows, columns []int) []elementPair {
	width := len(columns) + 1
	var best []int // best[i*width+j] is the most that rows[i:] and columns[j:] can score
	if len(rows)*len(columns) <= maxAlignCells {
		best = make([]int, (len(rows)+1)*width)
		for i := len(rows) - 1; i >= 0; i-- {
			at := p.element(rows[i])
			for j := len(columns) - 1; j >= 0; j-- {
				cell := i*width + j
				best[cell] = max(best[cell+1], best[cell+width], best[cell+width+1]+at.likeness(want[rows[i]], have[columns[j]]))
			}
		}
	}
	var pairs []elementPair
	for i, j := 0, 0; i < len(rows) || j < len(columns); {
		cell := i*width + j
		switch {
		case i == len(rows), j < len(columns) && best != nil && best[cell] == best[cell+1]:
			pairs = append(pairs, elementPair{-1, columns[j]})
			j++
		case j == len(columns), best != nil && best[cell] == best[cell+width]:
			pairs = append(pairs, elementPair{rows[i], -1})
			i++
		default:
			pairs = append(pairs, elementPair{rows[i], columns[j]})
			i, j = i+1, j+1
		}
	}
	return pairs
}

// unlike is the likeness of elements that have nothing in common.
const unlike = 1

// likeness scores a pairing: one equal pair outweighs any number of similar ones.
func (p place) likeness(want, have any) int {
	if p.equal(want, have) {
		return 1 << 24
	}
	score := unlike
	wantObject, _ := want.(map[string]any)
	haveObject, _ := have.(map[string]any)
	for name, value := range wantObject {
		if value != nil && p.member(name, wantObject, haveObject).equal(value, haveObject[name]) {
			score += 2
		}
	}
	return score
}

func positions(from, to int) []int {
	list := make([]int, to-from)
	for i := range list {
		list[i] = from + i
	}
	return list
}
