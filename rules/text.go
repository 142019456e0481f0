package rules

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// document returns the file's YAML, or nil when it is empty or unreadable.
func (p *parser) document(data []byte) *yaml.Node {
	text := p.decode(data)
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root *yaml.Node
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			p.syntaxMistake(text, err)
			return nil
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
		case root != nil:
			p.mistake(doc.Line, "a second YAML document starts here; remove the --- and join the two")
		default:
			root = doc.Content[0]
		}
	}
}

// decode turns what editors save into UTF-8 with plain line ends.
func (p *parser) decode(data []byte) string {
	from := unicode.UTF8BOM
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.Valid(data):
		from = charmap.Windows1252
		p.warn(lineWhere(string(data), func(line string) bool { return !utf8.ValidString(line) }),
			"this is not UTF-8, so it was read as Windows-1252")
	}
	decoded, err := from.NewDecoder().Bytes(data)
	if err != nil {
		p.mistake(1, "this is not text: %v", err)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
}

// syntaxMistake adds to the YAML library's message the cause, where it is a common one.
func (p *parser) syntaxMistake(text string, err error) {
	if line := lineWhere(text, indentedWith("\t")); line > 0 {
		p.mistake(line, "this line is indented with a tab; YAML needs spaces")
		return
	}
	if line := lineWhere(text, indentedWith("\u00a0")); line > 0 {
		p.mistake(line, "this line is indented with a no-break space, as text copied from a web page can be; YAML needs plain spaces")
		return
	}
	if line := lineWhere(text, func(line string) bool { return strings.Contains(line, ":\u00a0") }); line > 0 {
		p.mistake(line, "a no-break space follows the colon, as in text copied from a web page; YAML needs a plain space")
		return
	}
	line, message := 0, strings.TrimPrefix(err.Error(), "yaml: ")
	if found := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(message); found != nil {
		line, _ = strconv.Atoi(found[1])
		message = found[2]
	}
	if anchor := regexp.MustCompile(`^unknown anchor '(.*)' referenced`).FindStringSubmatch(message); anchor != nil {
		line = lineWhere(text, func(line string) bool { return strings.Contains(line, "*"+anchor[1]) })
	}
	// The library names the line where the enclosing block starts, so the fault may lie further on.
	unquoted := regexp.MustCompile(`^[^#"']*((:\s+\[?|-\s+|,\s*)\*(\W|_|$)|[\[{][^\]}"']*\w\[)`)
	number := 0
	if at := lineWhere(text, func(text string) bool { number++; return number >= line && unquoted.MatchString(text) }); at > 0 {
		line, message = at, message+"; put quotes around a pattern that starts with * or holds brackets"
	}
	p.mistake(max(line, 1), "not valid YAML: %s", message)
}

func indentedWith(char string) func(string) bool {
	return func(line string) bool {
		content := strings.TrimLeft(line, " \t\u00a0")
		return content != "" && content[0] != '#' && strings.Contains(line[:len(line)-len(content)], char)
	}
}

// lineWhere returns the number of the first line that passes the test, or 0.
func lineWhere(text string, test func(line string) bool) int {
	for i, line := range strings.Split(text, "\n") {
		if test(line) {
			return i + 1
		}
	}
	return 0
}
