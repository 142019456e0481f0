package dirstore

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"time"
)

var errUnfinished = errors.New("the file is still being written")

// How long a file must have been left alone before it counts as whole.
const (
	quietWhenUnsure = time.Second      // it looks whole, but the system cannot say who has it open
	quietWhenClosed = 5 * time.Second  // it looks cut short, though nobody has it open
	quietWhenCut    = 60 * time.Second // it looks cut short, and somebody may have it open
)

// isFinished judges a file that somebody else put in the store.
func isFinished(file *os.File, info fs.FileInfo) bool {
	open, known := hasWriter(file)
	// Abs, so that a time in the future does not hold a file back until then.
	quiet := time.Since(info.ModTime()).Abs()
	if open || quiet >= quietWhenCut {
		return !open
	}
	isJSON, cut := inspectEnds(file, info.Size())
	switch {
	case known:
		return !cut || quiet >= quietWhenClosed
	case cut:
		return false
	case isJSON:
		return quiet >= quietWhenUnsure
	}
	return quiet >= quietWhenClosed
}

// inspectEnds catches a writer that closes the file between its writes.
func inspectEnds(file *os.File, size int64) (isJSON, cut bool) {
	var first [1]byte
	if _, err := file.ReadAt(first[:], 0); err != nil {
		return false, true
	}
	if first[0] != '{' {
		return false, false
	}
	tail := make([]byte, min(size, 64))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return true, true
	}
	return true, !bytes.HasSuffix(bytes.TrimSpace(tail), []byte("}"))
}
