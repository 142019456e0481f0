package recon

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

// maskedValue stands in for a secret.
const maskedValue = "(sensitive)"

// decodePair returns both instances as JSON trees with exact numbers.
func decodePair[T any](desired, actual T) (want, have any, err error) {
	if err := recode(desired, &want); err != nil {
		return nil, nil, fmt.Errorf("desired state: %w", err)
	}
	if err := recode(actual, &have); err != nil {
		return nil, nil, fmt.Errorf("actual state: %w", err)
	}
	return want, have, nil
}

func recode[From, To any](from From, to *To) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(to)
}

func memberNames(want, have map[string]any) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(have))
	slices.Sort(names)
	return slices.Compact(names)
}

func (p place) sameLeaf(want, have any) bool {
	switch want := want.(type) {
	case nil:
		return have == nil || !p.isEntry && isEmptyContainer(have)
	case json.Number:
		have, ok := have.(json.Number)
		return ok && sameExactNumber(want, have)
	case string:
		have, ok := have.(string)
		return ok && (want == have || p.shape.isTime && sameInstant(want, have))
	case bool:
		return have == want
	default:
		return false
	}
}

func sameExactNumber(a, b json.Number) bool {
	if a == b {
		return true
	}
	x, okX := new(big.Rat).SetString(string(a))
	y, okY := new(big.Rat).SetString(string(b))
	return okX && okY && x.Cmp(y) == 0
}

func sameInstant(a, b string) bool {
	x, errX := time.Parse(time.RFC3339, a)
	y, errY := time.Parse(time.RFC3339, b)
	return errX == nil && errY == nil && x.Equal(y)
}

func isEmptyContainer(value any) bool {
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	return isObject && len(object) == 0 || isList && len(list) == 0
}

// isBlank reports whether value is what Go encodes for a field that nobody set.
func isBlank(value any) bool {
	return value == nil || value == "" || value == json.Number("0") || isEmptyContainer(value)
}

// isWithheld reports whether value is what servers answer in place of a secret.
func isWithheld(value any) bool {
	switch value := value.(type) {
	case string:
		word := strings.ToLower(strings.Trim(value, "*•<>[]() "))
		return slices.Contains([]string{"", "redacted", "hidden", "masked", "sensitive"}, word)
	case []any:
		return !slices.ContainsFunc(value, func(element any) bool { return !isWithheld(element) })
	case map[string]any:
		return isWithheld(slices.Collect(maps.Values(value)))
	default:
		return value == nil
	}
}

var secretNameWords = []string{"password", "passwd", "passphrase", "secret", "token", "credential",
	"privatekey", "accesskey", "apikey", "connectionstring", "authorization", "webhook",
	"accountkey", "sharedkey", "signingkey", "encryptionkey", "masterkey", "licensekey", "kubeconfig"}

func suggestsSecret(name string) bool {
	letters := strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
	return slices.ContainsFunc(secretNameWords, func(word string) bool { return strings.Contains(letters, word) })
}

// labelsSecret reports whether object is a pair such as {name: DB_PASSWORD, value: ...}.
func labelsSecret(object map[string]any) bool {
	name, _ := object["name"].(string)
	key, _ := object["key"].(string)
	return suggestsSecret(name) || suggestsSecret(key)
}

// display prints value as one line, without what is ignored or secret.
func (p place) display(value any) (text string, masked bool) {
	if p.has(traitSensitive) {
		return maskedValue, true
	}
	var parts []string
	add := func(label string, at place, value any) {
		if !at.has(traitIgnored | traitReadOnly) {
			text, hidden := at.display(value)
			parts, masked = append(parts, label+text), masked || hidden
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for _, name := range memberNames(value, nil) {
			add(quoteValue(name)+":", p.member(name, value, nil), value[name])
		}
		return "{" + strings.Join(parts, ",") + "}", masked
	case []any:
		for i, element := range value {
			add("", p.element(i), element)
		}
		return "[" + strings.Join(parts, ",") + "]", masked
	case string:
		if carriesSecret(value) {
			return maskedValue, true
		}
		shown := maskURLPassword(value)
		return quoteValue(shown), shown != value
	case nil:
		return "null", false
	default:
		return fmt.Sprint(value), false
	}
}

// carriesSecret finds private keys, and secrets that text names: in connection strings,
// query strings, environment lists, command lines and embedded JSON.
func carriesSecret(text string) bool {
	if strings.Contains(text, "PRIVATE KEY-----") {
		return true
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&?,{", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		name, _, labels := strings.Cut(strings.ReplaceAll(word, `":`, "="), "=")
		labels = labels || strings.HasPrefix(word, "--") || strings.HasSuffix(word, ":")
		return labels && suggestsSecret(name) || name != word && slices.Contains([]string{"pwd", "sig", "x-amz-signature"}, strings.ToLower(name))
	})
}

// maskURLPassword hides the user information of a URL such as postgres://app:hunter2@db.
func maskURLPassword(text string) string {
	scheme, rest, _ := strings.Cut(text, "://")
	at := strings.LastIndexByte(rest, '@')
	if at < 0 || strings.Contains(rest[:at], "/") && !strings.Contains(rest[:at], ":") {
		return text
	}
	return scheme + "://" + maskedValue + rest[at:]
}

// quoteValue writes a JSON string that escapes all that a terminal would obey, and no more.
func quoteValue(text string) string {
	quoted := []byte{'"'}
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted = append(quoted, '\\', byte(r))
		case r == '\n':
			quoted = append(quoted, `\n`...)
		case unicode.IsPrint(r):
			quoted = append(quoted, string(r)...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				quoted = fmt.Appendf(quoted, `\u%04x`, unit)
			}
		}
	}
	return string(append(quoted, '"'))
}
