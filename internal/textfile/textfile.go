// Package textfile turns the bytes of a file that a person saved into UTF-8.
package textfile

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader decodes r as its byte order mark says, and drops the mark. Without one the bytes pass as they are, so that
// the caller can name the place of one that is not UTF-8.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode returns all that [NewReader] would read from data.
func Decode(data []byte) (string, error) {
	text, err := io.ReadAll(NewReader(bytes.NewReader(data)))
	return string(text), err
}
