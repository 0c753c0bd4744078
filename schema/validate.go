package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ecsql/ecsql/internal/cell"
	"github.com/ecsql/ecsql/internal/ident"
	"github.com/ecsql/ecsql/internal/suggest"
)

const maxColumns = 1000 // of a component; SQLite allows 2,000, and an UPDATE needs some for itself

// normalize checks one component by itself, and rewrites it in the one form that equal declarations share.
func (c *Component) normalize() (faults []*Error) {
	if c.fault != nil {
		return []*Error{c.errorf("", "", "%w", c.fault)}
	}
	if err := checkComponentName(c.Name); err != nil {
		faults = append(faults, c.errorf("", "name", "%q cannot name a component: %w", c.Name, err))
	}
	if ident.Fold(c.Name) == "position" {
		faults = append(faults, c.normalizePosition()...)
	}
	if err := checkModName(c.Mod); c.Mod != "" && err != nil {
		faults = append(faults, c.errorf("", "mod", "%s: %w", c.Name, err))
	}
	faults = append(faults, c.checkStorage()...)
	faults = append(faults, c.checkFieldNames()...)
	for i := range c.Fields {
		faults = append(faults, c.normalizeField(&c.Fields[i])...)
	}
	faults = append(faults, c.normalizeGroups()...)
	if len(faults) > 0 {
		return faults
	}
	defaults := Values{}
	for _, f := range c.Fields {
		defaults[f.Name] = f.Default
	}
	for _, fault := range c.outOfBounds(defaults) {
		faults = append(faults, c.errorf(fault.Field, "default", "the default of %w", fault.Err))
	}
	return faults
}

func (c *Component) normalizePosition() []*Error {
	c.Name = "position"
	c.Storage = cmp.Or(c.Storage, Hot)
	builtIn := Field{Name: "position", Type: TypeVec3, Default: Vec3{}}
	same := len(c.Fields) == 0
	if len(c.Fields) == 1 {
		f := c.Fields[0]
		initial, _ := f.Convert(f.Initial())
		same = ident.Fold(f.Name) == builtIn.Name && f.Type == TypeVec3 && initial == builtIn.Default &&
			!f.hasRules()
		builtIn.Description = f.Description
	} else if len(c.Fields) == 3 { // schema.Of[store.Position]
		same = slices.EqualFunc(c.Fields, []string{"x", "y", "z"}, func(f Field, axis string) bool {
			return f.Name == axis && f.Type == TypeFloat && f.Default == nil && !f.hasRules()
		})
	}
	c.Fields = []Field{builtIn}
	if !same || c.Multiple || c.Singleton || c.Mod != "" || len(c.Unique)+len(c.Indexes) > 0 {
		return []*Error{c.errorf("", "fields", "position is built in, with the one field position of type vec3; "+
			"only its description, class, storage and required components can be declared")}
	}
	return nil
}

func (c *Component) checkStorage() []*Error {
	c.Storage = cmp.Or(c.Storage, Persistent)
	storages := []string{string(Persistent), string(Hot), string(Transient)}
	switch {
	case !slices.Contains(storages, string(c.Storage)):
		return []*Error{c.errorf("", "storage", "%s: storage is persistent, hot or transient, not %q%s",
			c.Name, c.Storage, suggest.Hint(string(c.Storage), storages))}
	case c.Multiple && c.Storage == Hot:
		return []*Error{c.errorf("", "multiple", "%s is hot, so it cannot be multiple", c.Name)}
	case c.Multiple && c.Singleton:
		return []*Error{c.errorf("", "singleton", "%s cannot be both multiple and a singleton", c.Name)}
	case len(c.Unique) > 0 && c.Storage == Hot:
		return []*Error{c.errorf("", "unique", "%s is hot, so it cannot have unique fields", c.Name)}
	case len(c.Indexes) > 0 && c.Storage == Hot:
		return []*Error{c.errorf("", "indexes", "%s is hot, so it cannot have indexes", c.Name)}
	}
	return nil
}

