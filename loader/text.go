package loader

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/ecsql/ecsql/internal/sqltext"
)

// readText returns a file as UTF-8 with plain line ends, however it was saved.
func readText(fsys fs.FS, name string, r *report) (string, bool) {
	data, err := readLimited(fsys, name)
	var text string
	if err == nil {
		text, err = decode(data)
	}
	if err != nil {
		r.failFile(name, err)
		return "", false
	}
	for offset, c := range text {
		if c == utf8.RuneError && !strings.HasPrefix(text[offset:], "\ufffd") {
			r.fail(placeIn(name, text, offset), "the byte 0x%02X is not UTF-8; save the file as UTF-8", text[offset])
			return "", false
		} else if c == 0 {
			r.fail(placeIn(name, text, offset), "there is a NUL character here, so this is not a text file")
			return "", false
		}
	}
	return text, true
}

func decode(data []byte) (text string, err error) {
	if wide := wideEncoding(data); wide != nil {
		data, err = wide.NewDecoder().Bytes(data)
	}
	text = strings.TrimRight(strings.TrimLeft(string(data), "\ufeff"), "\x1a")
	for _, lineEnd := range []string{"\r\r\n", "\r\n", "\r", "\n\ufeff"} { // The last is left by joining files.
		text = strings.ReplaceAll(text, lineEnd, "\n")
	}
	return text, err
}

func placeIn(path, text string, offset int) place {
	line, column := sqltext.Place(text, offset)
	return place{path, line, column}
}

func readLimited(fsys fs.FS, name string) ([]byte, error) {
	tooLarge := fmt.Errorf("the file is over the limit of %d MiB; split it", maxFileBytes>>20)
	if info, err := fs.Stat(fsys, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("this is not a regular file")
	} else if info.Size() > maxFileBytes {
		return nil, tooLarge
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err == nil && len(data) > maxFileBytes {
		err = tooLarge
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// wideEncoding tells UTF-16 and UTF-32 by their marks, or UTF-16 by the zero half of its first character.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case len(data) < 2 || len(data)%2 != 0:
		return nil
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), starts("\xfe\xff"), data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// oddSpaces look like a space, and come from web pages, word processors and East Asian keyboards.
const oddSpaces = "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000"

func plainSpace(c rune) rune {
	if strings.ContainsRune(oddSpaces, c) {
		return ' '
	}
	return c
}

// readSQL is readText, with odd spaces made plain outside strings and quoted names. SQLite takes them for letters.
func readSQL(fsys fs.FS, name string, r *report) (string, bool) {
	text, ok := readText(fsys, name, r)
	var out strings.Builder
	done := 0
	for token := range sqltext.Tokens(text) {
		if token.Kind == sqltext.Word || token.Kind == sqltext.Parameter {
			out.WriteString(text[done:token.Offset])
			out.WriteString(strings.Map(plainSpace, token.Text))
			done = token.End()
		}
	}
	return out.String() + text[done:], ok
}
