package stages

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/driftline-dev/driftline/internal/jsonscan"
	"github.com/driftline-dev/driftline/internal/tree"
	"github.com/driftline-dev/driftline/tfplan"
)

// markIndex gathers each resource's sensitivity mirrors from every section of a plan,
// since a value may be marked in one and bare in another. It stays small: most
// resources have no mark, and those of one type share a mirror.
type markIndex struct {
	mirrors map[string]*tree.Node // by their text
	// byAddress is keyed by a hash. A collision could only mask more.
	byAddress map[uint64][]*tree.Node
}

func (x *markIndex) add(address, mirror tfplan.Value) {
	if !jsonscan.MentionsTrue(mirror) {
		return
	}
	if x.mirrors == nil {
		x.mirrors, x.byAddress = map[string]*tree.Node{}, map[uint64][]*tree.Node{}
	}
	parsed := x.mirrors[string(mirror)]
	if parsed == nil {
		parsed = tree.Parse(mirror)
		x.mirrors[string(mirror)] = parsed
	}
	key := xxhash.Sum64(address.Bytes())
	if !slices.Contains(x.byAddress[key], parsed) {
		x.byAddress[key] = append(x.byAddress[key], parsed)
	}
}

func (x *markIndex) of(address tfplan.Value) []*tree.Node {
	return x.byAddress[xxhash.Sum64(address.Bytes())]
}
