package explorer

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ecsql/ecsql/schema"
)

// maxValueBytes is how much of one string or blob is shown.
const maxValueBytes = 16 << 10

// A value is printed here and travels as text, since JavaScript's numbers and strings cannot hold all of a world's.
type value struct {
	Text string `json:"text"`
	Kind kind   `json:"kind"`
	Cut  int    `json:"cut,omitempty"` // bytes left out
}

// A kind says how the page sets a value.
type kind string

const (
	kindNull   kind = "null"
	kindNumber kind = "number"
	kindHandle kind = "handle"
	kindName   kind = "name" // an enum or a bool
	kindString kind = "string"
	kindQuoted kind = "quoted" // a string with Go's escapes
	kindBytes  kind = "bytes"
	kindOther  kind = "other"
)

// stringValue quotes a string that would not show exactly as it is, or that could be taken for a quoted one.
func stringValue(s string) value {
	end := min(len(s), maxValueBytes)
	for back := 0; end < len(s) && back < utf8.UTFMax && !utf8.RuneStart(s[end]); back++ {
		end--
	}
	shown, cut := s[:end], len(s)-end
	hidden := func(r rune) bool { return !strconv.IsPrint(r) }
	if shown == "" || shown[0] == '"' || strings.Trim(s, " ") != s || !utf8.ValidString(shown) || strings.ContainsFunc(shown, hidden) {
		return value{strconv.Quote(shown), kindQuoted, cut}
	}
	return value{shown, kindString, cut}
}

func bytesValue[T ~string | []byte](b T) value {
	end := min(len(b), maxValueBytes)
	return value{"x'" + hex.EncodeToString([]byte(b[:end])) + "'", kindBytes, len(b) - end}
}

func fieldValue(f schema.Field, v any) value {
	switch f.Type {
	case schema.TypeString:
		return stringValue(f.Format(v))
	case schema.TypeBytes:
		b, _ := v.(schema.Bytes)
		return bytesValue(b)
	case schema.TypeBool, schema.TypeEnum:
		return value{Text: f.Format(v), Kind: kindName}
	case schema.TypeRef:
		if v == schema.Handle(0) {
			return value{Text: "none", Kind: kindNull}
		}
		return value{Text: f.Format(v), Kind: kindHandle}
	case schema.TypeGo:
		// Its contents may be in use by the game, so only its type is safe to read.
		return value{Text: f.GoType.String(), Kind: kindNull}
	}
	return value{Text: f.Format(v), Kind: kindNumber}
}

// parseField reads what fieldValue prints, and whatever else the field's own Parse takes.
func parseField(f schema.Field, text string) (any, error) {
	switch {
	case f.Type == schema.TypeString && strings.HasPrefix(text, `"`):
		s, err := strconv.Unquote(text)
		if err != nil {
			return nil, fmt.Errorf(`%.60s starts with a quote, so it must be a quoted string, such as "say \"hi\"\n"`, text)
		}
		return f.Convert(s)
	case f.Type == schema.TypeRef:
		return f.Parse(strings.TrimPrefix(strings.TrimSpace(text), "#"))
	case f.Type == schema.TypeBytes:
		digits, opened := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "x'")
		digits, closed := strings.CutSuffix(digits, "'")
		b, err := hex.DecodeString(digits)
		if err != nil || !opened || !closed {
			return nil, fmt.Errorf("%.60q is not bytes; write pairs of hexadecimal digits, such as x'00ff'", text)
		}
		return schema.Bytes(b), nil
	}
	return f.Parse(text)
}

// sqlValue prints one column of a result. In a column of handles, an integer in their range is one.
func sqlValue(v any, handles bool) value {
	switch v := v.(type) {
	case nil:
		return value{Text: "NULL", Kind: kindNull}
	case int64:
		if handles && v >= 1 && v <= int64(schema.MaxHandle) {
			return value{Text: strconv.FormatInt(v, 10), Kind: kindHandle}
		}
		return value{Text: strconv.FormatInt(v, 10), Kind: kindNumber}
	case float64:
		return value{Text: realText(v), Kind: kindNumber}
	case string:
		return stringValue(v)
	case []byte:
		return bytesValue(v)
	}
	return value{Text: fmt.Sprint(v), Kind: kindOther}
}

// realText keeps a point in a whole number, as SQLite does, to tell it from an integer.
func realText(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e15) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	} else if f == math.Trunc(f) {
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