func (c *Component) checkFieldNames() (faults []*Error) {
	fields, columns := map[string]string{}, map[string]string{}
	for _, f := range c.Fields {
		folded := ident.Fold(f.Name)
		if err := checkName(f.Name); err != nil {
			faults = append(faults, c.errorf(f.Name, "name", "%s: %q cannot name a field: %w", c.Name, f.Name, err))
		} else if folded == "handle" || folded == "instance" && c.Multiple {
			faults = append(faults, c.errorf(f.Name, "name", "%s: %q cannot name a field: it is reserved", c.Name, f.Name))
		} else if other, twice := fields[folded]; twice {
			faults = append(faults, c.errorf(f.Name, "name", "%s: field %s", c.Name, clash(f.Name, other)))
			continue
		}
		fields[folded] = f.Name
		for _, column := range c.Columns(f) {
			if other, twice := columns[ident.Fold(column)]; twice {
				faults = append(faults, c.errorf(f.Name, "name", "%s: fields %s and %s both need the column %s", c.Name, other, f.Name, column))
			}
			columns[ident.Fold(column)] = f.Name
		}
	}
	if len(columns) > maxColumns {
		faults = append(faults, c.errorf("", "fields", "%s has %d columns; the limit is %d", c.Name, len(columns), maxColumns))
	}
	return faults
}

func (c *Component) normalizeField(f *Field) (faults []*Error) {
	fail := func(key string, err error) {
		if err != nil {
			faults = append(faults, c.errorf(f.Name, key, "%s.%s: %w", c.Name, f.Name, err))
		}
	}
	if f.Type == TypeGo && f.GoType == nil {
		f.GoType = reflect.TypeFor[any]()
	}
	fail("of", checkOf(*f))
	if len(faults) == 0 {
		fail("type", c.checkType(*f))
	}
	if len(faults) > 0 {
		return faults
	}
	fail("values", checkValues(f.Item()))
	fail("values", normalizeModValues(f))
	fail("on_delete", normalizeOnDelete(f))
	fail("min", c.normalizeBound(*f, &f.Min))
	fail("max", c.normalizeBound(*f, &f.Max))
	if len(faults) == 0 {
		fail("default", normalizeDefault(f))
		fail("max", checkRange(*f))
	}
	if f.Type == TypeList && (f.Index || f.Unique) {
		fail("index", errors.New("a list cannot have index or unique; a multiple component can"))
	}
	if f.Clamp && f.Min+f.Max == "" {
		fail("clamp", errors.New("clamp needs a min or a max"))
	}
	if c.Storage == Hot && (f.Index || f.Unique) {
		fail("index", fmt.Errorf("%s is hot, so it cannot have index or unique", c.Name))
	}
	return faults
}

func checkOf(f Field) error {
	if f.Type != TypeList {
		if f.Of != "" {
			return fmt.Errorf("only a list has of, not a %s", f.Type)
		}
		return nil
	}
	if _, err := f.codec(); err == nil {
		return nil
	}
	listable := slices.DeleteFunc(cell.Names(), func(name string) bool { return cell.For("list of "+name, nil) == nil })
	choices := "; a list holds " + strings.Join(listable, ", ")
	switch f.Of {
	case "":
		return errors.New("a list needs of, the type of its items" + choices)
	case TypeRef:
		return errors.New("a list cannot hold refs; make a multiple component with a ref")
	}
	return fmt.Errorf("there is no list of %q%s", f.Of, cmp.Or(suggest.Hint(string(f.Of), listable), choices))
}

