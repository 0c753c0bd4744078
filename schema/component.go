package schema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/ident"
)

// Storage says how a component is saved.
type Storage string

// The storages.
const (
	Persistent Storage = "persistent" // changed rows are written to its table with each save; the default
	Hot        Storage = "hot"        // values go to a packed journal with each save, and to its table at Close
	Transient  Storage = "transient"  // never saved; a reopened entity has those of its template
)

// A Component declares one kind of data that an entity can have. Without fields it is a tag.
type Component struct {
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty"`
	Class       string     `json:"class,omitempty"` // its last dotted part may name the generated Go type
	Storage     Storage    `json:"storage"`
	Multiple    bool       `json:"multiple,omitempty"`  // an entity has a list of instances
	Singleton   bool       `json:"singleton,omitempty"` // at most one entity has it
	Required    []string   `json:"required,omitempty"`  // components that its entities must have too
	Fields      []Field    `json:"fields,omitempty"`
	Unique      [][]string `json:"unique,omitempty"`  // fields that are unique together
	Indexes     [][]string `json:"indexes,omitempty"` // fields that are indexed together, in the order of the key
	Mod         string     `json:"mod,omitempty"`     // the mod that it belongs to, if it is not the game's
	InGo        bool       `json:"in_go,omitempty"`   // the program declares it, in a game whose files declare the others

	fault error // why Of could not read the struct
}

// Values holds values by the name of their field.
type Values map[string]any

// Field finds a field by name, ignoring case and underscores. The error wraps [ErrUnknown].
func (c Component) Field(name string) (Field, error) {
	i, hint := find(c.Fields, name, func(f *Field) string { return f.Name })
	if i < 0 {
		return Field{}, unknown(fmt.Sprintf("%s has no field %q%s", c.Name, name, hint))
	}
	return c.Fields[i], nil
}

// Columns returns the SQL columns of a field of the component: one for most, one for each axis of a vector, and none
// for a field of TypeGo.
func (c Component) Columns(f Field) []string {
	codec, err := f.codec()
	if err != nil {
		return nil
	}
	if codec.Lanes == 1 {
		return []string{f.Name}
	}
	names := []string{"x", "y", "z"}[:codec.Lanes]
	if ident.Fold(f.Name) != ident.Fold(c.Name) {
		for i, axis := range names {
			names[i] = f.Name + "_" + axis
		}
	}
	return names
}

// Complete returns a value for every field but those of TypeGo: the one given, converted, or else the initial one.
func (c Component) Complete(given Values) (Values, error) {
	values, faults := c.convert(given)
	if len(faults) > 0 {
		return nil, faults[0]
	}
	for _, f := range c.Fields {
		if _, ok := values[f.Name]; !ok && f.Type != TypeGo {
			values[f.Name] = f.Initial()
		}
	}
	return values, nil
}

// convert returns those of the values that fit, under the declared names and in the declared types.
func (c Component) convert(given Values) (Values, []*Error) {
	values := make(Values, len(given))
	var faults []*Error
	for _, name := range sortedKeys(given) {
		f, err := c.Field(name)
		if err != nil {
			faults = append(faults, &Error{Component: c.Name, Field: name, Err: err})
		} else if _, twice := values[f.Name]; twice {
			faults = append(faults, c.errorf(name, "", "%s.%s is given twice", c.Name, f.Name))
		} else if value, err := f.Convert(given[name]); err != nil {
			faults = append(faults, c.errorf(name, "", "%s.%s: %w", c.Name, f.Name, err))
		} else {
			values[f.Name] = value
		}
	}
	return values, faults
}

// CheckBounds returns an [*Error] for each of the values that is out of bounds, joined. A bound that names a field
// counts only if values has that field too.
func (c Component) CheckBounds(values Values) error { return join(c.outOfBounds(values)) }

func (c Component) outOfBounds(values Values) (faults []*Error) {
	for _, f := range c.Fields {
		for _, side := range f.bounds() {
			var limit any
			limitField := f.scalar()
			if checkName(side.text) != nil {
				limit, _ = limitField.Parse(side.text)
			} else if sibling, err := c.Field(side.text); err == nil {
				limitField, limit = sibling, values[sibling.Name]
			}
			if beyond(f, values[f.Name], limitField, limit, side.sign) {
				faults = append(faults, c.errorf(f.Name, "", "%s.%s is %s, %s its %s of %s",
					c.Name, f.Name, f.Format(values[f.Name]), side.word, side.key, limitField.Format(limit)))
			}
		}
	}
	return faults
}

// A bound is a field's min or max.
type bound struct {
	text, key, word, operator string
	sign                      int // of the comparison of a value that breaks it
}

func (f Field) bounds() []bound {
	both := []bound{{f.Min, "min", "below", ">=", -1}, {f.Max, "max", "above", "<=", 1}}
	return slices.DeleteFunc(both, func(b bound) bool { return b.text == "" })
}

// scalar returns the field as the type of one of its columns.
func (f Field) scalar() Field {
	if f.isVector() {
		f.Type = TypeFloat
	}
	return f
}

func beyond(f Field, value any, limitField Field, limit any, sign int) bool {
	a, aErr := f.codec()
	b, bErr := limitField.codec()
	if aErr != nil || bErr != nil || !a.Numeric() || !b.Numeric() {
		return false
	}
	lanes, _ := a.Pack(value)
	limits, _ := b.Pack(limit)
	return len(limits) == 1 && slices.ContainsFunc(lanes, func(v cell.Cell) bool {
		return cell.Compare(a.Class, v, b.Class, limits[0]) == sign
	})
}

func (c Component) clone() Component {
	c.Required = slices.Clone(c.Required)
	c.Fields = slices.Clone(c.Fields)
	for i := range c.Fields {
		c.Fields[i].Values = slices.Clone(c.Fields[i].Values)
		c.Fields[i].ModValues = maps.Clone(c.Fields[i].ModValues)
	}
	c.Unique = cloneGroups(c.Unique)
	c.Indexes = cloneGroups(c.Indexes)
	return c
}

func cloneGroups(groups [][]string) [][]string {
	groups = slices.Clone(groups)
	for i := range groups {
		groups[i] = slices.Clone(groups[i])
	}
	return groups
}
