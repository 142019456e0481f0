package recon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// wire is a connection between paired resources, by authored position.
// It is small and free of pointers, since wires are sorted and searched in bulk.
type wire struct{ from, to, class int32 }

// classTable numbers the classes of connection.
type classTable struct {
	ids   map[string]int32
	names []string
}

func (t *classTable) id(name string) int32 {
	id, ok := t.ids[name]
	if !ok {
		id = int32(len(t.names))
		t.ids[name], t.names = id, append(t.names, name)
	}
	return id
}

// miswired reports one drift for each connected component of the edges that differ.
func (m *matching) miswired(declared, observed []Connection, in string) []Drift {
	classes := &classTable{ids: map[string]int32{}}
	authored := m.authored.wires(declared, classes, func(i int) int { return i })
	actual := m.actual.wires(observed, classes, func(j int) int { return m.actual.partner[j] })
	nodes := len(m.authored.resources)
	missing, extra := without(authored, actual, nodes), without(actual, authored, nodes)

	sets := disjointSets{}
	for _, w := range slices.Concat(missing, extra) {
		sets.join(w.from, w.to)
	}
	components := map[int32][]Edge{}
	collect := func(wires []wire, side Side) {
		for _, w := range wires {
			c := Connection{m.authored.resources[w.from].Slug, m.authored.resources[w.to].Slug, classes.names[w.class]}
			root := sets.find(w.from)
			components[root] = append(components[root], Edge{c, side})
		}
	}
	collect(missing, AuthoredOnly)
	collect(extra, ActualOnly)

	drifts := make([]Drift, 0, len(components))
	for _, edges := range components {
		drifts = append(drifts, component(edges, in))
	}
	slices.SortFunc(drifts, func(a, b Drift) int { return cmp.Compare(a.Slugs[0], b.Slugs[0]) })
	return drifts
}

// wires keeps the connections whose ends are both paired.
func (p *pool) wires(connections []Connection, classes *classTable, authored func(int) int) []wire {
	wires := make([]wire, 0, len(connections))
	for _, c := range connections {
		from, knownFrom := p.bySlug[c.From]
		to, knownTo := p.bySlug[c.To]
		if knownFrom && knownTo && p.partner[from] >= 0 && p.partner[to] >= 0 {
			wires = append(wires, wire{int32(authored(from)), int32(authored(to)), classes.id(c.Class)})
		}
	}
	return wires
}

// without returns, in order and with repeats, the wires that others lacks.
func without(wires, others []wire, nodes int) []wire {
	// A counting sort by origin leaves only short runs to sort and search.
	start := make([]int32, nodes+1)
	for _, w := range others {
		start[w.from]++
	}
	for node := range nodes {
		start[node+1] += start[node]
	}
	sorted := make([]wire, len(others))
	for _, w := range others {
		start[w.from]--
		sorted[start[w.from]] = w
	}
	for node := range nodes {
		slices.SortFunc(sorted[start[node]:start[node+1]], compareTargets)
	}

	var lacking []wire
	for _, w := range wires {
		if _, found := slices.BinarySearchFunc(sorted[start[w.from]:start[w.from+1]], w, compareTargets); !found {
			lacking = append(lacking, w)
		}
	}
	return lacking
}

func compareTargets(a, b wire) int {
	return cmp.Or(cmp.Compare(a.to, b.to), cmp.Compare(a.class, b.class))
}

func component(edges []Edge, in string) Drift {
	slices.SortStableFunc(edges, func(a, b Edge) int {
		// Sides sort in reverse, which puts authored-only first.
		return cmp.Or(cmp.Compare(b.Side, a.Side), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	slugs := make([]string, 0, 2*len(edges))
	for _, e := range edges {
		slugs = append(slugs, e.From, e.To)
	}
	slices.Sort(slugs)
	slugs = slices.Compact(slugs)
	message := fmt.Sprintf("The connections of %s%s are not the declared ones.", strings.Join(slugs, ", "), in)
	return Drift{Class: Miswired, Slugs: slugs, Edges: edges, Message: message}
}

// disjointSets maps a node to its parent. A node without one is a root.
type disjointSets map[int32]int32

func (s disjointSets) find(node int32) int32 {
	root := node
	for parent, ok := s[root]; ok; parent, ok = s[root] {
		root = parent
	}
	for node != root {
		parent := s[node]
		s[node] = root
		node = parent
	}
	return root
}

func (s disjointSets) join(a, b int32) {
	if a, b = s.find(a), s.find(b); a != b {
		s[a] = b
	}
}
