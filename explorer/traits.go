package explorer

import (
	"math"
	"strings"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/schema"
)

// Traits are all that the page knows of a field's type.
type traits struct {
	Editable  bool      `json:"editable"`
	Text      bool      `json:"text"`    // any string will do
	Choices   []string  `json:"choices"` // all that it can be, if those are few
	Axes      []string  `json:"axes"`    // of a vector
	List      bool      `json:"list"`
	Template  bool      `json:"template"` // it names one, or none
	Colouring colouring `json:"colouring"`
}

// A colouring is how the map shows a field. It is empty if the map cannot.
type colouring string

const (
	byLabel colouring = "label"
	byScale colouring = "scale"
)

// codecOf returns nil for a field of a Go type.
func codecOf(f schema.Field) *cell.Codec { return cell.For(f.TypeName(), f.Values) }

func traitsOf(f schema.Field) traits {
	codec := codecOf(f)
	if codec == nil {
		return traits{}
	}
	t := traits{Editable: true, Colouring: byLabel}
	switch {
	case codec.Class == cell.List:
		t.List = true
		t.Colouring = byScale
	case codec.Numeric():
		t.Colouring = byScale
	case codec.NamesTemplates():
		t.Template = true
	case codec.Class == cell.Text:
		t.Text = true
	case codec.Class == cell.Bool:
		t.Choices = []string{"false", "true"}
	case codec.Class == cell.Blob:
		t.Colouring = ""
	default:
		t.Choices = codec.Values
	}
	if codec.Lanes > 1 {
		t.Axes = strings.Split("xyz", "")[:codec.Lanes]
	}
	return t
}

// magnitude returns a number, or the length of a vector or a list, or NaN for a value that is missing.
func magnitude(codec *cell.Codec, v any) (size float64) {
	if v == nil {
		return math.NaN()
	}
	cells, err := codec.Pack(v)
	switch {
	case err != nil:
		return math.NaN()
	case codec.Class == cell.List:
		for range codec.Items(cells[0]) {
			size++
		}
		return size
	case codec.Class == cell.Integer:
		return float64(cells[0].Int())
	case len(cells) == 1:
		return cells[0].Float()
	}
	for _, axis := range cells {
		size = math.Hypot(size, axis.Float())
	}
	return min(size, math.MaxFloat64)
}

// axes cuts the text of a vector into its numbers.
func (v value) axes() []string { return strings.Split(strings.Trim(v.Text, "()"), ", ") }
