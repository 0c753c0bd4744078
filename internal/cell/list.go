package cell

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// In SQL and in print a list is a JSON array, and a vector in it an array of its axes.

func listConstraint(_ *Codec, column string) string { return "json_type(" + column + ") = 'array'" }

func listToSQL(c *Codec, v Cell) any { return formatList(c, v) }

func formatList(c *Codec, list Cell) string {
	text := []byte{'['}
	for item := range c.Items(list) {
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = c.Item.appendJSON(text, item)
	}
	return string(append(text, ']'))
}

func (c *Codec) appendJSON(text []byte, lanes []Cell) []byte {
	if len(lanes) > 1 {
		text = append(text, '[')
		for i := range lanes {
			text = append(c.appendJSON(text, lanes[i:i+1]), ',')
		}
		text[len(text)-1] = ']'
		return text
	}
	switch v := lanes[0]; c.Class {
	case Real:
		return append(text, withPoint(formatFloat(c, v))...)
	case Text:
		return appendQuoted(text, v.Text)
	case Enum:
		return appendQuoted(text, formatEnum(c, v))
	default:
		return append(text, c.format(c, v)...)
	}
}

// appendQuoted escapes just what SQLite's json_quote does, so that a list equals the json_array of its items.
func appendQuoted(text []byte, s string) []byte {
	text = append(text, '"')
	for _, b := range []byte(s) {
		if short := strings.IndexByte("\"\\\b\f\n\r\t", b); short >= 0 {
			text = append(text, '\\', `"\bfnrt`[short])
		} else if b < ' ' {
			text = fmt.Appendf(text, `\u%04x`, b)
		} else {
			text = append(text, b)
		}
	}
	return append(text, '"')
}

func listFromSQL(c *Codec, v any) (Cell, error) {
	text, _ := v.(string)
	items, ok := decodeArray(text)
	if !ok {
		return Cell{}, fmt.Errorf("%s is not a JSON array, which is how SQL holds a %s", Describe(v), c.Name)
	}
	return c.packJSON(items)
}

func decodeArray(text string) (items []any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&items)
	whole := err == nil && strings.TrimSpace(text[decoder.InputOffset():]) == ""
	return items, whole && items != nil && utf8.ValidString(text)
}

func (c *Codec) packJSON(items []any) (Cell, error) {
	return c.packItems(len(items), func(i int) ([]Cell, error) {
		if c.Item.Lanes > 1 {
			return c.Item.vectorFromJSON(items[i])
		}
		v, err := c.Item.fromJSON(items[i])
		return []Cell{v}, err
	})
}

func (c *Codec) fromJSON(value any) (Cell, error) {
	switch v := value.(type) {
	case nil, string:
		return c.FromSQL(v)
	case bool:
		if c.Class == Bool {
			return parseBool(c, strconv.FormatBool(v))
		}
	case json.Number:
		if c.Class == Real {
			return parseFloat(c, string(v)) // A float32 is rounded once.
		}
		return c.FromSQL(string(v))
	}
	return Cell{}, c.misfitJSON(value)
}

func (c *Codec) misfitJSON(value any) error {
	text, _ := json.Marshal(value) // It came from JSON.
	return fmt.Errorf("%.60s is not of type %s", text, c.Name)
}

func (c *Codec) vectorFromJSON(value any) ([]Cell, error) {
	var axes []any
	switch v := value.(type) {
	case string: // An array that has lost its subtype on the way through a subquery.
		return c.Parse(v)
	case []any:
		axes = v
	case map[string]any:
		for _, name := range []string{"x", "y", "z"}[:min(len(v), 3)] {
			axes = append(axes, v[name])
		}
		if len(v) > 3 {
			axes = nil
		}
	}
	if len(axes) < 2 || len(axes) > c.Lanes {
		return nil, c.misfitJSON(value)
	}
	cells := make([]Cell, c.Lanes)
	for i, axis := range axes {
		var err error
		cells[i], err = c.fromJSON(axis)
		if err != nil {
			return nil, c.misfitJSON(value)
		}
	}
	return cells, nil
}

// parseList reads JSON, or items as a person types them, with commas between and with or without square brackets.
func parseList(c *Codec, text string) (Cell, error) {
	if items, ok := decodeArray(text); ok {
		return c.packJSON(items)
	}
	items, err := splitItems(text)
	bracketed := len(items) == 1 && strings.HasPrefix(items[0], "[") && strings.HasSuffix(items[0], "]")
	if bracketed {
		items, err = splitItems(unbracket(items[0]))
	}
	if err != nil {
		return Cell{}, fmt.Errorf("%.60q is not a %s: %w", text, c.Name, err)
	}
	tight := strings.Count(text, ",") != strings.Count(text, ", ")
	if c.Item.Numeric() && c.Item.Lanes == 1 && tight && !bracketed {
		return Cell{}, fmt.Errorf("%.60q is ambiguous; write decimal points, and a space after each comma", text)
	}
	return c.packItems(len(items), func(i int) ([]Cell, error) { return c.Item.parseItem(items[i]) })
}

func (c *Codec) parseItem(text string) ([]Cell, error) {
	switch {
	case text == "":
		return nil, errors.New(`it is missing; an empty string is ""`)
	case text[0] == '"':
		if err := json.Unmarshal([]byte(text), &text); err != nil {
			return nil, fmt.Errorf("%.60s is not a quoted string: %w", text, err)
		}
	case len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'':
		text = strings.ReplaceAll(text[1:len(text)-1], "''", "'")
	}
	return c.Parse(text)
}

// splitItems cuts text at the commas that are outside quotes and brackets. A last comma is allowed. A quote opens
// only at the start of an item, so an apostrophe is a letter.
func splitItems(text string) (items []string, err error) {
	var quote, previous byte
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case quote == '"' && b == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case (b == '"' || b == '\'') && strings.IndexByte("\x00,[", previous) >= 0:
			quote = b
		case b == '(' || b == '[':
			depth++
		case b == ')' || b == ']':
			depth--
		case b == ',' && depth == 0:
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
		if i < len(text) && text[i] > ' ' {
			previous = text[i]
		}
	}
	if quote != 0 || depth != 0 {
		return nil, errors.New("a quote or a bracket is not closed")
	}
	if last := strings.TrimSpace(text[start:]); last != "" {
		items = append(items, last)
	}
	return items, nil
}
