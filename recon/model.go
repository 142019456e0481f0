package recon

// Topology is one environment, either as authored or as deployed.
type Topology struct {
	// Resources are told apart by slug. Of several with one slug, the last counts.
	Resources []Resource `json:"resources"`
	// Connections is nil on the actual side when wiring was not observed, and then
	// it is not compared. An empty list says that there is none.
	Connections []Connection `json:"connections,omitzero"`
}

// Resource is one node of a topology.
type Resource struct {
	Slug     string `json:"slug"`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	Type     string `json:"type"`
	Provider string `json:"provider"`
	// ResourceGroup matches any group when it is nil.
	ResourceGroup *string `json:"resourceGroup"`
	// Config holds JSON values. Numbers, of any Go type, compare as float64.
	Config map[string]any `json:"config"`
	Cost   *Cost          `json:"cost"`
	Source *Source        `json:"source"`
}

// Cost is how a resource is billed. An empty field is absent, and a nil Qty is 1.
type Cost struct {
	SKU      string `json:"sku"`
	Mode     string `json:"mode"`
	Schedule string `json:"schedule"`
	Qty      *int   `json:"qty"`
}

// Source says where a resource came from.
type Source struct {
	Kind string `json:"kind,omitempty"`
	// From is an address or id. Resources that share it are the same resource.
	From string `json:"from,omitempty"`
}

// Connection is a directed edge between two slugs.
type Connection struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Class string `json:"class"`
}

// Class is the way in which two topologies differ.
type Class string

// The classes, in the order that drifts sort by.
const (
	Phantom   Class = "phantom"   // declared, not deployed
	Orphan    Class = "orphan"    // deployed, not declared
	Divergent Class = "divergent" // on both sides, with another config or cost
	Miswired  Class = "miswired"  // on both sides, with other connections
)

// Drift is one difference. Its class decides which fields are set.
type Drift struct {
	Class Class `json:"class"`
	// Slug names a [Phantom] or an [Orphan].
	Slug string `json:"slug,omitzero"`
	// AuthoredSlug and ActualSlug name a [Divergent] pair.
	AuthoredSlug string `json:"authoredSlug,omitzero"`
	ActualSlug   string `json:"actualSlug,omitzero"`
	// Slugs are the authored ends of a [Miswired] component's edges, sorted.
	Slugs      []string     `json:"slugs,omitzero"`
	Message    string       `json:"message"`
	ConfigDiff []Difference `json:"configDiff,omitzero"`
	CostDiff   []Difference `json:"costDiff,omitzero"`
	Edges      []Edge       `json:"edges,omitzero"`
}

// Difference is a top-level key with its whole value on each side.
// A nil pointer is an absent key, and a pointer to nil is null.
type Difference struct {
	Key      string `json:"key"`
	Authored *any   `json:"authored,omitzero"`
	Actual   *any   `json:"actual,omitzero"`
}

// Edge is a connection that only one side has, between authored slugs.
type Edge struct {
	Connection
	Side Side `json:"side"`
}

// Side names the topology that has an [Edge].
type Side string

// The sides.
const (
	AuthoredOnly Side = "authored-only"
	ActualOnly   Side = "actual-only"
)
