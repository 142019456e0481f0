package input

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/driftline-dev/driftline/internal/jsonscan"
	"github.com/driftline-dev/driftline/tfplan"
)

// maxPrefix is how far into a line a document may start.
const maxPrefix = 1024

// A framer finds the one document among the lines of a file.
//
// Its danger is to take an inner object of a truncated plan for a document. So it never goes back
// into JSON that it has begun to read; it refuses a document that has JSON's own punctuation
// before or after it; and it refuses a file whose skipped text has the keys of a plan.
type framer struct {
	src  *source
	opts tfplan.Options

	// terraform is the document that Terraform wrote. JSON of other kinds counts only without one.
	terraform *tfplan.Document
	other     *tfplan.Document
	others    int

	afterDocument bool // nothing but white space has followed the last JSON
	prefixed      bool
	before, after int // skipped lines
	clues         clues
}

func (f *framer) document() (*tfplan.Document, error) {
	for f.skipSpace() {
		if err := f.line(); err != nil {
			return nil, err
		}
	}
	switch {
	case f.src.failure() != nil:
		return nil, f.src.failure()
	case f.terraform != nil:
		return f.terraform, nil
	case f.other == nil || f.clues&(humanPlan|errorText|uiStream) != 0:
		return nil, &Rejection{Reason: f.clues.reason()}
	case f.others > 1:
		return nil, &Rejection{Reason: reasonSeveral}
	}
	return f.other, nil
}

// skipSpace reports whether anything is left. The end-of-file byte of DOS and padding with zeros count as space.
func (f *framer) skipSpace() bool {
	for {
		head := f.src.peek(1)
		rest := bytes.TrimLeft(head, " \t\r\n\x00\x1a")
		if f.src.discard(len(head) - len(rest)); len(rest) > 0 || len(head) == 0 {
			return len(rest) > 0
		}
	}
}

// line reads a line of text, or the JSON that starts on it.
func (f *framer) line() error {
	head := f.src.peek(maxPrefix)
	head = head[:min(len(head), maxPrefix)]
	if f.afterDocument && isContinuation(head) {
		return &Rejection{Reason: reasonStartMissing}
	}
	f.afterDocument = false
	start := documentStart(head, f.clues == 0 && f.others == 0 && f.terraform == nil)
	if start < 0 {
		return f.skipLine(head)
	}
	prefix := bytes.TrimSpace(head[:start])
	if isEcho(prefix) || isFragment(prefix) {
		return f.skipLine(head)
	}
	f.src.discard(start)
	return f.readJSON(len(prefix) > 0)
}

func (f *framer) readJSON(prefixed bool) error {
	opts := f.opts
	if f.terraform != nil {
		opts = tfplan.Options{MaxDepth: opts.MaxDepth}
	}
	doc, unread, err := tfplan.ReadFirst(f.src, opts)
	f.src.unread(unread)
	switch {
	case isTerraform(doc) && f.terraform != nil:
		return &Rejection{Reason: reasonSeveral}
	case err != nil:
		return f.brokenJSON(doc, prefixed, err)
	case isTerraform(doc):
		f.before, f.after = f.before+f.after+f.others, 0
		f.terraform, f.other, f.others, f.prefixed = doc, nil, 0, prefixed
	case isLogRecord(doc):
		f.skipped(logRecordClue(doc))
	case f.terraform != nil:
		f.skipped(plainText)
	default:
		f.other, f.prefixed = doc, prefixed
		f.others++
	}
	f.afterDocument = true
	return nil
}

// brokenJSON forgives a line of text that only looked like JSON, and nothing else.
func (f *framer) brokenJSON(doc *tfplan.Document, prefixed bool, err error) error {
	syntax, ok := errors.AsType[*jsonscan.SyntaxError](err)
	switch {
	case errors.Is(err, jsonscan.ErrTooDeep):
		return rejectf(reasonTooDeep, f.opts.MaxDepth)
	case errors.Is(err, jsonscan.ErrTooLarge):
		return rejectf(reasonValueTooLong, size(tfplan.MaxHeldBytes))
	case !ok:
		return err
	case !isTerraform(doc) && (prefixed || isLogRecord(doc) || f.clues&(humanPlan|errorText) != 0):
		return f.skipLine(nil)
	case syntax.Truncated:
		return rejectf(reasonEndMissing, syntax.Offset)
	}
	return rejectf(reasonMalformed, syntax.Offset)
}

// skipLine passes over the rest of a line, of any length, that starts with head.
func (f *framer) skipLine(head []byte) error {
	head, _, _ = bytes.Cut(head, []byte("\n"))
	clue := textClue(head)
	for ended := false; !ended; {
		chunk := f.src.peek(sourceChunk)
		line, _, found := bytes.Cut(chunk, []byte("\n"))
		if clue != echo && hasPlanKey(line) {
			if f.terraform != nil {
				return &Rejection{Reason: reasonSeveral}
			}
			return &Rejection{Reason: reasonStartMissing}
		}
		if ended = found || len(chunk) < sourceChunk; ended {
			f.src.discard(len(line))
		} else {
			f.src.discard(len(line) - longestPlanKey)
		}
	}
	f.skipped(clue)
	return nil
}

func (f *framer) skipped(clue clues) {
	f.clues |= clue
	if f.terraform == nil && f.other == nil {
		f.before++
	} else {
		f.after++
	}
}

func (f *framer) warnings() (warnings []string) {
	what := "log output"
	if f.clues&(echo|command) != 0 {
		what = "setup-terraform wrapper output"
	}
	if f.before > 0 {
		warnings = append(warnings, fmt.Sprintf("skipped %s of %s before the JSON", lines(f.before), what))
	}
	if f.prefixed {
		warnings = append(warnings, "skipped a log prefix on the line where the JSON starts")
	}
	if f.after > 0 {
		warnings = append(warnings, fmt.Sprintf("skipped %s of %s after the JSON", lines(f.after), what))
	}
	return warnings
}

func lines(n int) string {
	if n == 1 {
		return "1 line"
	}
	return fmt.Sprintf("%d lines", n)
}
