package source

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// fromReleasedEncoding turns UTF-32, and UTF-16 without a byte order mark, into UTF-8. Package textfile knows neither,
// but released games may have such files, and those must go on loading.
func fromReleasedEncoding(data []byte) []byte {
	var wide encoding.Encoding
	switch {
	case len(data) < 2 || len(data)%2 != 0:
		return data
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		wide = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case data[1] == 0:
		wide = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case data[0] == 0:
		wide = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return data
	}
	data, _ = wide.NewDecoder().Bytes(data) // These decoders replace what they cannot read, and never fail.
	return data
}
