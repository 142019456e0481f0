package topology

import (
	"maps"
	"strings"
)

// maxCopies is Azure's own limit on a copy loop.
const maxCopies = 800

// copyLoop is the {name, count, input} that makes a list of a property or a variable.
type copyLoop object

// withLoops puts each entry of an object's copy list under the name that it gives a value.
func withLoops(o object) object {
	entries := listAt(o, "copy")
	if len(entries) == 0 {
		return o
	}
	expanded := omit(o, "copy")
	for _, entry := range entries {
		if textAt(entry, "name") == "" || at(entry, "count") == nil || at(entry, "input") == nil {
			return o // an ordinary property that is called copy
		}
		expanded[textAt(entry, "name")] = copyLoop(entry.(object))
	}
	return expanded
}

// repeat leaves a loop as it is written when its count is unknown.
func (e *evaluator) repeat(loop copyLoop, s *scope, place string) result {
	count, known := asInt(e.value(loop["count"], s, place).v)
	if !known || count < 0 || count > maxCopies {
		return e.value(object(loop), s, place)
	}
	return e.list(count, func(i int) result {
		return e.value(loop["input"], s.inLoop(i, textAt(object(loop), "name")), place)
	})
}

// inLoop gives the scope in which copyIndex, with any of the names, is index.
func (s *scope) inLoop(index int, names ...string) *scope {
	loops := map[string]int{}
	maps.Copy(loops, s.loops)
	for _, name := range names {
		loops[strings.ToLower(name)] = index
	}
	return &scope{s.parameters, s.variables, loops}
}
