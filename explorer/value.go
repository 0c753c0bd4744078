package explorer

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/shape"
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
	kindName   kind = "name" // an enum, a bool or a template
	kindString kind = "string"
	kindQuoted kind = "quoted" // a string with Go's escapes
	kindBytes  kind = "bytes"
	kindList   kind = "list"
	kindOther  kind = "other"
)

// cutValue keeps as many whole characters as fit.
func cutValue(s string, k kind) value {
	end := min(len(s), maxValueBytes)
	for back := 0; end < len(s) && back < utf8.UTFMax && !utf8.RuneStart(s[end]); back++ {
		end--
	}
	return value{s[:end], k, len(s) - end}
}

// stringValue quotes a string that would not show exactly as it is, or that could be taken for a quoted one.
func stringValue(s string) value {
	v := cutValue(s, kindString)
	hidden := func(r rune) bool { return !strconv.IsPrint(r) }
	if s == "" || s[0] == '"' || strings.Trim(s, " ") != s || !utf8.ValidString(v.Text) || strings.ContainsFunc(v.Text, hidden) {
		return value{strconv.Quote(v.Text), kindQuoted, v.Cut}
	}
	return v
}

func bytesValue[T ~string | []byte](b T) value {
	end := min(len(b), maxValueBytes)
	return value{"x'" + hex.EncodeToString([]byte(b[:end])) + "'", kindBytes, len(b) - end}
}

func fieldValue(f schema.Field, v any) value {
	codec := codecOf(f)
	switch {
	case codec == nil:
		// What a field of a Go type holds may be in use by the game, so only its type is safe to read.
		return value{Text: shape.ValueType(f).String(), Kind: kindNull}
	case codec.Class == cell.List:
		return cutValue(f.Format(v), kindList)
	case codec.Class == cell.Ref || codec.NamesTemplates():
		return referenceValue(f, codec, v)
	case codec.Class == cell.Text:
		return stringValue(f.Format(v))
	case codec.Class == cell.Blob:
		b, _ := v.(schema.Bytes)
		return bytesValue(b)
	case codec.Numeric():
		return value{Text: f.Format(v), Kind: kindNumber}
	}
	return value{Text: f.Format(v), Kind: kindName}
}

// referenceValue prints what names an entity or a template, or none.
func referenceValue(f schema.Field, codec *cell.Codec, v any) value {
	switch {
	case reflect.ValueOf(v).IsZero():
		return value{Text: "none", Kind: kindNull}
	case codec.Class == cell.Ref:
		return value{Text: f.Format(v), Kind: kindHandle}
	}
	return value{Text: f.Format(v), Kind: kindName}
}

// parseField reads what the page shows of a field, and whatever else the field's own Parse takes.
func parseField(f schema.Field, text string) (any, error) {
	switch codec := codecOf(f); {
	case codec == nil:
	case codec.Class == cell.Text && strings.HasPrefix(text, `"`):
		s, err := strconv.Unquote(text)
		if err != nil {
			return nil, fmt.Errorf(`%.60s starts with a quote, so it must be a quoted string, such as "say \"hi\"\n"`, text)
		}
		return f.Convert(s)
	case codec.Class == cell.Ref:
		return f.Parse(strings.TrimPrefix(strings.TrimSpace(text), "#"))
	case codec.Class == cell.Blob:
		digits, opened := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "x'")
		digits, closed := strings.CutSuffix(digits, "'")
		b, err := hex.DecodeString(digits)
		if err != nil || !opened || !closed {
			return nil, fmt.Errorf("%.60q is not bytes; write pairs of hexadecimal digits, such as x'00ff'", text)
		}
		return f.Convert(b)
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
		return value{Text: strings.Replace(cell.RealText(v), ".0e", "e", 1), Kind: kindNumber}
	case string:
		return stringValue(v)
	case []byte:
		return bytesValue(v)
	}
	return value{Text: fmt.Sprint(v), Kind: kindOther}
}
