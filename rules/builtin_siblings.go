package rules

import (
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/driftline-dev/driftline/internal/tree"
)

// Siblings is what the resources of one plan account for in their parents, for [SiblingEcho].
// The zero value is empty.
type Siblings struct {
	// unread are kept as they came, since most plans have no drifted parent to ask about them.
	unread      []unreadSibling
	unreadBytes int
	claims      map[claim]int
}

type unreadSibling struct {
	mirrors []*mirror
	raw     *string // behind a pointer, so that no fmt verb prints it
	former  bool
}

// maxUnreadBytes is how much is kept unread before it is reduced to claims, which are far smaller.
const maxUnreadBytes = 4 << 20

// claim is a hash that says: some resource accounts for this item in this attribute of this parent.
type claim uint64

// anyItem stands for the attribute as a whole. Its claim counts the distinct items.
const anyItem = "\x00"

func claimOf(m *mirror, parent, item string, former bool) claim {
	h := xxhash.Sum64String(strings.Join([]string{m.parent, m.attrs[0], parent, item}, "\x00"))
	if former {
		h = ^h
	}
	return claim(h)
}

// Add notes a deployed resource, given its type and its attributes as valid JSON. It keeps neither argument.
func (s *Siblings) Add(resourceType, attributes []byte) { s.add(resourceType, attributes, false) }

// AddFormer notes what a resource was before it changed or went outside Terraform.
func (s *Siblings) AddFormer(resourceType, attributes []byte) { s.add(resourceType, attributes, true) }

func (s *Siblings) add(resourceType, attributes []byte, former bool) {
	mirrors := mirrorIndex().bySibling[string(resourceType)]
	if mirrors == nil || len(attributes) > maxUnreadBytes {
		return
	}
	raw := string(attributes)
	s.unread = append(s.unread, unreadSibling{mirrors, &raw, former})
	if s.unreadBytes += len(raw); s.unreadBytes > maxUnreadBytes {
		s.read()
	}
}

func (s *Siblings) read() {
	if s.claims == nil {
		s.claims = map[claim]int{}
	}
	for _, u := range s.unread {
		sibling := tree.Parse([]byte(*u.raw))
		for _, m := range u.mirrors {
			for link := range sibling.Get(m.link).Items() {
				if !link.IsEmpty() {
					s.claimAll(m, scoped(sibling, m, link.Reveal()), sibling, u.former)
				}
			}
		}
	}
	s.unread, s.unreadBytes = nil, 0
}

func (s *Siblings) claimAll(m *mirror, parent string, sibling *tree.Node, former bool) {
	if m.provides == nil {
		s.claims[claimOf(m, parent, anyItem, former)] = 1
		return
	}
	for _, it := range m.provides(sibling) {
		if c := claimOf(m, parent, it.String(), former); s.claims[c] == 0 {
			s.claims[c] = 1
			s.claims[claimOf(m, parent, anyItem, former)]++
		}
	}
}

// scoped completes a name that is unique only within an Azure resource group.
func scoped(resource *tree.Node, m *mirror, name string) string {
	if strings.HasSuffix(m.link, "_name") {
		return strings.ToLower(resource.Get("resource_group_name").Reveal()) + "/" + name
	}
	return name
}

// Echoes returns a test for the outside changes of one resource: whether a
// change only mirrors a separate resource of that same parent.
func (s *Siblings) Echoes(resourceType string) func(leaf *tree.Pair) bool {
	mirrors := mirrorIndex().byParent[strings.Replace(resourceType, "aws_default_", "aws_", 1)]
	if mirrors == nil {
		return func(*tree.Pair) bool { return false }
	}
	s.read()
	attrs := map[*tree.Pair]*mirroredAttr{}
	return func(leaf *tree.Pair) bool {
		top := leaf.Top()
		m := mirrors[top.Node(tree.After).Key()]
		if m == nil {
			return false
		}
		if attrs[top] == nil {
			attrs[top] = newMirroredAttr(s, m, top)
		}
		return attrs[top].echoes(leaf)
	}
}

// mirroredAttr is one changed attribute of a parent that siblings may account for.
type mirroredAttr struct {
	siblings *Siblings
	mirror   *mirror
	top      *tree.Pair
	// names are those by which a sibling may refer to the parent.
	names []string
	// items are the contents of a list on each side.
	items map[tree.Side]map[item]bool
	// unaccounted caches, for each changed element, the sources of the items that no sibling accounts for.
	unaccounted map[*tree.Pair]map[string]bool
}

func newMirroredAttr(s *Siblings, m *mirror, top *tree.Pair) *mirroredAttr {
	a := &mirroredAttr{siblings: s, mirror: m, top: top, unaccounted: map[*tree.Pair]map[string]bool{}}
	parent := top.Parent.After
	for _, key := range []string{"id", "arn", "name", "bucket", "url"} {
		if name := parent.Get(key).Reveal(); name != "" {
			a.names = append(a.names, scoped(parent, m, name))
		}
	}
	if m.holds != nil {
		a.items = map[tree.Side]map[item]bool{tree.Before: {}, tree.After: {}}
		for side, items := range a.items {
			for element := range top.On(side).Children() {
				for _, it := range m.holds(element) {
					items[it] = true
				}
			}
		}
	}
	return a
}

func (a *mirroredAttr) claimed(it string, former bool) (count int) {
	for _, name := range a.names {
		count = max(count, a.siblings.claims[claimOf(a.mirror, name, it, former)])
	}
	return count
}

func (a *mirroredAttr) echoes(leaf *tree.Pair) bool {
	switch {
	case a.mirror.provides == nil:
		return a.claimed(anyItem, false)+a.claimed(anyItem, true) > 0
	case a.mirror.holds == nil: // the attribute counts the siblings
		count := a.claimed(anyItem, false)
		return count+a.claimed(anyItem, true) > 0 && leaf.After.Reveal() == strconv.Itoa(count)
	case leaf == a.top:
		return false
	}
	element := leaf
	for element.Parent != a.top {
		element = element.Parent
	}
	sources, cached := a.unaccounted[element]
	if !cached {
		sources = a.unaccountedSources(element)
		a.unaccounted[element] = sources
	}
	if leaf != element && leaf.Node(tree.After).IsElement() && !sources[""] {
		// A cloud merges rules that differ only in source, so each source is judged alone.
		return !sources[leaf.Before.Reveal()] && !sources[leaf.After.Reveal()]
	}
	return len(sources) == 0
}

// unaccountedSources judges one changed element. What came must be a sibling's now. What went must
// be what a sibling was before its own outside change, or else the parent is the only witness.
func (a *mirroredAttr) unaccountedSources(element *tree.Pair) map[string]bool {
	sources := map[string]bool{}
	var all []item
	cameOrWent := false
	for _, side := range []tree.Side{tree.Before, tree.After} {
		if element.On(side) == nil {
			continue
		}
		for _, it := range a.mirror.holds(element.On(side)) {
			all = append(all, it)
			if !a.items[!side][it] {
				cameOrWent = true
				if a.claimed(it.String(), side == tree.Before) == 0 {
					sources[it.source] = true
				}
			}
		}
	}
	if cameOrWent {
		return sources
	}
	// Some detail of the same items changed, which their own resources report.
	for _, it := range all {
		if a.claimed(it.String(), false) == 0 {
			sources[""] = true
		}
	}
	if len(all) == 0 {
		sources[""] = true
	}
	return sources
}
