package recon

import (
	"cmp"
	"iter"
	"slices"
)

// Matching says which resources are the same. It points into the lists given to [Match].
type Matching struct {
	// Pairs are sorted by authored slug.
	Pairs []Pair
	// Phantoms and Orphans are the unpaired authored and actual resources, sorted by slug.
	Phantoms, Orphans []*Resource
}

// Pair is one resource as declared and as deployed.
type Pair struct{ Authored, Actual *Resource }

// Match pairs resources one to one: first by equal source, then by kind, type and
// name, where an equal resource group wins over a missing one. Ties go to the
// smallest slugs, so the order of the input does not matter.
func Match(authored, actual []Resource) Matching {
	m := match(authored, actual)
	result := Matching{Phantoms: m.authored.unpaired(), Orphans: m.actual.unpaired()}
	for i, j := range m.authored.partner {
		if j >= 0 {
			result.Pairs = append(result.Pairs, Pair{&authored[i], &actual[j]})
		}
	}
	slices.SortFunc(result.Pairs, func(a, b Pair) int { return cmp.Compare(a.Authored.Slug, b.Authored.Slug) })
	return result
}

// The values of pool.partner that are not positions.
const (
	free     = -1
	shadowed = -2 // a later resource has the same slug
)

// pool is one side's resources, which everything else refers to by position.
type pool struct {
	resources []Resource
	slugs     *index
	// bySlug holds the position for each number in slugs.
	bySlug  []int32
	partner []int32
	// group numbers each resource's group alike on both sides, with noGroup for none.
	group []int32
}

const noGroup = 0

func newPool(resources []Resource, groups map[string]int32) pool {
	n := len(resources)
	p := pool{resources: resources, slugs: newIndex(n), bySlug: make([]int32, n), partner: make([]int32, n), group: make([]int32, n)}
	numbers := p.slugs.add(n, func(dst []byte, i int) []byte { return append(dst, resources[i].Slug...) })
	for i, number := range numbers {
		p.bySlug[number], p.partner[i] = int32(i), shadowed
		if name := resources[i].ResourceGroup; name != nil {
			if p.group[i] = groups[*name]; p.group[i] == noGroup {
				p.group[i] = int32(len(groups)) + 1
				groups[*name] = p.group[i]
			}
		}
	}
	for _, i := range p.bySlug[:p.slugs.count] {
		p.partner[i] = free
	}
	return p
}

func (p *pool) free() iter.Seq2[int32, *Resource] {
	return func(yield func(int32, *Resource) bool) {
		for i, partner := range p.partner {
			if partner == free && !yield(int32(i), &p.resources[i]) {
				return
			}
		}
	}
}

func (p *pool) unpaired() []*Resource {
	var left []*Resource
	for _, r := range p.free() {
		left = append(left, r)
	}
	slices.SortFunc(left, func(a, b *Resource) int { return cmp.Compare(a.Slug, b.Slug) })
	return left
}

func (p *pool) compareSlugs(i, j int32) int {
	return cmp.Compare(p.resources[i].Slug, p.resources[j].Slug)
}

type matching struct{ authored, actual pool }

func match(authored, actual []Resource) *matching {
	groups := map[string]int32{}
	m := &matching{newPool(authored, groups), newPool(actual, groups)}
	m.pairAlike(hasSource, appendSource, func(twins, candidates []int32) { m.pair(twins[0], candidates[0]) })
	m.pairAlike(func(*Resource) bool { return true }, appendTuple, func(twins, candidates []int32) {
		m.pairSameGroup(twins, candidates)
		m.pairWildcards(twins, candidates)
	})
	return m
}

func (m *matching) pair(authored, actual int32) {
	m.authored.partner[authored], m.actual.partner[actual] = actual, authored
}

func hasSource(r *Resource) bool { return r.Source != nil && r.Source.From != "" }

func appendSource(key []byte, r *Resource) []byte { return append(key, r.Source.From...) }

// appendTuple writes kind, type and name as one key, with lengths so that no two tuples share one.
func appendTuple(key []byte, r *Resource) []byte {
	return append(appendText(appendText(key, r.Kind), r.Type), r.Name...)
}

// pairAlike calls choose for each key that free resources of both sides have, with those resources in slug order.
func (m *matching) pairAlike(hasKey func(*Resource) bool, key func([]byte, *Resource) []byte, choose func(twins, candidates []int32)) {
	keyed := func(p *pool) (positions []int32, keys keyAppender) {
		positions = make([]int32, 0, len(p.resources))
		for i, r := range p.free() {
			if hasKey(r) {
				positions = append(positions, i)
			}
		}
		return positions, func(dst []byte, i int) []byte { return key(dst, &p.resources[positions[i]]) }
	}
	declared, declaredKeys := keyed(&m.authored)
	if len(declared) == 0 {
		return
	}
	deployed, deployedKeys := keyed(&m.actual)
	keys := newIndex(len(declared))
	declaredNumbers := keys.add(len(declared), declaredKeys)
	authored := bucketBy(declared, declaredNumbers, keys.count)
	actual := bucketBy(deployed, keys.find(len(deployed), deployedKeys), keys.count)
	for number := range keys.count {
		if twins, candidates := authored.at(number), actual.at(number); len(candidates) > 0 {
			slices.SortFunc(twins, m.authored.compareSlugs)
			slices.SortFunc(candidates, m.actual.compareSlugs)
			choose(twins, candidates)
		}
	}
}

// pairSameGroup gives each twin the first candidate in its resource group.
func (m *matching) pairSameGroup(twins, candidates []int32) {
	const few = 8 // nearly every tuple is unique or almost, and needs no index
	waiting := func(int32) []int32 { return candidates }
	if len(candidates) > few {
		queues := map[int32][]int32{}
		for _, j := range candidates {
			queues[m.actual.group[j]] = append(queues[m.actual.group[j]], j)
		}
		waiting = func(group int32) []int32 {
			queue := queues[group]
			queues[group] = queue[min(1, len(queue)):]
			return queue
		}
	}
	for _, i := range twins {
		group := m.authored.group[i]
		if group == noGroup {
			continue
		}
		for _, j := range waiting(group) {
			if m.actual.group[j] == group && m.actual.partner[j] == free {
				m.pair(i, j)
				break
			}
		}
	}
}

// pairWildcards gives each twin the first free candidate such that one of the two has no group.
// A candidate that a cursor has passed never suits again, so the pass is linear.
func (m *matching) pairWildcards(twins, candidates []int32) {
	var anyGroup, ungrouped int
	for _, i := range twins {
		if m.authored.partner[i] != free {
			continue
		}
		grouped := m.authored.group[i] != noGroup
		cursor := &anyGroup
		if grouped {
			cursor = &ungrouped
		}
		for ; *cursor < len(candidates); *cursor++ {
			j := candidates[*cursor]
			if m.actual.partner[j] == free && (!grouped || m.actual.group[j] == noGroup) {
				m.pair(i, j)
				break
			}
		}
	}
}
