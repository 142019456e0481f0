package secrets

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

const (
	// maxEncodings is how many layers of base64 are taken off.
	maxEncodings = 2
	// minEncoded is the length of the shortest known value in base64.
	minEncoded = minKnown * 4 / 3
)

func isBase64Byte(c byte) bool {
	return isAlphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_' || c == '\n' || c == '\r'
}

var toStandardAlphabet = strings.NewReplacer("-", "+", "_", "/", "\n", "", "\r", "")

// findEncoded reports each run of base64 whose content holds a secret.
func (k *Known) findEncoded(text string, layers int, found reporter) bool {
	for at := 0; layers > 0 && at < len(text); at++ {
		at = skip(text, at, func(c byte) bool { return !isAlphanumeric(c) })
		end := skip(text, at, isBase64Byte)
		if run := text[at:end]; len(run) >= minEncoded && strings.ToLower(run) != run && k.encodes(run, layers) && !found(at, end) {
			return false
		}
		at = end
	}
	return true
}

// encodes tries each of the four alignments, since the run may begin with text that is not part of the encoding.
func (k *Known) encodes(run string, layers int) bool {
	run = toStandardAlphabet.Replace(run)
	for offset := range 4 {
		part := run[min(offset, len(run)):]
		if len(part)%4 == 1 {
			part = part[:len(part)-1]
		}
		decoded, _ := base64.RawStdEncoding.DecodeString(part) // every byte is in the alphabet
		content := string(decoded)
		if !k.find(content, stop) {
			return true
		}
		// Only text is judged by its look: noise resembles anything, given enough of it.
		if utf8.ValidString(content) && (!findTokens(content, stop) || !findAssignments(content, stop) ||
			!findURLCredentials(content, stop) || !k.findEncoded(content, layers-1, stop)) {
			return true
		}
	}
	return false
}