func (c *Component) checkType(f Field) error {
	if f.Type == TypeGo {
		if c.Storage != Transient {
			return fmt.Errorf("a %s cannot be saved; make the component transient, or use bool, int, int32, int64, float32, float64, "+
				"string, a uint16 with a Values method, or schema's Bytes, Vec2, Vec3, Handle, TemplateName or List", f.GoType)
		}
		if f.Default != nil || f.hasRules() {
			return fmt.Errorf("a %s cannot have a default, bounds or an index", f.GoType)
		}
		return nil
	}
	codec, err := f.codec()
	if err != nil || !slices.Contains(cell.Names(), string(f.Type)) {
		hint := cmp.Or(suggest.Hint(string(f.Type), cell.Names()), "; the types are "+strings.Join(cell.Names(), ", "))
		return fmt.Errorf("there is no type %q%s", f.Type, hint)
	}
	if c.Storage == Hot && !codec.Hot() {
		return fmt.Errorf("a hot component holds only numbers, bools, vectors and enums, not a %s", f.Type)
	}
	return nil
}

func checkValues(f Field) error {
	switch {
	case f.Type != TypeEnum && len(f.Values) > 0:
		return fmt.Errorf("only an enum has values, not a %s", f.Type)
	case f.Type == TypeEnum && (len(f.Values) == 0 || len(f.Values) > math.MaxUint16+1):
		return fmt.Errorf("an enum needs from 1 to %d values", math.MaxUint16+1)
	}
	seen := map[string]bool{}
	for _, value := range f.Values {
		if value == "" || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("%q cannot be a value of an enum: it must be one line of text", value)
		}
		if seen[value] {
			return fmt.Errorf("the value %q is listed twice", value)
		}
		seen[value] = true
	}
	return nil
}

func normalizeOnDelete(f *Field) error {
	rules := []string{string(Clear), string(Remove), string(Despawn), string(Restrict)}
	if f.Type == TypeRef {
		f.OnDelete = cmp.Or(f.OnDelete, Clear)
	}
	switch {
	case f.Type != TypeRef && f.OnDelete != "":
		return fmt.Errorf("only a ref has on_delete, not a %s", f.Type)
	case f.Type == TypeRef && !slices.Contains(rules, string(f.OnDelete)):
		return fmt.Errorf("on_delete is clear, remove, despawn or restrict, not %q%s", f.OnDelete, suggest.Hint(string(f.OnDelete), rules))
	}
	return nil
}

func (c *Component) normalizeBound(f Field, text *string) error {
	if *text == "" {
		return nil
	}
	if codec, _ := f.codec(); !codec.Numeric() {
		return fmt.Errorf("only numbers and vectors have bounds, not a %s", f.Type)
	}
	if checkName(*text) != nil {
		limit, err := f.scalar().Parse(*text)
		*text = f.scalar().Format(limit)
		return err
	}
	sibling, err := c.Field(*text)
	if err != nil {
		return err
	}
	// A sibling whose type does not exist has a fault of its own.
	if codec, err := sibling.codec(); sibling.Type == TypeGo || err == nil && (!codec.Numeric() || codec.Lanes > 1) || sibling.Name == f.Name {
		return fmt.Errorf("a bound must be a number or another field that is one, not %s", sibling.Name)
	}
	*text = sibling.Name
	return nil
}

func checkRange(f Field) error {
	f = f.scalar()
	low, _ := f.Parse(f.Min)
	high, _ := f.Parse(f.Max)
	if beyond(f, low, f, high, 1) {
		return fmt.Errorf("its min of %s is above its max of %s", f.Min, f.Max)
	}
	return nil
}

func normalizeDefault(f *Field) (err error) {
	if f.Default == nil {
		return nil
	}
	f.Default, err = f.Convert(f.Default)
	if err != nil || f.Type != TypeRef {
		return err
	}
	if f.Default != Handle(0) {
		return fmt.Errorf("a ref starts as none, and cannot have the default %v", f.Default)
	}
	f.Default = nil
	return nil
}

func (f Field) hasRules() bool { return f.Min+f.Max != "" || f.Clamp || f.Index || f.Unique }
