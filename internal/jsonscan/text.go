package jsonscan

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the meaning of each one-letter escape.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// isPlain reports whether a string's content stands for itself.
func isPlain(content []byte) bool {
	return bytes.IndexByte(content, '\\') < 0 && utf8.Valid(content)
}

// appendUnescaped decodes the content of a valid string.
func appendUnescaped(dst, content []byte) []byte {
	valid := utf8.Valid(content)
	for len(content) > 0 {
		if plain := bytes.IndexByte(content, '\\'); valid && plain != 0 {
			if plain < 0 {
				return append(dst, content...)
			}
			dst, content = append(dst, content[:plain]...), content[plain:]
		}
		r, size := DecodeRune(content)
		dst, content = utf8.AppendRune(dst, r), content[size:]
	}
	return dst
}

// DecodeRune returns the first code point of a valid string's content, and the bytes that spell it.
// A lone surrogate is returned as it is.
func DecodeRune(content []byte) (r rune, size int) {
	const escapeSize = len(`\u0000`)
	switch {
	case len(content) < 2 || content[0] != '\\':
		return utf8.DecodeRune(content)
	case content[1] != 'u' || len(content) < escapeSize:
		return rune(unescaped[content[1]]), 2
	}
	r = hex4(content[2:])
	if rest := content[escapeSize:]; utf16.IsSurrogate(r) && len(rest) >= escapeSize && rest[0] == '\\' && rest[1] == 'u' {
		if pair := utf16.DecodeRune(r, hex4(rest[2:])); pair != utf8.RuneError {
			return pair, 2 * escapeSize
		}
	}
	return r, escapeSize
}

// hex4 reads four hexadecimal digits, or returns -1.
func hex4(digits []byte) (r rune) {
	for _, c := range digits[:4] {
		switch lower := c | 0x20; {
		case '0' <= c && c <= '9':
			r = r<<4 | rune(c-'0')
		case 'a' <= lower && lower <= 'f':
			r = r<<4 | rune(lower-'a'+10)
		default:
			return -1
		}
	}
	return r
}
