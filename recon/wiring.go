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
	nodes := int32(len(m.authored.resources))
	authored := m.authored.wires(declared, classes, nodes, func(i int32) int32 { return i })
	actual := m.actual.wires(observed, classes, nodes, func(j int32) int32 { return m.actual.partner[j] })
	var missing, extra []wire
	for node := range nodes {
		if a, b := authored.at(node), actual.at(node); !slices.Equal(a, b) {
			missing, extra = appendLacking(missing, a, b), appendLacking(extra, b, a)
		}
	}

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

// wires keeps the connections whose ends are both paired, by the authored position that they come from.
func (p *pool) wires(connections []Connection, classes *classTable, nodes int32, authored func(int32) int32) buckets[wire] {
	ends := p.slugs.find(2*len(connections), func(dst []byte, i int) []byte {
		if i%2 == 0 {
			return append(dst, connections[i/2].From...)
		}
		return append(dst, connections[i/2].To...)
	})
	for i, number := range ends {
		if ends[i] = absent; number != absent && p.partner[p.bySlug[number]] >= 0 {
			ends[i] = authored(p.bySlug[number])
		}
	}
	wires, origins := make([]wire, len(connections)), make([]int32, len(connections))
	for i := range connections {
		wires[i] = wire{ends[2*i], ends[2*i+1], classes.id(connections[i].Class)}
		if origins[i] = wires[i].from; wires[i].to == absent {
			origins[i] = absent
		}
	}
	return bucketBy(wires, origins, nodes)
}

// appendLacking appends, in order and with repeats, the wires that others lacks. All come from one node.
func appendLacking(dst, wires, others []wire) []wire {
	var few [8]wire
	sorted := append(few[:0], others...)
	slices.SortFunc(sorted, compareTargets)
	for _, w := range wires {
		if _, found := slices.BinarySearchFunc(sorted, w, compareTargets); !found {
			dst = append(dst, w)
		}
	}
	return dst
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
