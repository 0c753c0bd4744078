package live

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/state"
)

// arguments are those of one call, as SQLite takes them.
type arguments struct {
	positional []driver.Value
	named      []driver.NamedValue
}

func (sc *script) convert(args []any) (a arguments, err error) {
	for i, arg := range args {
		named, _ := arg.(sql.NamedArg)
		if _, ok := arg.(sql.NamedArg); ok {
			arg = named.Value
		}
		v, err := toSQL(arg)
		if err != nil {
			return a, sc.errorAt(0, sentinel.Errorf(state.ErrValue, "argument %d: %w", i+1, err))
		} else if named.Name != "" {
			a.named = append(a.named, driver.NamedValue{Name: named.Name, Value: v})
		} else {
			a.positional = append(a.positional, v)
		}
	}
	if len(a.positional) != sc.positional {
		err = sc.errorAt(0, sentinel.Errorf(state.ErrMisuse, "the SQL takes %d arguments, and got %d", sc.positional, len(a.positional)))
	}
	return a, err
}

// timeLayout is that of SQLite's datetime(), with as much of a fraction as there is. In UTC, such text sorts by time.
const timeLayout = "2006-01-02 15:04:05.999999999"

// toSQL gives the Go types of fields the form that their columns have.
func toSQL(arg any) (driver.Value, error) {
	if _, own := arg.(driver.Valuer); !own {
		if v := reflect.ValueOf(arg); v.Kind() == reflect.Pointer && !v.IsNil() {
			return toSQL(v.Elem().Interface())
		}
	}
	switch x := arg.(type) {
	case driver.Valuer, time.Time:
	case schema.Bytes:
		return append([]byte{}, x...), nil
	case []byte:
		return append([]byte{}, x...), nil // The driver would bind a nil one as NULL.
	case interface{ Values() []string }:
		if v := reflect.ValueOf(arg); v.Kind() == reflect.Uint16 && v.Uint() < uint64(len(x.Values())) {
			return x.Values()[v.Uint()], nil
		} else if v.Kind() == reflect.Uint16 {
			return nil, fmt.Errorf("%d is not a value of %T", v.Uint(), arg)
		}
	}
	v, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if f, ok := v.(float64); ok && math.IsNaN(f) {
		return nil, fmt.Errorf("%v would become NULL", f)
	} else if t, ok := v.(time.Time); ok {
		return t.UTC().Format(timeLayout), nil
	}
	return v, err
}

func (s *Session) bind(st *statement, a arguments) ([]driver.NamedValue, error) {
	bound := make([]driver.NamedValue, len(st.parameters))
	for i, p := range st.parameters {
		var v driver.Value
		switch given := slices.IndexFunc(a.named, func(n driver.NamedValue) bool { return n.Name == p.name }); {
		case p.position > 0:
			v = a.positional[p.position-1]
		case given >= 0:
			v = a.named[given].Value
		case p.name == "tick":
			v = s.View.Tick
		case p.name == "dt" && s.Ticking:
			v = s.DT
		case p.name == "dt":
			return nil, st.errorAt(p.offset, sentinel.Errorf(state.ErrMisuse, ":dt is known only in a tick"))
		default:
			return nil, st.errorAt(p.offset, sentinel.Errorf(state.ErrMisuse, "no argument is named %s", p.name))
		}
		bound[i] = driver.NamedValue{Name: p.name, Ordinal: i + 1, Value: v}
	}
	return bound, nil
}
