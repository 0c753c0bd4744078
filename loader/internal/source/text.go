package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/ecsql/ecsql/internal/sqltext"
	"github.com/ecsql/ecsql/internal/textfile"
)

// MaxFileBytes is the size of the largest file that is read.
const MaxFileBytes = 128 << 20

// A File is a file of a game or of one of its mods.
type File struct {
	FS        fs.FS
	Mod, Path string
}

// Place returns the place of the whole file.
func (f File) Place() Place { return f.Line(0, 0) }

// Line returns a place in the file.
func (f File) Line(line, column int) Place {
	return Place{Mod: f.Mod, Path: f.Path, Line: line, Column: column}
}

// Offset returns the place of a byte of the file's text.
func (f File) Offset(text string, offset int) Place { return f.Line(sqltext.Place(text, offset)) }

// Bytes returns the file as it is.
func (f File) Bytes() ([]byte, error) {
	tooLarge := fmt.Errorf("the file is over the limit of %d MiB; split it", MaxFileBytes>>20)
	info, err := fs.Stat(f.FS, f.Path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("this is not a regular file")
	case info.Size() > MaxFileBytes:
		return nil, tooLarge
	}
	file, err := f.FS.Open(f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileBytes {
		return nil, tooLarge
	}
	return data, nil
}

// FirstLine returns the start of the file's first line, or "" if it cannot be read.
func (f File) FirstLine() string {
	if info, err := fs.Stat(f.FS, f.Path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := f.FS.Open(f.Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 2048))
	text, _ := decode(start)
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// Text returns the file as UTF-8 with plain line ends, however it was saved.
func (f File) Text(r *Report) (string, bool) {
	data, err := f.Bytes()
	var text string
	if err == nil {
		text, err = decode(data)
	}
	if err != nil {
		r.FailFile(f.Place(), err)
		return "", false
	}
	for offset, c := range text {
		if c == utf8.RuneError && !strings.HasPrefix(text[offset:], "\ufffd") {
			r.Fail(f.Offset(text, offset), "the byte 0x%02X is not UTF-8; save the file as UTF-8", text[offset])
			return "", false
		}
		if c == 0 {
			r.Fail(f.Offset(text, offset), "there is a NUL character here, so this is not a text file")
			return "", false
		}
	}
	return text, true
}

func decode(data []byte) (string, error) {
	text, err := textfile.Decode(fromReleasedEncoding(data))
	text = strings.TrimRight(strings.TrimLeft(text, "\ufeff"), "\x1a")
	for _, lineEnd := range []string{"\r\r\n", "\r\n", "\r", "\n\ufeff"} { // The last is left by joining files.
		text = strings.ReplaceAll(text, lineEnd, "\n")
	}
	return text, err
}

// OddSpaces look like a space, and come from web pages, word processors and East Asian keyboards.
const OddSpaces = "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000"

// PlainSpace turns one of [OddSpaces] into a space. It fits [strings.Map].
func PlainSpace(c rune) rune {
	if strings.ContainsRune(OddSpaces, c) {
		return ' '
	}
	return c
}

// SQL is [File.Text], with odd spaces made plain outside strings and quoted names. SQLite takes them for letters.
func (f File) SQL(r *Report) (string, bool) {
	text, ok := f.Text(r)
	var out strings.Builder
	done := 0
	for token := range sqltext.Tokens(text) {
		if token.Kind == sqltext.Word || token.Kind == sqltext.Parameter {
			out.WriteString(text[done:token.Offset])
			out.WriteString(strings.Map(PlainSpace, token.Text))
			done = token.End()
		}
	}
	return out.String() + text[done:], ok
}
