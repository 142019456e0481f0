package rules

// The built-in rules that suppress, which builtin.disable can switch off.
const (
	NullVsEmpty    = "null-vs-empty"
	EquivalentJSON = "equivalent-json"
	SiblingEcho    = "sibling-echo"
	NotObservable  = "not-observable"
)

// BuiltinNames lists the names that builtin.disable accepts.
func BuiltinNames() []string {
	return []string{NullVsEmpty, EquivalentJSON, SiblingEcho, NotObservable}
}
