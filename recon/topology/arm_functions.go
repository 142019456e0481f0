package topology

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

// apply evaluates members, and the functions that names and conditions are usually built from.
func apply(x *expression, args []any) (any, bool) {
	if x.member {
		v := child(args[0], fmt.Sprint(args[1]))
		return v, v != nil
	}
	first := child(args, "0")
	text, isText := first.(string)
	flag, isFlag := first.(bool)
	switch function := strings.ToLower(x.function); {
	case function == "concat":
		return concat(args)
	case function == "format" && isText:
		return format(text, args[1:])
	case function == "tolower":
		return strings.ToLower(text), isText
	case function == "toupper":
		return strings.ToUpper(text), isText
	case function == "length":
		list, isList := first.([]any)
		return number(len(list)), isList
	case function == "true", function == "false":
		return function == "true", true
	case function == "not":
		return !flag, isFlag
	case function == "equals" && len(args) == 2:
		return sameJSON(first, args[1]), !hasExpression(args)
	case function == "and", function == "or":
		decisive := function == "or"
		decided := slices.Contains(args, any(decisive))
		return decided == decisive, !slices.ContainsFunc(args, func(arg any) bool { return arg != true && arg != false })
	case function == "empty":
		list, isList := first.([]any)
		members, isObject := first.(object)
		// An object that holds an expression may be a loop of unknown length.
		return len(text)+len(list)+len(members) == 0, isText || isList || isObject && !hasExpression(first)
	}
	return nil, false
}

func concat(args []any) (any, bool) {
	var text strings.Builder
	list, lists := []any{}, 0
	for _, arg := range args {
		switch arg := arg.(type) {
		case string, json.Number:
			fmt.Fprint(&text, arg)
		case []any:
			list, lists = append(list, arg...), lists+1
		default:
			return nil, false
		}
	}
	if lists == 0 {
		return text.String(), true
	}
	return list, lists == len(args)
}

// format fills in plain {0} placeholders, and gives up on .NET's other forms.
func format(layout string, args []any) (any, bool) {
	var text strings.Builder
	for text.Len() <= maxExpansion {
		plain, rest, opened := strings.Cut(layout, "{")
		text.WriteString(plain)
		if !opened {
			return text.String(), !strings.Contains(plain, "}")
		}
		var index string
		index, layout, _ = strings.Cut(rest, "}")
		switch arg := child(args, index).(type) {
		case string, json.Number:
			fmt.Fprint(&text, arg)
		default:
			return nil, false
		}
	}
	return nil, false
}
