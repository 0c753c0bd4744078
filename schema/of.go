package schema

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/ecsql/ecsql/internal/suggest"
)

// An Option adds to what [Of] reads from a struct. Each [Storage] is one.
type Option interface{ apply(*Component) }

type option func(*Component)

func (o option) apply(c *Component)  { o(c) }
func (s Storage) apply(c *Component) { c.Storage = s }

// Named gives the component another name than its type's.
func Named(name string) Option { return option(func(c *Component) { c.Name = name }) }

// Described gives the component a description.
func Described(text string) Option { return option(func(c *Component) { c.Description = text }) }

// Multiple gives each entity a list of instances.
func Multiple() Option { return option(func(c *Component) { c.Multiple = true }) }

// Singleton allows the component on at most one entity.
func Singleton() Option { return option(func(c *Component) { c.Singleton = true }) }

// Requires names components that an entity with this one must have too.
func Requires(components ...string) Option {
	return option(func(c *Component) { c.Required = append(c.Required, components...) })
}

// UniqueTogether forbids two rows that agree in all of the fields.
func UniqueTogether(fields ...string) Option {
	return option(func(c *Component) { c.Unique = append(c.Unique, fields) })
}

// IndexTogether adds an index over several fields, ordered by the first, then by the second, and so on.
func IndexTogether(fields ...string) Option {
	return option(func(c *Component) { c.Indexes = append(c.Indexes, fields) })
}

// Of declares a component from the struct T. The type and its fields are named in snake case, and [New] reports what
// is wrong with them. A field's tag holds the rest of its declaration:
//
//	Plates int64         `ecs:"default=20,min=0,max=MaxPlates,clamp" description:"What is left"`
//	Owner  schema.Handle `ecs:"on_delete=despawn"`
//	Label  string        `ecs:"name=title,unique,default='a, b'"`
//	Anchor schema.Vec2   `ecs:"index,default=(1, 2)"`
//
// A value with a comma goes in single quotes, unless it is in parentheses or a list's brackets.
// An enum is a named uint16 with a method
// Values() []string, which names its values in order. Every field counts, exported or not; only a [Transient] component
// may have fields whose Go type is not among those of [Type].
func Of[T any](options ...Option) Component {
	t := reflect.TypeFor[T]()
	c := Component{Name: snakeCase(t.Name())}
	for _, o := range options {
		o.apply(&c)
	}
	if t.Kind() != reflect.Struct {
		c.fault = fmt.Errorf("%s: a component is a struct, not a %s", t, t.Kind())
		return c
	}
	if c.Name == "" || strings.Contains(c.Name, "[") && c.Name == snakeCase(t.Name()) {
		c.fault = fmt.Errorf("%s has no name that a table could have; give it one with schema.Named", t)
	}
	for field := range t.Fields() {
		f, err := fieldOf(field)
		if err != nil && c.fault == nil {
			c.fault = fmt.Errorf("%s: field %s: %w", c.Name, field.Name, err)
		}
		c.Fields = append(c.Fields, f)
	}
	return c
}

func fieldOf(field reflect.StructField) (Field, error) {
	f := fieldOfType(field.Type)
	f.Name = snakeCase(field.Name)
	f.Description = field.Tag.Get("description")
	for _, setting := range splitTag(field.Tag.Get("ecs"), f.Type == TypeList) {
		if err := f.set(setting); err != nil {
			return f, err
		}
	}
	return f, nil
}

func (f *Field) set(setting string) (err error) {
	key, value, _ := strings.Cut(setting, "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	if len(value) >= 2 && value[0] == '\'' && value[len(value)-1] == '\'' {
		value = strings.ReplaceAll(value[1:len(value)-1], "''", "'")
	}
	switch key {
	case "name":
		f.Name = value
	case "default":
		f.Default, err = f.Parse(value)
	case "min":
		f.Min = value
	case "max":
		f.Max = value
	case "on_delete":
		f.OnDelete = OnDelete(value)
	case "clamp":
		f.Clamp, err = flag(value)
	case "index":
		f.Index, err = flag(value)
	case "unique":
		f.Unique, err = flag(value)
	default:
		keys := []string{"name", "default", "min", "max", "clamp", "on_delete", "index", "unique"}
		err = fmt.Errorf("its tag has the unknown key %q%s", key, suggest.Hint(key, keys))
	}
	return err
}

func flag(value string) (bool, error) {
	if value == "" {
		return true, nil
	}
	return strconv.ParseBool(value)
}

// splitTag cuts a tag at the commas that are outside quotes, parentheses and, for a list, square brackets.
func splitTag(tag string, list bool) (settings []string) {
	start, depth := 0, 0
	quoted := false
	for i, r := range tag {
		switch {
		case r == '\'':
			quoted = !quoted
		case quoted:
		case r == '(' || r == '[' && list:
			depth++
		case r == ')' || r == ']' && list:
			depth--
		case r == ',' && depth == 0:
			settings = append(settings, tag[start:i])
			start = i + 1
		}
	}
	if start < len(tag) {
		settings = append(settings, tag[start:])
	}
	return settings
}
