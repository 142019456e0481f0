package recon

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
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
	for a, b := range m.pairs() {
		result.Pairs = append(result.Pairs, Pair{a, b})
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
	bySlug    map[string]int
	partner   []int
}

func newPool(resources []Resource) pool {
	p := pool{resources, make(map[string]int, len(resources)), make([]int, len(resources))}
	for i := range resources {
		// Copies lie side by side, which spares each lookup a cache miss.
		p.bySlug[strings.Clone(resources[i].Slug)] = i
		p.partner[i] = free
	}
	if len(p.bySlug) < len(resources) {
		for i := range resources {
			if p.bySlug[resources[i].Slug] != i {
				p.partner[i] = shadowed
			}
		}
	}
	return p
}

func (p *pool) free() iter.Seq2[int, *Resource] {
	return func(yield func(int, *Resource) bool) {
		for i, partner := range p.partner {
			if partner == free && !yield(i, &p.resources[i]) {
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

func (p *pool) compareSlugs(i, j int) int {
	return cmp.Compare(p.resources[i].Slug, p.resources[j].Slug)
}

// sourceOwners maps each source to the smallest slug that carries it.
func (p *pool) sourceOwners() map[string]int {
	owners := map[string]int{}
	for i, r := range p.free() {
		if r.Source == nil || r.Source.From == "" {
			continue
		}
		if owner, taken := owners[r.Source.From]; !taken || p.compareSlugs(i, owner) < 0 {
			owners[r.Source.From] = i
		}
	}
	return owners
}

type matching struct{ authored, actual pool }

func match(authored, actual []Resource) *matching {
	m := &matching{newPool(authored), newPool(actual)}
	m.pairBySource()
	m.pairByTuple()
	return m
}

func (m *matching) pair(authored, actual int) {
	m.authored.partner[authored], m.actual.partner[actual] = actual, authored
}

func (m *matching) pairs() iter.Seq2[*Resource, *Resource] {
	return func(yield func(*Resource, *Resource) bool) {
		for i, j := range m.authored.partner {
			if j >= 0 && !yield(&m.authored.resources[i], &m.actual.resources[j]) {
				return
			}
		}
	}
}

func (m *matching) pairBySource() {
	owners := m.authored.sourceOwners()
	if len(owners) == 0 {
		return
	}
	for source, j := range m.actual.sourceOwners() {
		if i, ok := owners[source]; ok {
			m.pair(i, j)
		}
	}
}

// appendTuple writes kind, type and name as one key, with lengths so that no two tuples share one.
func appendTuple(key []byte, r *Resource) []byte {
	for _, part := range [...]string{r.Kind, r.Type, r.Name} {
		key = append(binary.AppendUvarint(key, uint64(len(part))), part...)
	}
	return key
}

// pairByTuple chains together the resources that share a tuple, and pairs within each chain.
func (m *matching) pairByTuple() {
	ids := make(map[string]int, len(m.authored.resources))
	authored, actual := newChains(&m.authored, &m.authored), newChains(&m.authored, &m.actual)
	var key []byte
	for i, r := range m.authored.free() {
		key = appendTuple(key[:0], r)
		id, seen := ids[string(key)]
		if !seen {
			id = len(ids)
			ids[string(key)] = id
		}
		authored.add(id, i)
	}
	for j, r := range m.actual.free() {
		key = appendTuple(key[:0], r)
		if id, ok := ids[string(key)]; ok {
			actual.add(id, j)
		}
	}
	var twins, candidates []int
	for id := range len(ids) {
		twins, candidates = authored.appendTo(twins[:0], id), actual.appendTo(candidates[:0], id)
		slices.SortFunc(twins, m.authored.compareSlugs)
		slices.SortFunc(candidates, m.actual.compareSlugs)
		m.pairSameGroup(twins, candidates)
		m.pairWildcards(twins, candidates)
	}
}

// pairSameGroup gives each twin the first candidate in its resource group. Both lists are in slug order.
func (m *matching) pairSameGroup(twins, candidates []int) {
	if len(twins) == 1 {
		// Nearly every tuple is unique, and needs no index.
		group := m.authored.resources[twins[0]].ResourceGroup
		for _, j := range candidates {
			if other := m.actual.resources[j].ResourceGroup; group != nil && other != nil && *group == *other {
				m.pair(twins[0], j)
				break
			}
		}
		return
	}
	waiting := map[string][]int{}
	for _, j := range candidates {
		if group := m.actual.resources[j].ResourceGroup; group != nil {
			waiting[*group] = append(waiting[*group], j)
		}
	}
	for _, i := range twins {
		if group := m.authored.resources[i].ResourceGroup; group != nil {
			if queue := waiting[*group]; len(queue) > 0 {
				m.pair(i, queue[0])
				waiting[*group] = queue[1:]
			}
		}
	}
}

// pairWildcards gives each twin the first free candidate such that one of the two has no group.
// A candidate that a cursor has passed never suits again, so the pass is linear.
func (m *matching) pairWildcards(twins, candidates []int) {
	var anyGroup, noGroup int
	for _, i := range twins {
		if m.authored.partner[i] != free {
			continue
		}
		grouped := m.authored.resources[i].ResourceGroup != nil
		cursor := &anyGroup
		if grouped {
			cursor = &noGroup
		}
		for ; *cursor < len(candidates); *cursor++ {
			j := candidates[*cursor]
			if m.actual.partner[j] == free && (!grouped || m.actual.resources[j].ResourceGroup == nil) {
				m.pair(i, j)
				break
			}
		}
	}
}

// chains holds many short lists of positions in two allocations. Links are stored plus one, so that zero ends a list.
type chains struct{ head, next []int }

func newChains(lists, members *pool) chains {
	return chains{make([]int, len(lists.resources)), make([]int, len(members.resources))}
}

func (c chains) add(list, member int) {
	c.next[member], c.head[list] = c.head[list], member+1
}

func (c chains) appendTo(dst []int, list int) []int {
	for link := c.head[list]; link != 0; link = c.next[link-1] {
		dst = append(dst, link-1)
	}
	return dst
}
